"""One message, read into passages of text and whole tokens called marks."""

from collections.abc import Iterator
from typing import NamedTuple

from . import allowance, authentication, credit, html, limits, links, relays, texts
from .authentication import Origin
from .disguises import unmask
from .entities import Entity
from .fields import Fields
from .headers import Header
from .html import Matter
from .mime import Message

Passage = tuple[str, str]  # the field that it came from, and its text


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
    origin: Origin


def in_stages(
    raw: bytes, max_bytes: int, subject_tag: str, authserv_id: str
) -> Iterator[Content | None]:
    """Pauses after each stage of the work, and gives the content after the last."""
    message = Message(raw[:max_bytes])
    fields, parts = message.fields, message.parts
    yield None
    route = relays.route(fields.all_raw("received"))
    yield None
    header = Header(fields, subject_tag, route.own_lines)
    yield None
    seen = Matter([], [], [], parts.marks)
    unseen = Matter([header.rivals], [], [], parts.unshown_marks)
    _read(parts.shown, seen, unseen)
    if parts.unshown:
        _read(parts.unshown, unseen, unseen)
    yield None
    body, overflow = texts.shown(seen.texts)
    hidden = texts.hidden(unseen.texts + overflow)
    if overflow:
        unseen.marks.append("limit:text")
    if len(raw) > max_bytes:
        unseen.marks.append("limit:size")
    yield None
    seen_links = seen.links or links.in_text(body)
    if seen_links or seen.pictures:
        seen.marks.extend(links.marks(seen_links, seen.pictures, header.sender_site))
    if hidden or unseen.links or unseen.pictures:
        unseen.marks.extend(links.places(unseen.links or links.in_text(hidden), unseen.pictures))
    yield None
    origin = _credited(header, fields, route.hops, authserv_id, unseen.marks)
    yield Content(
        subject=unmask(header.subject),
        body=body,
        hidden=hidden,
        header_passages=[(name, unmask(text)) for name, text in header.passages],
        header_marks=header.marks + relays.marks(route.hops, header.sender_site),
        shape_marks=seen.marks,
        hidden_marks=unseen.marks,
        has_links=bool(seen_links or unseen.links),
        date=route.arrival or fields.get("date"),
        sender=header.sender,
        author=header.author,
        message_id=fields.get("message-id"),
        fields=fields,
        origin=origin,
    )


def _credited(
    header: Header, fields: Fields, hops: list[relays.Hop], authserv_id: str, hidden: list[str]
) -> Origin:
    """Gives the header its marks for who wrote and who signed."""
    results = authentication.results(fields, authserv_id)
    client_site = hops[0].site if hops else ""
    via = client_site or (hops[0].marks[1].removeprefix("relay:") if hops else "inside")
    origin = results.origin(header.sender, header.sender_site, client_site, via)
    if header.author:
        credit.author_marks(origin, bool(authserv_id), header.marks, hidden)
    if header.signers or results.own or results.failures:
        credit.signer_marks(origin, header.signers, results, header.marks, hidden)
    if origin.has_failed:
        header.passages = [passage for passage in header.passages if passage[0] != "from"]
    return origin


def _read(parts: list[Entity], into: Matter, unseen: Matter) -> None:
    sizes = [part.end - part.start for part in parts]
    pages = {}  # by their place among the texts
    for part, room in zip(parts, allowance.shares(sizes, limits.DECODED_BYTES), strict=True):
        text, is_html = part.text(room, into.marks)
        if is_html and text:
            pages[len(into.texts)] = min(len(text), limits.HTML_CHARS)
        into.texts.append(text)
    for place, size in pages.items():
        # Half of the limits on HTML is shared out equally, and half by size.
        share = (1 / len(pages) + size / sum(pages.values())) / 2
        into.texts[place] = html.render(into.texts[place], share, into, unseen)
