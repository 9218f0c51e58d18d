"""List the messages at a PATH: a maildir, a folder of message files, an mbox or one message."""

import mmap
import os
import re
from typing import NamedTuple

from ..errors import UserError
from .left_out import LeftOut, Reason
from .stored import Stored, split_flags

__all__ = ["LeftOut", "Listed", "is_maildir", "list_maildir", "list_path"]

_LITTER = re.compile(
    r"\.|dovecot|courier|maildirfolder$|maildirsize$|subscriptions$|thumbs\.db$|desktop\.ini$"
    r"|.*(?:\.msf|\.lock|~)$",
    re.I,
)
# Stricter than "From ", which also starts lines of text that nobody quoted.
_MBOX_SEPARATOR = re.compile(rb"\nFrom [^\n]{0,300}\d:\d\d[^\n]{0,60}\n(?=[!-9;-~]{1,200}:)")
_MBOX_STATUS = re.compile(rb"\nX-Status: [A-Z]*D")
_DIGITS = re.compile(r"\d+")


class Listed(NamedTuple):
    stored: Stored
    flags: str = "S"  # mail outside a maildir counts as seen

    def times(self) -> tuple[float, float]:
        """When it arrived, and when it was last moved or flagged."""
        try:
            status = os.stat(self.stored.path)
        except OSError:
            return 0.0, 0.0
        return status.st_mtime, status.st_ctime


def is_maildir(path: str) -> bool:
    return os.path.isdir(os.path.join(path, "cur")) or os.path.isdir(os.path.join(path, "new"))


def list_path(path: str, left_out: LeftOut) -> list[Listed]:
    """In the order of their names, which for undated mail stands in for the order of arrival."""
    if not os.path.exists(path):
        os.stat(path)  # raises with the true cause, which may be a closed parent folder
    if os.path.isfile(path):
        return _list_file(path, left_out, may_be_link=True)
    if not os.path.isdir(path):
        raise UserError(f"{path} is not a file or a folder")
    if is_maildir(path):
        others = [name for name in os.listdir(path) if name not in ("cur", "new", "tmp")]
        inner = sum(is_maildir(os.path.join(path, name)) for name in others)
        left_out.add(Reason.SUB_MAILBOX, count=inner)
        return list_maildir(path, left_out)
    listed = []
    for name in sorted(_message_files(path, left_out), key=_natural_order):
        file = os.path.join(path, name)
        if "T" in split_flags(name)[1]:
            left_out.add(Reason.DELETED)
        elif name[0].isdigit() or name.lower().endswith(".eml"):
            listed.append(Listed(Stored(file)))
        else:
            listed += _list_file(file, left_out, may_be_link=False)
    return listed


def list_maildir(path: str, left_out: LeftOut) -> list[Listed]:
    # A file that moves from new/ to cur/ meanwhile is seen twice, not missed; the later name wins.
    found = {}
    for part in "new", "cur":
        folder = os.path.join(path, part)
        if os.path.islink(folder):
            left_out.add(Reason.LINK, folder)
        elif os.path.isdir(folder):
            for name in _message_files(folder, left_out):
                unique, flags = split_flags(name)
                found[unique] = Listed(Stored(f"{folder}/{name}"), flags)
    listed = [found[name] for name in sorted(found, key=_natural_order)]
    kept = [message for message in listed if "T" not in message.flags]
    left_out.add(Reason.DELETED, count=len(listed) - len(kept))
    return kept


def _message_files(folder: str, left_out: LeftOut) -> list[str]:
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if _LITTER.match(entry.name):
                left_out.add(Reason.LITTER)
            elif entry.is_file(follow_symlinks=False):
                names.append(entry.name)
            elif entry.is_symlink():
                left_out.add(Reason.LINK, entry.path)
            else:
                left_out.add(Reason.SUBFOLDER if entry.is_dir() else Reason.SPECIAL, entry.path)
    return names


def _natural_order(name: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name)


def _list_file(path: str, left_out: LeftOut, may_be_link: bool) -> list[Listed]:
    whole = [Listed(Stored(path, may_be_link=may_be_link))]
    try:
        with open(path, "rb") as file:
            if not file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"From "):
                return whole
            with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                first = data.find(b"From ")
                starts = [first, *(at.start() + 1 for at in _MBOX_SEPARATOR.finditer(data, first))]
                spans = zip(starts, [*starts[1:], len(data)], strict=True)
                live = [
                    Listed(Stored(path, start, end, number * (len(starts) > 1), may_be_link))
                    for number, (start, end) in enumerate(spans, 1)
                    if not _is_deleted(data[start : min(end, start + 2**14)])
                ]
    except OSError:
        return whole  # reading it will say why
    left_out.add(Reason.DELETED, count=len(starts) - len(live))
    return live


def _is_deleted(opening: bytes) -> bool:
    return bool(_MBOX_STATUS.search(opening.replace(b"\r", b"").partition(b"\n\n")[0]))
