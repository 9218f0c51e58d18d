"""Find the parts that a mail client would show, and the text that it would not.

The cutting at boundaries is done here, because a library's whole-message parse is unbounded, or
all or nothing: one damaged part hides every other. Nothing here raises on bad mail.
"""

import re
from typing import NamedTuple

from . import allowance, limits, parameters, transfer
from .entities import Entities, Entity

_LIKELY_BOUNDARY = re.compile(rb"\n--(\S[^\n]{0,200}+)\ncontent-", re.I)
_NOT_BLANK = re.compile(rb"\S")
_NOT_TEXT = re.compile(rb"^content-type: *(?:image|audio|video|application)/", re.I | re.M)
_MESSAGES = ("message/rfc822", "message/global")
_SHOWN = ("text/plain", "text/html", "text/enriched", "text/richtext")


class Parts(NamedTuple):
    """What was found in one entity. Text is decoded later, and only where it is needed."""

    shown: list[Entity]
    unshown: list[Entity]
    marks: list[str]  # of the structure and its damage
    unshown_marks: list[str]

    def add(self, other: "Parts") -> None:
        self.shown.extend(other.shown)
        self.unshown.extend(other.unshown)
        self.marks.extend(other.marks)
        self.unshown_marks.extend(other.unshown_marks)

    def add_unshown(self, other: "Parts") -> None:
        self.unshown.extend(other.shown + other.unshown)
        self.unshown_marks.extend(other.marks + other.unshown_marks)


