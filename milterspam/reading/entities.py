"""Cut a message or a part into its header and its body, and decode the body's text."""

import re
from typing import NamedTuple

from . import charsets, limits, parameters, transfer
from .fields import NAME, VALUE, Fields

_FIELD = rf"{NAME}[ \t]*+:{VALUE}".encode()
_HEADER_BLOCK = re.compile(rb"(?:%s){0,%d}" % (_FIELD, limits.HEADER_FIELDS))
_ANY_FIELD = re.compile(rb"^" + _FIELD, re.M)
_VITAL_FIELD = re.compile(
    rb"\n((?:content-t[a-z-]{3,20}|subject|from) ?:.*(?:\n[ \t].*){0,9})", re.I
)
_CHARSET = re.compile(rb"""charset\s{0,9}=\s{0,9}["']?([\w.:-]{1,40})""", re.I)
_LOOKS_LIKE_HTML = re.compile(r"<(?:html|body|div|p|br|table|a)[\s/>]", re.I)
_BLANK_LINE = re.compile(rb"\n\n")  # twice as fast as `find`
_LONE_RETURN = re.compile(rb"\r[^\n]")
_BLANKS = re.compile(rb"\s{16}\s*+")


class Entity(NamedTuple):
    """A message or a part. Its body is `raw[start:end]`, which is not copied until it is needed."""

    fields: Fields
    kind: str
    parameters: dict[str, str]
    is_damaged: bool
    raw: bytes
    start: int
    end: int

    @property
    def encoding(self) -> str:
        field = self.fields.raw("content-transfer-encoding")
        return field and parameters.parse(field)[0]

    def text(self, most_bytes: int, marks: list[str]) -> tuple[str, bool]:
        """The body, and whether it is HTML. Of too long a one, the start and the end."""
        data = self.raw[self.start : self.end]
        if encoding := self.encoding:
            data = transfer.undo(data, encoding, most_bytes, marks)
        if len(data) > most_bytes:
            data = _BLANKS.sub(b"  ", data)
        if len(data) > most_bytes:
            half = most_bytes // 8 * 4  # whole characters of UTF-16 and UTF-32
            data = data[:half] + b"    " + data[(len(data) - half) // 4 * 4 :]
        is_html = self.kind == "text/html"
        label = self.parameters.get("charset", "").strip("' ")
        if is_html and not label:
            label = _label(data, 0, 1024)  # in a <meta> tag
        text = charsets.decode(data, label)
        if not self.kind.startswith("text/"):
            is_html = bool(_LOOKS_LIKE_HTML.search(text, 0, 1024))
        elif "delsp" in self.parameters and not is_html and self._is_flowed():
            # RFC 3676. Without DelSp, lines break only between words, which changes no token.
            text = text.replace("\n ", "\n").replace("\n-- \n", "\n--\n").replace(" \n", "")
        return text, is_html

    def _is_flowed(self) -> bool:
        return [self.parameters.get(key, "").lower() for key in ("format", "delsp")] == [
            "flowed",
            "yes",
        ]


class Entities:
    """Reads the entities of one message, whose headers share a limit."""

    def __init__(self) -> None:
        self.limits: list[str] = []  # the marks of those that were reached
        self._header_bytes_left = limits.ALL_HEADER_BYTES

    def message(self, raw: bytes) -> Entity:
        if b"\r" in raw:
            raw = _with_newlines(raw)
        start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
        return self.part(raw, start, len(raw))

    def part(self, raw: bytes, start: int, end: int) -> Entity:
        window = min(end, start + max(4096, min(limits.HEADER_BYTES, self._header_bytes_left)))
        # Most headers are sound and small, and are read in one pass.
        blank = _BLANK_LINE.search(raw, start, min(window, start + 2**15))
        body_start = blank.end() if blank else 0
        is_sound = blank is not None and raw[start] != ord("\n")
        fields = _fields(raw[start : body_start - 1] if is_sound else b"", raw, start, end)
        self._header_bytes_left -= body_start - start if is_sound else 0
        is_damaged = False
        if not is_sound or fields.has_stray_lines or len(fields.names) > limits.HEADER_FIELDS:
            head, body_start, is_damaged = self._header_block(raw, start, window, end)
            fields = _fields(head, raw, start, end)
        kind, about = parameters.parse(fields.raw("content-type"))
        return Entity(fields, kind or "text/plain", about, is_damaged, raw, body_start, end)

    def _header_block(
        self, raw: bytes, start: int, window: int, end: int
    ) -> tuple[bytes, int, bool]:
        """The header fields, where the body starts, and whether a line was no field."""
        match = _HEADER_BLOCK.match(raw, start, window)
        stop = match.end() if match else start
        self._header_bytes_left -= stop - start
        if stop == end or (stop < window and raw[stop] == ord("\n")):
            return raw[start:stop], min(stop + 1, end), False
        blank = raw.find(b"\n\n", max(start, stop - 1), end)
        blank = end if blank < 0 else blank
        if stop == window or _ANY_FIELD.match(raw, stop, window):
            # A flood of fields must not hide the few that say how to read the rest.
            self.limits.append("limit:headers")
            reach = min(blank, stop + max(0, self._header_bytes_left))
            self._header_bytes_left -= (reach - stop) // 2
            vital = _VITAL_FIELD.findall(raw, stop - 1, reach)[:10]
            return b"\n".join([raw[start:stop].rstrip(b"\n"), *vital]), min(blank + 2, end), False
        if blank - start < 4096 and b"\ncontent-t" in raw[stop:blank].lower():
            return b"".join(_ANY_FIELD.findall(raw[start : blank + 1])), min(blank + 2, end), True
        return raw[start:stop], stop, True  # as for an MTA, the first stray line starts the body


def _with_newlines(raw: bytes) -> bytes:
    if b"\n" not in raw:
        return raw.replace(b"\r", b"\n")
    # Taking out one byte is several times faster than replacing two.
    return raw.replace(b"\r\n", b"\n") if _LONE_RETURN.search(raw) else raw.replace(b"\r", b"")


def _fields(head: bytes, raw: bytes, start: int, end: int) -> Fields:
    return Fields(
        head, "" if head.isascii() else _label(raw, start, min(end, start + len(head) + 4096))
    )


def _label(data: bytes, start: int, end: int) -> str:
    found = _CHARSET.search(data, start, end)
    return found[1].decode() if found else ""
