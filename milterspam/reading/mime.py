"""Find the text parts that a mail client would show, however broken the message is.

The cutting at boundaries is done here, because fast-mail-parser's whole-message parse is all or
nothing: one damaged part hides every other.
Damage and every bound that is reached are noted in `marks`. Nothing here raises on bad mail.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import charsets, limits, transfer
from .fields import NAME, VALUE, Fields

_FIELD = rf"{NAME}[ \t]*+:{VALUE}".encode()
_HEADER_BLOCK = re.compile(rb"(?:%s){0,%d}" % (_FIELD, limits.HEADER_FIELDS))
_ANY_FIELD = re.compile(rb"^" + _FIELD, re.M)
_VITAL_FIELD = re.compile(
    rb"\n((?:content-t[a-z-]{3,20}|subject|from) ?:.*(?:\n[ \t].*){0,9})", re.I
)
_CHARSET = re.compile(r"""charset\s{0,9}=\s{0,9}["']?([\w.:-]{1,40})""", re.I)
_BOUNDARY = re.compile(r'boundary\s*=\s*(?:"([^"]+)|([^\s;"]+))', re.I)
_LIKELY_BOUNDARY = re.compile(rb"\n--(\S[^\n]{0,200}+)\ncontent-", re.I)
_LOOKS_LIKE_HTML = re.compile(r"<(?:html|body|div|p|br|table|a)[\s/>]", re.I)


class Entity(NamedTuple):
    """A message or a part. Its body is `raw[start:end]`, which is not copied until it is needed."""

    fields: Fields
    content_type: str
    raw: bytes
    start: int
    end: int

    @property
    def kind(self) -> str:
        return self.content_type.partition(";")[0].strip().lower() or "text/plain"


class Text(NamedTuple):
    content: str
    is_html: bool


