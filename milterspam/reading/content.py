"""One message, read into passages of text and whole tokens called marks."""

from typing import NamedTuple

from . import allowance, html, limits, links, relays
from .disguises import unmask, without_invisibles
from .entities import Entity
from .fields import Fields
from .headers import Header
from .html import Matter
from .mime import Message

Passage = tuple[str, str]  # the field that it came from, and its text

_SIFTED_CHARS = 2**18  # from each end of a text that is past its limit


class Content(NamedTuple):
    subject: str
    body: str  # what the recipient is shown, with one blank between words
    hidden: str  # text that is not shown, is only attached, or is past a limit
    header_passages: list[Passage]
    header_marks: list[str]
    shape_marks: list[str]  # of the MIME structure, the links and the pictures
    hidden_marks: list[str]  # the same of what is not shown, and of the limits that were reached
    has_links: bool
    date: str  # when it reached the site, or else when it says that it was written
    sender: str  # the From address in lower case; empty unless there is one From with one address
    author: str  # the From field as a mail client shows it
    message_id: str  # as written, with its brackets
    fields: Fields  # of the top header


def extract(raw: bytes, max_bytes: int, subject_tag: str) -> Content:
    message = Message(raw[:max_bytes])
    fields, parts = message.fields, message.parts
    route = relays.route(fields.all_raw("received"))
    header = Header(fields, subject_tag, route.own_lines)
    seen, unseen = Matter(marks=parts.marks), Matter([header.rivals], marks=parts.unshown_marks)
    if len(raw) > max_bytes:
        unseen.marks.append("limit:size")
    _read(parts.shown, seen, unseen)
    _read(parts.unshown, unseen, unseen)
    body = _body(seen.texts, unseen)
    hidden = _hidden(unseen.texts)
    seen_links = seen.links or links.in_text(body)
    return Content(
        subject=unmask(header.subject),
        body=body,
        hidden=hidden,
        header_passages=[(name, unmask(text)) for name, text in header.passages],
        header_marks=header.marks + relays.marks(route.hops, header.sender_site),
        shape_marks=seen.marks + links.marks(seen_links, seen.pictures, header.sender_site),
        hidden_marks=unseen.marks
        + links.places(unseen.links or links.in_text(hidden), unseen.pictures),
        has_links=bool(seen_links or unseen.links),
        date=route.arrival or fields.get("date"),
        sender=header.sender,
        author=header.author,
        message_id=fields.get("message-id"),
        fields=fields,
    )


def _read(parts: list[Entity], into: Matter, unseen: Matter) -> None:
    if not parts:
        return
    rooms = allowance.shares([part.end - part.start for part in parts], limits.DECODED_BYTES)
    texts = [part.text(room, into.marks) for part, room in zip(parts, rooms, strict=True)]
    sizes = [min(len(text), limits.HTML_CHARS) * is_html for text, is_html in texts]
    # Half of the limits on HTML is shared out equally, and half by size.
    pages, chars = len(sizes) - sizes.count(0), sum(sizes)
    for (text, _), size in zip(texts, sizes, strict=True):
        if size:
            html.render(text, (1 / pages + size / chars) / 2, into, unseen)
        else:
            into.texts.append(text)


def _body(texts: list[str], unseen: Matter) -> str:
    """What there is no room for is added to `unseen`."""
    texts = [_plain(text) for text in texts]
    rooms = allowance.shares(
        [min(len(text), limits.PART_CHARS) for text in texts], limits.TEXT_CHARS - len(texts)
    )
    if rest := [text[room:] for text, room in zip(texts, rooms, strict=True) if len(text) > room]:
        unseen.texts += rest
        unseen.marks.append("limit:text")
    return " ".join(text[:room] for text, room in zip(texts, rooms, strict=True) if text)


def _hidden(texts: list[str]) -> str:
    if not any(texts):
        return ""
    texts = [text for text in (_plain(text) for text in texts) if text]
    rooms = allowance.shares(list(map(len, texts)), limits.HIDDEN_CHARS - len(texts))
    return " ".join(map(_gist, texts, rooms))


def _plain(text: str) -> str:
    """Blanks and invisible characters count for nothing, however many they are."""
    if len(text) > 2 * _SIFTED_CHARS:
        text = without_invisibles(text)
    if len(text) > 2 * _SIFTED_CHARS:
        start = " ".join(text.split(maxsplit=_SIFTED_CHARS // 2))[:_SIFTED_CHARS]
        text = f"{start} {text.rstrip()[-_SIFTED_CHARS:]}"
    text = " ".join(text.split())
    return text if text.isascii() else " ".join(unmask(text).split())


def _gist(text: str, room: int) -> str:
    """Of too long a text, each word once; and if that is still too long, its start and end."""
    if len(text) > room:
        text = " ".join(dict.fromkeys(text.split()))
    return text if len(text) <= room else f"{text[: room // 2]} {text[len(text) - room // 2 + 1 :]}"
