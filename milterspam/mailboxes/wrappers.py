"""Messages inside messages: forwards, and the wrapper of SpamAssassin's `report_safe`."""

import binascii
import re
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesHeaderParser
from typing import NamedTuple

from ..reading.relays import route
from .formats import is_mail, split_header

_DEEPEST, _MOST_PARTS, _LONGEST_HEADER = 4, 1000, 2**17
_COPIED = re.compile(
    rb"^(?:From|To|Cc|Subject|Date|Message-ID)[ \t]*:[^\n]*\n(?:[ \t][^\n]*\n)*", re.I | re.M
)


class _Part(NamedTuple):
    header: Message
    raw: bytes
    body_start: int

    @classmethod
    def of(cls, raw: bytes) -> "_Part":
        header, start = (b"", 0) if raw[:1] in b"\r\n" else split_header(raw)
        return cls(BytesHeaderParser().parsebytes(header[:_LONGEST_HEADER]), raw, start)

    def parts(self) -> list["_Part"]:
        if not (boundary := self.header.get_boundary()):
            return []
        line = rb"\n--%b(?:--)?[ \t]*\r?(?:\n|\Z)" % re.escape(boundary.encode(errors="replace"))
        pieces = re.split(line, self.raw[self.body_start - 1 :], maxsplit=_MOST_PARTS)[1:]
        return [_Part.of(piece.removesuffix(b"\r")) for piece in pieces if piece.strip()]

    def content(self) -> bytes:
        body = self.raw[self.body_start :]
        encoding = str(self.header["Content-Transfer-Encoding"]).strip().lower()
        try:
            if encoding == "base64":
                return binascii.a2b_base64(body + b"==")
            return binascii.a2b_qp(body) if encoding == "quoted-printable" else body
        except binascii.Error:
            return b""


def attached(raw: bytes) -> list[bytes]:
    """The messages that are attached to this one."""
    return [inner for inner in _attached(_Part.of(raw), 0) if is_mail(inner)]


def is_forward(raw: bytes) -> bool:
    """A bounce holds a message too, and a wrapper is opened anyway."""
    is_bounce = _Part.of(raw).header.get_content_type() == "multipart/report"
    return not is_bounce and bool(attached(raw)) and not unwrapped(raw)


def _attached(whole: _Part, depth: int) -> Iterator[bytes]:
    for part in whole.parts():
        is_named = (part.header.get_filename() or "").lower().endswith(".eml")
        if is_named or part.header.get_content_type() in ("message/rfc822", "message/global"):
            yield part.content().lstrip()
        elif depth < _DEEPEST:
            yield from _attached(part, depth + 1)


def unwrapped(raw: bytes) -> bytes | None:
    """What to learn in place of a `report_safe` wrapper. None for any other message.

    Anyone can send such a wrapper round genuine mail. So the original is believed only if the
    wrapper was made inside the site, or if both name the same client as having brought them.
    Else the sender's own words are learned, with nothing of the mail that they wrap.
    """
    if b"x-spam-type=original" not in raw:
        return None
    whole = _Part.of(raw)
    parts = whole.parts()
    originals = list(filter(_is_original, parts))
    if not originals:
        return None
    inner = _Part.of(originals[0].content())
    is_copied = _field(whole, "From") == _field(inner, "From")
    if (
        len(parts) == 2
        and is_copied
        and is_mail(inner.raw)
        and _client(whole) in ([], _client(inner))
    ):
        return inner.raw
    line = b"\n--" + (whole.header.get_boundary() or "").encode(errors="replace")
    own = b"".join(line + b"\n" + part.raw for part in parts if not _is_original(part))
    return _COPIED.sub(b"", raw[: whole.body_start]) + own + line + b"--\n"


def _is_original(part: _Part) -> bool:
    return part.header.get_param("x-spam-type") == "original"


def _field(part: _Part, name: str) -> list[str]:
    return str(part.header[name]).split()


def _client(part: _Part) -> list[object]:
    return [*route(list(map(str, part.header.get_all("Received", [])))).hops[:1]]