class Message:
    """One pass over one message: `fields` of its header, then the `texts` of its body."""

    def __init__(self, raw: bytes, marks: list[str]) -> None:
        self._marks = marks
        self._parts_left = limits.PARTS
        self._header_bytes_left = limits.ALL_HEADER_BYTES
        self._decoded_bytes_left = limits.DECODED_BYTES
        message = self._message(raw)
        self.fields = message.fields
        self.texts = self._texts(message, 0)

    def _message(self, raw: bytes) -> Entity:
        if b"\r" in raw:
            raw = raw.replace(b"\r\n" if b"\n" in raw else b"\r", b"\n")
        start = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
        return self._entity(raw, start, len(raw))

    def _entity(self, raw: bytes, start: int, end: int) -> Entity:
        head, body_start = self._header_block(raw, start, end)
        label = (
            None
            if head.isascii()
            else _CHARSET.search(raw[start : min(end, body_start + 4096)].decode("latin-1"))
        )
        fields = Fields(head, label[1] if label else "")
        return Entity(fields, fields.get("content-type"), raw, body_start, end)

    def _header_block(self, raw: bytes, start: int, end: int) -> tuple[bytes, int]:
        """The header fields, and where the body starts."""
        window = min(end, start + max(4096, min(limits.HEADER_BYTES, self._header_bytes_left)))
        match = _HEADER_BLOCK.match(raw, start, window)
        stop = match.end() if match else start
        self._header_bytes_left -= stop - start
        if stop == end or (stop < window and raw[stop] == ord("\n")):
            return raw[start:stop], min(stop + 1, end)
        blank = raw.find(b"\n\n", max(start, stop - 1), end)
        blank = end if blank < 0 else blank
        if stop == window or _ANY_FIELD.match(raw, stop, window):
            # A flood of fields must not hide the few that say how to read the rest.
            self._marks.append("limit:headers")
            reach = min(blank, stop + max(0, self._header_bytes_left))
            self._header_bytes_left -= (reach - stop) // 2
            vital = _VITAL_FIELD.findall(raw, stop - 1, reach)[:10]
            return b"\n".join([raw[start:stop].rstrip(b"\n"), *vital]), min(blank + 2, end)
        self._marks.append("damage:header")
        if blank - start < 4096 and b"\ncontent-t" in raw[stop:blank].lower():
            return b"".join(_ANY_FIELD.findall(raw[start : blank + 1])), min(blank + 2, end)
        return raw[start:stop], stop  # as for an MTA, the first stray line starts the body

    def _texts(self, entity: Entity, depth: int) -> list[Text]:
        kind = entity.kind
        self._marks.append(f"part:{kind[:60]}")
        if "." in (filename := entity.fields.filename()):
            self._marks.append(f"file:{filename.rpartition('.')[2][:10].lower()}")
        is_message = kind in ("message/rfc822", "message/global")
        if not is_message and not kind.startswith("multipart/"):
            is_text = kind.startswith(("text/", "message/")) or "/" not in kind
            return self._leaf(entity) if is_text else []
        if depth >= limits.NESTING:
            self._marks.append("limit:nesting")
            return self._innermost(entity)
        if is_message:
            return self._attached_message(entity, depth)
        parts = self._parts(entity)
        if kind == "multipart/digest":
            parts = (p._replace(content_type=p.content_type or "message/rfc822") for p in parts)
        children = [self._texts(part, depth + 1) for part in parts]
        if not children:
            return self._leaf(entity)
        if kind == "multipart/alternative":
            # A client shows one alternative, HTML for choice. The others may be decoys.
            shown = [texts for texts in children if any(text.is_html for text in texts)]
            children = (shown or list(filter(None, children)))[-1:]
        return [text for texts in children for text in texts]

    def _attached_message(self, entity: Entity, depth: int) -> list[Text]:
        if entity.fields.get("content-transfer-encoding").lower().startswith(("base64", "quoted")):
            inner = self._message(self._decoded(entity))
        else:
            inner = self._entity(entity.raw, entity.start, entity.end)
        return [Text(inner.fields.get("subject"), False), *self._texts(inner, depth + 1)]

    def _innermost(self, entity: Entity) -> list[Text]:
        """Text wrapped in too many layers: the last part that says it is text is read."""
        raw, start, end = entity.raw, entity.start, entity.end
        found = raw.rfind(b": text/", start, end)
        if found < 0:
            return self._leaf(entity)
        line = max(start, raw.rfind(b"\n", start, found) + 1)
        closing = raw.find(b"\n--", found, end)
        return self._leaf(self._entity(raw, line, end if closing < 0 else closing))

    def _parts(self, entity: Entity) -> Iterator[Entity]:
        raw, start, end = entity.raw, entity.start - 1, entity.end
        declared = _BOUNDARY.search(entity.content_type)
        delimiter = b"\n--" + (declared[1] or declared[2]).rstrip().encode() if declared else b""
        at = raw.find(delimiter, start, end) if delimiter else -1
        if at < 0:
            self._marks.append("damage:boundary")
            likely = _LIKELY_BOUNDARY.search(raw, start, min(end, start + 2**14))
            if not likely:
                return
            delimiter, at = b"\n--" + likely[1].rstrip(), likely.start()
        while not raw.startswith(b"--", at + len(delimiter), end):
            first = raw.find(b"\n", at + 1, end) + 1 or end
            at = self._next_delimiter(raw, delimiter, first - 1, end)
            if self._parts_left <= 0:
                self._marks.append("limit:parts")
                return
            self._parts_left -= 1
            yield self._entity(raw, first, max(first, end if at < 0 else at))
            if at < 0:
                self._marks.append("damage:unended")
                return

    @staticmethod
    def _next_delimiter(raw: bytes, delimiter: bytes, start: int, end: int) -> int:
        """Passes over lines that only begin with the delimiter: an inner boundary may extend it."""
        at = raw.find(delimiter, start, end)
        for _ in range(limits.PARTS):
            after = at + len(delimiter)
            if at < 0 or after == end or raw.startswith((b"\n", b" ", b"\t", b"--"), after):
                break
            at = raw.find(delimiter, after, end)
        return at

    def _decoded(self, entity: Entity) -> bytes:
        # No one part may use up the allowance of those after it.
        size = min(entity.end - entity.start, self._decoded_bytes_left * 7 // 8)
        if size < entity.end - entity.start:
            self._marks.append("limit:text")
        self._decoded_bytes_left -= size
        encoding = entity.fields.get("content-transfer-encoding").lower().strip('" ')
        return transfer.undo(entity.raw[entity.start : entity.start + size], encoding, self._marks)

    def _leaf(self, entity: Entity) -> list[Text]:
        data = self._decoded(entity)
        is_html = (kind := entity.kind) == "text/html"
        label = _CHARSET.search(entity.content_type)
        if is_html and not label:
            label = _CHARSET.search(data[:1024].decode("latin-1"))  # in a <meta> tag
        content = charsets.decode(data, label[1] if label else "")
        if not content or content.isspace():
            return []
        if not kind.startswith("text/"):
            is_html = bool(_LOOKS_LIKE_HTML.search(content, 0, 1024))
        return [Text(content, is_html)]