class Message:
    """The `fields` of a message's header, and the `parts` of its body."""

    def __init__(self, raw: bytes) -> None:
        self._parts_left, self._boundaries_left = limits.ALL_PARTS, limits.BOUNDARIES
        self._decoded_bytes_left = limits.DECODED_BYTES
        self._limits: list[str] = []
        self._entities = Entities()
        top = self._entities.message(raw)
        self.fields = top.fields
        self.parts = self._read(top, 0)
        if reached := self._limits + self._entities.limits:
            self.parts.unshown_marks.extend(dict.fromkeys(reached))

    def _read(self, entity: Entity, depth: int) -> Parts:
        kind, fields = entity.kind, entity.fields
        found = Parts([], [], [f"part:{kind[:60]}"], [])
        if entity.is_damaged:
            found.marks.append("damage:header")
        disposition, filename = "", entity.parameters.get("name")
        if field := fields.raw("content-disposition"):
            disposition, about = parameters.parse(field)
            filename = about.get("filename") or filename
        if filename and "." in (filename := fields.decoded(filename)):
            found.marks.append(f"file:{filename.rpartition('.')[2][:10].lower()}")
        is_attached = depth and (disposition == "attachment" or (filename and not disposition))
        if kind.startswith("multipart/") or kind in _MESSAGES:
            add = found.add_unshown if is_attached and kind in _MESSAGES else found.add
            add(self._inside(entity, depth))
        elif kind.startswith(("text/", "message/")) or "/" not in kind:
            if _NOT_BLANK.search(entity.raw, entity.start, entity.end):
                is_foreign = depth and kind.startswith("text/") and kind not in _SHOWN
                (found.unshown if is_attached or is_foreign else found.shown).append(entity)
            elif depth:
                found.marks.clear()
        return found

    def _inside(self, entity: Entity, depth: int) -> Parts:
        if depth >= limits.NESTING or self._parts_left <= 0:
            self._limits.append("limit:nesting" if self._parts_left > 0 else "limit:parts")
            return _leaf(self._innermost(entity))
        if entity.kind in _MESSAGES:
            return self._attached_message(entity, depth)
        found = Parts([], [], [], [])
        if not (parts := self._parts(entity, found.marks)):
            found.add(_leaf(entity))
            return found
        if entity.kind == "multipart/digest":
            parts = [
                p if "content-type" in p.fields else p._replace(kind=_MESSAGES[0]) for p in parts
            ]
        children = [(part, self._read(part, depth + 1)) for part in parts]
        if entity.kind == "multipart/alternative":
            _choose_alternative([child for _, child in children], found)
        elif entity.kind == "multipart/related":
            start = entity.parameters.get("start", "").strip("<>")
            named = (p for p in parts if start and p.fields.get("content-id").strip("<>") == start)
            root = next(named, None) or next((p for p, child in children if child.shown), None)
            for part, child in children:
                (found.add_unshown if child.shown and part is not root else found.add)(child)
        else:  # the message's own text comes before any that it forwards
            for _, child in sorted(children, key=lambda pair: pair[0].kind in _MESSAGES):
                found.add(child)
        return found

    def _attached_message(self, entity: Entity, depth: int) -> Parts:
        found = Parts([], [], [], [])
        self._parts_left -= 1
        if entity.encoding.startswith(("base64", "quoted")):
            size = min(entity.end - entity.start, self._decoded_bytes_left * 7 // 8)
            self._decoded_bytes_left -= size
            body = entity.raw[entity.start : entity.start + size]
            inner = self._entities.message(transfer.undo(body, entity.encoding, size, found.marks))
        else:
            inner = self._entities.part(entity.raw, entity.start, entity.end)
        if subject := inner.fields.get("subject").encode(errors="replace"):
            text = b"Content-Type: text/plain; charset=utf-8\n\n" + subject
            found.shown.append(self._entities.part(text, 0, len(text)))
        found.add(self._read(inner, depth + 1))
        return found

    def _innermost(self, entity: Entity) -> Entity:
        """Text wrapped in too many layers: the last part that says it is text is read."""
        raw, start, end = entity.raw, entity.start, entity.end
        found = raw.rfind(b": text/", start, end)
        if found < 0:
            return entity
        line = max(start, raw.rfind(b"\n", start, found) + 1)
        closing = raw.find(b"\n--", found, end)
        return self._entities.part(raw, line, end if closing < 0 else closing)

    def _parts(self, entity: Entity, marks: list[str]) -> list[Entity]:
        raw, spans = entity.raw, self._spans(entity, marks)
        if len(spans) > (most := min(limits.PARTS, self._parts_left)):
            self._limits.append("limit:parts")
            distinct = {hash(raw[start:end]): (start, end) for start, end in spans}
            spans = allowance.ends([s for s in distinct.values() if _may_hold_text(raw, *s)], most)
        self._parts_left -= len(spans)
        return [self._entities.part(raw, start, end) for start, end in spans]

    def _spans(self, entity: Entity, marks: list[str]) -> list[tuple[int, int]]:
        raw, start, end = entity.raw, entity.start - 1, entity.end
        boundary = entity.parameters.get("boundary", "").rstrip()
        delimiter = b"\n--" + boundary.encode("latin-1", "replace")
        at = self._next_delimiter(raw, delimiter, start, end) if boundary else -1
        if at < 0:
            marks.append("damage:boundary")
            likely = _LIKELY_BOUNDARY.search(raw, start, min(end, start + 2**14))
            if not likely:
                return []
            delimiter, at = b"\n--" + likely[1].rstrip(), likely.start()
        spans: list[tuple[int, int]] = []
        while not raw.startswith(b"--", at + len(delimiter), end):
            first = raw.find(b"\n", at + 1, end) + 1 or end
            if self._boundaries_left <= 0:  # only the last part is still read
                last = raw.rfind(delimiter + b"\n", at, end)
                first = max(first, last + len(delimiter) + 1)
                return [*spans, (min(first, end), end)]
            at = self._next_delimiter(raw, delimiter, first - 1, end)
            spans.append((first, max(first, end if at < 0 else at)))
            if at < 0:
                marks.append("damage:unended")
                break
        return spans

    def _next_delimiter(self, raw: bytes, delimiter: bytes, start: int, end: int) -> int:
        """Passes over lines that only begin with the delimiter: an inner boundary may extend it."""
        at = raw.find(delimiter, start, end)
        while at >= 0:
            self._boundaries_left -= 1
            after = at + len(delimiter)
            if after == end or raw.startswith((b"\n", b" ", b"\t", b"--"), after):
                break
            if self._boundaries_left <= 0:
                return raw.find(delimiter + b"\n", after, end)
            at = raw.find(delimiter, after, end)
        return at


def _leaf(entity: Entity) -> Parts:
    return Parts(
        [entity] if _NOT_BLANK.search(entity.raw, entity.start, entity.end) else [], [], [], []
    )


def _may_hold_text(raw: bytes, start: int, end: int) -> bool:
    body = raw.find(b"\n\n", start - 1, end)
    return (
        body >= 0
        and bool(_NOT_BLANK.search(raw, body, end))
        and not _NOT_TEXT.search(raw, start, body)
    )


def _choose_alternative(children: list[Parts], found: Parts) -> None:
    """A client shows the last that it can, HTML for choice. The others may be decoys."""
    pages = [child for child in children if any(part.kind == "text/html" for part in child.shown)]
    chosen = (pages or [child for child in children if child.shown] or children)[-1]
    has_twin, is_past = False, False
    for child in children:
        if child is chosen:
            found.add(child)
            is_past = True
        elif pages and not (has_twin or is_past) and child.marks == ["part:text/plain"]:
            found.marks.extend(child.marks)  # the page's plain twin, which adds no text
            has_twin = True
        else:
            found.add_unshown(child)
