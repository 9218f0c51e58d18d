"""One stored message: where it is, and how to get its bytes."""

import codecs
import os
import re
import stat
from typing import BinaryIO, NamedTuple

from . import compression
from .left_out import Reason, UnreadableError

__all__ = ["Stored", "UnreadableError", "is_mail", "split_flags", "unwrap"]

_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
_FLAGS = re.compile(r"[:;!]2,")
_STARTS_LIKE_MAIL = re.compile(rb"From |[!-9;-~]{1,200}[ \t]*:")


class Stored(NamedTuple):
    path: str
    start: int = 0  # these two are set only inside an mbox
    end: int = 0
    number: int = 0
    may_be_link: bool = False  # true only of a file that the user named

    @property
    def name(self) -> str:
        return f"{self.path}:{self.number}" if self.number else self.path

    def read(self, most: int) -> bytes:
        """One byte over `most` is returned, so that the reader sees that there was more."""
        try:
            with self._open() as file:
                return self._content(file, most + 1)
        except OSError as error:
            raise UnreadableError.of(error) from None

    def _open(self) -> BinaryIO:
        # A user may swap a listed file for a link or a pipe, so this is checked again here.
        flags = os.O_RDONLY if self.may_be_link else os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            return open(os.open(self.path, flags), "rb", buffering=0)
        except FileNotFoundError:
            return open(os.open(_renamed(self.path), flags), "rb", buffering=0)

    def _content(self, file: BinaryIO, most: int) -> bytes:
        status = os.fstat(file.fileno())
        if self.end:
            data = os.pread(file.fileno(), min(most, self.end - self.start), self.start)
            return _QUOTED_FROM.sub(b"\n", data)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(Reason.SPECIAL)
        return unwrap(file, file.read(min(most, status.st_size)), most)


def unwrap(file: BinaryIO, data: bytes, most: int) -> bytes:
    """The message in a file whose first bytes are `data`, less what storing or an editor added."""
    if data.startswith(compression.ENCRYPTED):
        raise UnreadableError(Reason.ENCRYPTED)
    if data.startswith(compression.MAGIC):
        try:
            data = compression.unpack(file, data, most)
        except ValueError:
            raise UnreadableError(Reason.DAMAGED) from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UnreadableError(Reason.UTF_16)
    data = data.removeprefix(codecs.BOM_UTF8)
    if data[:1].isspace() and is_mail(trimmed := data.lstrip()) and b"\n" in trimmed:
        return trimmed
    return data


def is_mail(data: bytes) -> bool:
    return bool(_STARTS_LIKE_MAIL.match(data))


def split_flags(filename: str) -> tuple[str, str]:
    """A maildir file's lasting name, and its flag letters."""
    unique, *flags = _FLAGS.split(filename, maxsplit=1)
    return unique, "".join(flags)


def _renamed(path: str) -> str:
    """Every change of flags renames a maildir file, and reading it moves it from new/ to cur/."""
    folder, filename = os.path.split(path)
    if os.path.basename(folder) in ("cur", "new"):
        cur, unique = os.path.join(os.path.dirname(folder), "cur"), split_flags(filename)[0]
        for name in os.listdir(cur):
            if name.startswith(unique) and split_flags(name)[0] == unique:
                return os.path.join(cur, name)
    return path
