"""Messages that each have a file of their own."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from .formats import unwrap
from .left_out import LeftOut, Reason, UnreadableError
from .links import open_folder
from .stored import Stored

_FLAGS = re.compile(r"[:;!]2,")
_LITTER = re.compile(
    r"\.|dovecot|courier|cyrus\.|maildirfolder$|maildirsize$|subscriptions$|thumbs\.db$"
    r"|desktop\.ini$|table_of_contents$|info\.plist$",
    re.I,
)
_LITTER_ENDINGS = ".msf", ".lock", "~"
_MOST_OPEN = 16
_descriptors: dict["Directory", int] = {}  # of the folders used last


class Files:
    """Files that the administrator named, which may therefore be links."""

    def name_of(self, item: str) -> str:
        return item

    def open(self, name: str) -> BinaryIO:
        return open(name, "rb", buffering=0)

    def fetch(self, messages: Sequence[Stored], most: int) -> Iterator[bytes | UnreadableError]:
        for message in messages:
            try:
                with self.open(message.item) as file:
                    status = os.fstat(file.fileno())
                    if not stat.S_ISREG(status.st_mode):
                        raise UnreadableError(Reason.SPECIAL)
                    raw = unwrap(file, file.read(min(most, status.st_size)), most)
            except (OSError, UnreadableError) as error:
                yield UnreadableError.of(error)
            else:
                yield raw


class Directory(Files):
    """A user may swap any name in or above it for a link or a pipe, so no link is followed."""

    def __init__(self, shown: str, real_path: str) -> None:
        self.shown, self.real_path = shown, real_path
        self._prefix = os.path.join(shown, "")

    @classmethod
    def named(cls, path: str) -> "Directory":
        return cls(path, os.path.realpath(path))

    def child(self, name: str) -> "Directory":
        return Directory(self.name_of(name), os.path.join(self.real_path, name))

    def name_of(self, item: str) -> str:
        return self._prefix + item

    @property
    def descriptor(self) -> int:
        """Good until another folder is used."""
        if self not in _descriptors:
            if len(_descriptors) >= _MOST_OPEN:
                os.close(_descriptors.pop(next(iter(_descriptors))))
            _descriptors[self] = open_folder(self.real_path)
        return _descriptors[self]

    def open(self, name: str) -> BinaryIO:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            return open(os.open(name, flags, dir_fd=self.descriptor), "rb", buffering=0)
        except FileNotFoundError:
            cur, name = self._renamed(name)
            return open(os.open(name, flags, dir_fd=cur.descriptor), "rb", buffering=0)

    def subfolders(self) -> tuple[list[str], list[str]]:
        """The names of its folders, and of its links, in order."""
        with os.scandir(self.descriptor) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
            folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
            return folders, [entry.name for entry in entries if entry.is_symlink()]

    def files(self, left_out: LeftOut) -> Iterator[tuple[str, os.stat_result]]:
        """Those that may be messages, in no order."""
        descriptor = self.descriptor
        for name in os.listdir(descriptor):
            if _LITTER.match(name) or name.lower().endswith(_LITTER_ENDINGS):
                left_out.add(Reason.LITTER)
                continue
            try:
                status = os.lstat(name, dir_fd=descriptor)
            except OSError as error:
                left_out.add_error(error, self.name_of(name))
                continue
            if stat.S_ISREG(status.st_mode):
                yield name, status
            else:
                kinds = {stat.S_IFLNK: Reason.LINK, stat.S_IFDIR: Reason.SUBFOLDER}
                reason = kinds.get(stat.S_IFMT(status.st_mode), Reason.SPECIAL)
                left_out.add(reason, self.name_of(name))

    def _renamed(self, name: str) -> tuple["Directory", str]:
        """Every change of flags renames a maildir file, and reading it moves it to cur/."""
        maildir, part = os.path.split(self.real_path)
        if part in ("cur", "new"):
            cur, unique = Directory("", f"{maildir}/cur"), split_flags(name)[0]
            for other in os.listdir(cur.descriptor):
                if other.startswith(unique) and split_flags(other)[0] == unique:
                    return cur, other
        return self, name


def split_flags(filename: str) -> tuple[str, str]:
    """A maildir file's lasting name, and its flag letters."""
    found = _FLAGS.search(filename)
    return (filename[: found.start()], filename[found.end() :]) if found else (filename, "")
