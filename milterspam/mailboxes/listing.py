"""List the messages at a PATH: a maildir, a folder of message files, an mbox or one message."""

import contextlib
import os
import re
import stat
from functools import cache

from ..config import is_server, without_password
from ..errors import UserError
from . import mbox
from .files import Directory, Files, split_flags
from .left_out import LeftOut, Reason
from .roles import Role, keyword_label
from .stored import Listed, Stored

# Named as one message is: by MH, Cyrus or a maildir, or as .eml. But 2026 may be a year's mbox.
_ONE_MESSAGE = re.compile(
    r"(?!(?:19|20)\d\d(?:\d\d){0,2}(?!\d))(?:\d+\.?$|\d{5,}\.(?!mbo?x))|.*(?:\.emlx?$|[:;!]2,)",
    re.I,
)
_REMOVED_BY_MH = re.compile(r"[,#]\d+")
_DIGITS = re.compile(r"(\d+)")


def is_maildir(path: str) -> bool:
    return os.path.isdir(os.path.join(path, "cur")) or os.path.isdir(os.path.join(path, "new"))


def list_path(path: str, left_out: LeftOut) -> list[Listed]:
    """In the order of their names, which for undated mail stands in for the order of arrival."""
    if is_server(path):
        raise UserError(f"{without_password(path)}: only `train` and `evaluate` read a server")
    status = os.stat(path)
    if stat.S_ISREG(status.st_mode):
        files = Files()
        return mbox.split(_listed(files, path, os.path.realpath(path), status), files, left_out)
    if not stat.S_ISDIR(status.st_mode):
        raise UserError(f"{path} is not a file or a folder")
    folder = Directory.named(path)
    try:
        if not is_maildir(path):
            return _list_files(folder, left_out)
        others = [name for name in os.listdir(path) if name not in ("cur", "new", "tmp")]
        inner = sum(is_maildir(os.path.join(path, name)) for name in others)
        left_out.add(Reason.SUB_MAILBOX, count=inner)
        return without_deleted(list_maildir(folder, left_out), left_out)
    except OSError as error:
        error.filename = path
        raise


def filed_as(role: Role, listed: list[Listed], left_out: LeftOut) -> list[Listed]:
    """An export may hold all of an account's folders in one file."""
    own = [message for message in listed if message.filed_as in (None, role)]
    left_out.add(Reason.OTHER_LABEL, count=len(listed) - len(own))
    return own


def without_deleted(listed: list[Listed], left_out: LeftOut) -> list[Listed]:
    live = [message for message in listed if "T" not in message.flags]
    left_out.add(Reason.DELETED, count=len(listed) - len(live))
    return live


def list_maildir(maildir: Directory, left_out: LeftOut) -> list[Listed]:
    """Mail that is flagged as deleted is listed too."""
    folders, links = maildir.subfolders()
    keywords = _keywords(maildir)

    @cache
    def label_of(flags: str) -> Role | None:
        return keyword_label(keywords[flag] for flag in flags if flag in keywords)

    # A file that moves from new/ to cur/ meanwhile is seen twice, not missed; the later name wins.
    found = {}
    for part in "new", "cur":
        if part in links:
            left_out.add(Reason.LINK, maildir.name_of(part))
        elif part in folders:
            folder = maildir.child(part)
            for name, status in folder.files(left_out):
                unique, flags = split_flags(name)
                identity = f"{maildir.real_path}/{unique} {status.st_size} {status.st_mtime_ns}"
                stored = Stored(folder, name, status.st_size, identity)
                times = status.st_mtime, status.st_ctime
                found[unique] = Listed(stored, flags, *times, label_of(flags))
    return [found[name] for name in sorted(found, key=_natural_order)]


def _list_files(folder: Directory, left_out: LeftOut) -> list[Listed]:
    listed, files = [], dict(folder.files(left_out))
    for name in sorted(files, key=_natural_order):
        whole = _listed(folder, name, f"{folder.real_path}/{name}", files[name])
        if "T" in split_flags(name)[1] or _REMOVED_BY_MH.fullmatch(name):
            left_out.add(Reason.DELETED)
        elif _ONE_MESSAGE.match(name):
            listed.append(whole)
        else:
            listed += mbox.split(whole, folder, left_out)
    return listed


def _listed(files: Files, name: str, real_path: str, status: os.stat_result) -> Listed:
    identity = f"{real_path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return Listed(Stored(files, name, status.st_size, identity), "S", status.st_mtime)


def _keywords(maildir: Directory) -> dict[str, str]:
    """Each folder has its own table of the keyword that a flag letter stands for."""
    with contextlib.suppress(OSError), maildir.open("dovecot-keywords") as file:
        table = re.findall(r"^(\d\d?) (\S+)", (file.read(2**14) or b"").decode("latin-1"), re.M)
        return {chr(ord("a") + int(number)): keyword for number, keyword in table}
    return {}


def _natural_order(name: str) -> str:
    if name.isdigit():
        return name.zfill(20)
    parts = _DIGITS.split(name)
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return "".join(parts)
