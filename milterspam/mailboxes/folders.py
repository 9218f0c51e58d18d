"""Mailboxes that are trees of maildirs: finding them, and their folders."""

import glob
import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..config import is_server
from .files import Directory
from .formats import DBOX
from .left_out import LeftOut, Reason, UnreadableError
from .links import resolve
from .listing import list_maildir
from .roles import Role, Roles, decoded_name
from .stored import Folder, Listed

_DEEPEST = 16
_PARTS = "cur", "new", "tmp"
# Dovecot's DIRNAME puts each folder's mail one level further down, under a fixed name.
_DIRNAMES = "maildir", "mailboxes", "mails"


class MaildirMailbox(NamedTuple):
    name: str
    root: str  # as the pattern matched it
    place: str  # with no link in it

    def folders(self, left_out: LeftOut) -> Iterator[Folder]:
        return _walk(Directory(self.root, self.place), (), 0, left_out)


def find_mailboxes(
    patterns: tuple[str, ...], left_out: LeftOut | None = None
) -> list[MaildirMailbox]:
    found: dict[str, MaildirMailbox] = {}
    for pattern in patterns:
        for name, root in [] if is_server(pattern) else matches(pattern):
            # Of two names for one mailbox, the link is the alias.
            if (place := _followed(root, left_out or LeftOut())) and (
                place not in found or (place == root != found[place].root)
            ):
                found[place] = MaildirMailbox(name.lower(), root, place)
    return sorted(found.values())


def matches(pattern: str) -> Iterator[tuple[str, str]]:
    """Name and path. The name is what the wildcards matched: `*/*` is domain and user."""
    pattern = os.path.abspath(pattern)
    wild = [i for i, part in enumerate(pattern.split("/")) if glob.has_magic(part)]
    for root in [pattern] if os.path.isdir(pattern) else sorted(glob.glob(pattern)):
        if os.path.isdir(root) or _is_broken_link(root):
            parts = root.split("/")
            plain = [part for part in parts if part.lower().strip(".") not in ("maildir", "mail")]
            yield "@".join(parts[i] for i in reversed(wild)) or plain[-1], root


def has_junk_name(path: str) -> bool:
    return Roles().of([os.path.basename(os.path.abspath(path)).rpartition(".")[2]]) is Role.SPAM


def _is_broken_link(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


def _followed(path: str, left_out: LeftOut, shown: str = "") -> str | None:
    try:
        return resolve(path)
    except OSError as error:
        left_out.add(Reason.OUT_OF_REACH, f"{shown or path}: {error.strerror}")
        return None


def _walk(
    folder: Directory, levels: tuple[str, ...], depth: int, left_out: LeftOut
) -> Iterator[Folder]:
    try:
        names, links = folder.subfolders()
    except OSError as error:
        left_out.add_error(error, folder.shown)
        return
    if "dbox-Mails" in names:
        left_out.add_error(UnreadableError(Reason.FOREIGN, DBOX), folder.shown)
        return
    if is_maildir := not {"cur", "new"}.isdisjoint(names + links):
        yield Folder(folder.shown, levels, partial(_list, folder, left_out))
    for name in sorted({*names, *links}.difference(_PARTS)) if depth < _DEEPEST else ():
        inner, is_dirname = folder.child(name), name.lower() in _DIRNAMES and not is_maildir
        if name in links and is_dirname and not depth:  # the user's whole Maildir
            if not (place := _followed(inner.real_path, left_out, inner.shown)):
                continue
            inner = Directory(inner.shown, place)
        elif name in links:
            left_out.add(Reason.LINK, inner.shown)
            continue
        added = [] if is_dirname else decoded_name(name).strip(".").split(".")
        yield from _walk(inner, (*levels, *added), depth + 1, left_out)


def _list(folder: Directory, left_out: LeftOut) -> list[Listed]:
    try:
        return list_maildir(folder, left_out)
    except OSError as error:
        raise UnreadableError.of(error) from None
