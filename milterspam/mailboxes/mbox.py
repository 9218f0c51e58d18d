"""Many messages in one file, as mail programs export them: plain or compressed."""

import codecs
import contextlib
import mmap
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import BinaryIO, NamedTuple

from . import compression
from .files import Files
from .formats import FIELD, PREAMBLE, has_cr_line_ends, split_header
from .left_out import LeftOut, Reason, UnreadableError
from .roles import Role, Roles
from .stored import Listed, Stored

Data = bytes | mmap.mmap

# Stricter than "From ", which also starts lines of text that nobody quoted. It must have a
# machine's date, or no more than an address; and a header must follow.
_SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,300}(?:\d:\d\d:\d\d|\b[A-Z][a-z]{2} +\d\d? +\d\d?:\d\d|\d{4} \d\d:\d\d)"
    rb"[^\n]{0,60}|(?:-|MAILER-DAEMON|[^\s@]{1,200}@\S{1,200})?[ \t\r]{0,9})\n"
    rb"(?=(?:>?From [^\n]{0,400}\n){0,3}" + FIELD + b")"
)
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
# The marks of mutt or Dovecot, and Thunderbird's bit 8, stay until the file is compacted.
_DELETED = re.compile(rb"\nX-(?:Status: [A-Z]*D|Mozilla-Status: \w{3}[89a-fA-F]\s)")
_TAKEOUT = re.compile(rb"\nX-GM-THRID: \d+\r?\nX-Gmail-Labels:([^\n]*(?:\n[ \t][^\n]*)*)")
_OPENING, _LONGEST_HEADER, _LARGEST_UNMAPPED = 2**12, 2**14, 2**18
_MOST_EXPANSION, _SMALLEST_LIMIT = 200, 2**28  # mail shrinks to a tenth at best


class Span(NamedTuple):
    start: int
    number: int  # 0 where the file holds one message


class Mbox:
    def __init__(
        self, name: str, opener: Callable[[], contextlib.AbstractContextManager[BinaryIO]]
    ) -> None:
        self._name, self._opener = name, opener

    def name_of(self, item: Span) -> str:
        return f"{self._name}:{item.number}" if item.number else self._name

    def fetch(self, messages: Sequence[Stored], most: int) -> Iterator[bytes | UnreadableError]:
        for message in messages:
            try:
                with self._opener() as file:
                    data = os.pread(file.fileno(), min(most, message.size), message.item.start)
            except OSError as error:
                yield UnreadableError.of(error)
            else:
                yield _QUOTED_FROM.sub(b"\n", data)


def holds_several(data: bytes) -> bool:
    return data.startswith(b"From ") and bool(_SEPARATOR.search(data))


def split(whole: Listed, files: Files, left_out: LeftOut) -> list[Listed]:
    """The messages in one of these files. If it is no mbox, that is the file itself."""
    stored = whole.stored
    try:
        with files.open(stored.item) as file:
            raw = opening = file.read(_OPENING)
            if is_packed := raw.startswith(compression.MAGIC):
                opening = compression.unpack(file, raw, _OPENING)
            if not opening.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"From "):
                return [whole]
            if is_packed or has_cr_line_ends(opening):
                pieces = compression.pieces(file, raw) if is_packed else _pieces(file)
                start = _copy_plain(pieces, has_cr_line_ends(opening), stored.size)
                shelf = Mbox(stored.name, lambda: contextlib.nullcontext(_scratch()))
                return _messages(whole, shelf, _mapped(_scratch()), start, left_out)
            is_small = stored.size < _LARGEST_UNMAPPED
            data = raw + file.read(max(0, stored.size - len(raw))) if is_small else _mapped(file)
    except (OSError, UnreadableError) as error:
        return [whole._replace(stored=stored._replace(shelf=_Failed(files, error)))]
    return _messages(whole, Mbox(stored.name, partial(files.open, stored.item)), data, 0, left_out)


class _Failed:
    """Stands for a file that could not be split, lest a part of it be read as one message."""

    def __init__(self, files: Files, error: OSError | UnreadableError) -> None:
        self.name_of, self._error = files.name_of, UnreadableError.of(error)

    def fetch(self, messages: Sequence[Stored], most: int) -> Iterator[UnreadableError]:
        return (self._error for _ in messages)


def _messages(whole: Listed, box: Mbox, data: Data, first: int, left_out: LeftOut) -> list[Listed]:
    first = data.find(b"From ", first)
    starts = [first, *(found.start() + 1 for found in _SEPARATOR.finditer(data, first))]
    listed = []
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], len(data)], strict=True), 1):
        if preamble := PREAMBLE.match(data, start, end):
            start = preamble.end()
        header = b"\n" + split_header(data[start : min(end, start + _LONGEST_HEADER)])[0]
        if _DELETED.search(header):
            left_out.add(Reason.DELETED)
            continue
        span = Span(start, number * (len(starts) > 1))
        stored = Stored(box, span, end - start, f"{whole.stored.identity} {number}")
        labels = _TAKEOUT.match(header)  # at the very top, where no sender can put them
        flags, role = _gmail_labels(labels[1]) if labels else ("S", None)
        listed.append(Listed(stored, flags, whole.arrived, filed_as=role))
    return listed


@lru_cache(256)
def _gmail_labels(field: bytes) -> tuple[str, Role]:
    from ..reading.fields import Fields

    labels = [label.strip() for label in Fields(b"labels:" + field).get("labels").split(",")]
    roles, flags = (
        set(map(Roles().of, ([label] for label in labels))),
        "S" * ("Unread" not in labels),
    )
    for role in Role.SPAM, Role.TRASH:
        if role in roles:
            return flags, role
    is_own = "Inbox" not in labels and not {"Sent", "Drafts", "Draft", "Chat"}.isdisjoint(labels)
    return flags, Role.IGNORED if is_own else Role.HAM


@cache
def _scratch() -> BinaryIO:
    """One nameless file holds all plain copies, so none outlives the process."""
    import tempfile

    return tempfile.TemporaryFile()


def _copy_plain(pieces: Iterator[bytes], has_cr: bool, packed_size: int) -> int:
    """Returns where the copy starts."""
    scratch, room = _scratch(), max(_SMALLEST_LIMIT, _MOST_EXPANSION * packed_size)
    start = scratch.seek(0, os.SEEK_END)
    try:
        for piece in pieces:
            scratch.write(piece.replace(b"\r", b"\n") if has_cr else piece)
            if scratch.tell() - start > room:
                raise UnreadableError(
                    Reason.UNREADABLE, f"it swells over {_MOST_EXPANSION} times; unpack it first"
                )
    except UnreadableError:
        scratch.truncate(start)
        raise
    scratch.flush()
    return start


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, 2**20), b"")


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
