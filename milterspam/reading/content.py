"""One message, read into passages of text and whole tokens called marks."""

from typing import NamedTuple

from . import limits, links, relays
from .disguises import unmask
from .fields import Fields
from .headers import Header
from .html import Renderer
from .mime import Message, Text

Passage = tuple[str, str]  # the field that it came from, and its text


class Content(NamedTuple):
    subject: str
    body: str
    hidden: str  # text that is in the message, but that a mail client would not show
    header_passages: list[Passage]
    header_marks: list[str]
    shape_marks: list[str]  # of the MIME structure, the HTML and the links
    has_links: bool
    date: str  # when it reached the site, or else when it says that it was written
    sender: str  # the From address in lower case; empty unless there is one From with one address
    author: str  # the From field as a mail client shows it
    message_id: str  # as written, with its brackets
    fields: Fields  # of the top header


def extract(raw: bytes, max_bytes: int, subject_tag: str) -> Content:
    marks: list[str] = []
    if len(raw) > max_bytes:
        raw = raw[:max_bytes]
        marks.append("limit:size")
    message = Message(raw, marks)
    route = relays.route(message.fields.all_raw("received"))
    header = Header(message.fields, subject_tag, route.own_lines)
    body, found_links, pictures = _body(message.texts, marks)
    link_marks = links.marks(found_links, pictures, header.sender_site)
    return Content(
        subject=unmask(header.subject),
        body=body,
        hidden=unmask(header.rivals),
        header_passages=[(name, unmask(text)) for name, text in header.passages],
        header_marks=header.marks + relays.marks(route.hops, header.sender_site),
        shape_marks=marks + link_marks,
        has_links=bool(found_links),
        date=route.arrival or message.fields.get("date"),
        sender=header.sender,
        author=header.author,
        message_id=message.fields.get("message-id"),
        fields=message.fields,
    )


def _body(texts: list[Text], marks: list[str]) -> tuple[str, list[tuple[str, str]], list[str]]:
    renderer = Renderer(marks)
    shown, found_links, pictures = [], [], []
    # No one part may use up the allowance of those after it.
    share = min(limits.PART_CHARS, max(limits.TEXT_CHARS // max(1, len(texts)), 2000))
    room = limits.TEXT_CHARS
    for text, is_html in texts:
        if is_html:
            text, page_links, page_pictures = renderer.render(text)
            found_links += page_links
            pictures += page_pictures
        text = _fitted(text, min(share, room), marks)
        room -= len(text)
        shown.append(text)
    body = "\n".join(shown)
    return body, found_links or links.in_text(body), pictures


def _fitted(text: str, size: int, marks: list[str]) -> str:
    """Blanks and invisible characters are no reason to stop reading."""
    if len(text) > size:
        text = " ".join(text.split(maxsplit=size))
    text = unmask(text[: size * 4])
    if len(text) > size:
        text = " ".join(text.split())
    if len(text) > size:
        marks.append("limit:text")
    return text[:size]
