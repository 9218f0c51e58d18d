"""Messages inside messages: forwards, and the wrapper of SpamAssassin's `report_safe`.

The reader keeps only a part's text. Here the parts are cut out byte for byte.
"""

import re
from collections.abc import Iterator

from ..reading import parameters, transfer
from ..reading.fields import Fields
from ..reading.relays import route
from .formats import is_mail, split_header

_DEEPEST, _MOST_PARTS, _LONGEST_HEADER = 4, 1000, 2**17
_COPIED = re.compile(
    rb"^(?:From|To|Cc|Subject|Date|Message-ID)[ \t]*:[^\n]*\n(?:[ \t][^\n]*\n)*", re.I | re.M
)


class _Part:
    def __init__(self, raw: bytes) -> None:
        header, self.body_start = (b"", 0) if raw[:1] in b"\r\n" else split_header(raw)
        self.raw, self.fields = raw, Fields(header[:_LONGEST_HEADER].replace(b"\r", b""))
        self.kind, self.parameters = parameters.parse(self.fields.raw("content-type"))
        self.boundary = self.parameters.get("boundary", "").encode("latin-1", "replace")[:200]
        self.is_original = self.parameters.get("x-spam-type") == "original"

    def parts(self, most: int) -> list["_Part"]:
        if not self.boundary:
            return []
        line = rb"\n--%b(?:--)?[ \t]*\r?(?:\n|\Z)" % re.escape(self.boundary)
        pieces = re.split(line, self.raw[self.body_start - 1 :], maxsplit=max(1, most))[1:]
        return [_Part(piece.removesuffix(b"\r")) for piece in pieces if piece.strip()]

    def is_message(self) -> bool:
        disposition = parameters.parse(self.fields.raw("content-disposition"))[1]
        name = self.fields.decoded(disposition.get("filename") or self.parameters.get("name", ""))
        return self.kind in ("message/rfc822", "message/global") or name.lower().endswith(".eml")

    def content(self) -> bytes:
        encoding = self.fields.get("content-transfer-encoding").lower()
        body = self.raw[self.body_start :]
        return transfer.undo(body, encoding, len(body), []).lstrip()

    def client(self) -> object:
        """The host outside the site that brought it, if any did."""
        return route(self.fields.all_raw("received")).hops[:1]


def attached(raw: bytes) -> list[bytes]:
    """The messages that are attached to this one."""
    return list(filter(is_mail, _attached(_Part(raw), _DEEPEST, _MOST_PARTS)))


def _attached(whole: _Part, depth: int, most: int) -> Iterator[bytes]:
    for part in (parts := whole.parts(most)):
        if part.is_message():
            yield part.content()
        elif depth:
            yield from _attached(part, depth - 1, most // len(parts))


def is_forward(raw: bytes) -> bool:
    """A bounce holds a message too, and a wrapper is opened anyway."""
    return _Part(raw).kind != "multipart/report" and bool(attached(raw)) and not unwrapped(raw)


def unwrapped(raw: bytes) -> bytes | None:
    """What to learn in place of a `report_safe` wrapper. None for any other message.

    Anyone can send such a wrapper round genuine mail. So the original is believed only if the
    wrapper was made inside the site, or if both name the same client as having brought them.
    Else the sender's own words are learned, with nothing of the mail that they wrap.
    """
    if b"x-spam-type=original" not in raw:
        return None
    parts = (whole := _Part(raw)).parts(_MOST_PARTS)
    if not (original := next((part for part in parts if part.is_original), None)):
        return None
    inner = _Part(original.content())
    is_shaped = len(parts) == 2 and whole.fields.get("from") == inner.fields.get("from")
    if is_shaped and is_mail(inner.raw) and whole.client() in ([], inner.client()):
        return inner.raw
    line = b"\n--" + whole.boundary
    own = b"".join(line + b"\n" + part.raw for part in parts if not part.is_original)
    return _COPIED.sub(b"", raw[: whole.body_start]) + own + line + b"--\n"
