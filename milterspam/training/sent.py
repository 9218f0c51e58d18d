"""Whom each mailbox has written to, and under which addresses. Only headers are read, and once."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from email.utils import getaddresses

from ..corrections.parties import Hasher
from ..corrections.tastes import Fact, Kind, Tastes
from ..mailboxes.formats import split_header
from ..mailboxes.stored import Listed, read_all
from ..reading.fields import Fields

_MOST_MESSAGES = 1000  # of one mailbox in one training: its newest
_MOST_ADDRESSEES = 50
_HEADER_BYTES = 2**14
_SLACK_SECONDS = 3600  # a server's clock may differ from ours
# RFC 3834, and what programs send that do not follow it. A receipt is a report (RFC 8098).
_AUTOMATIC = {
    "auto-submitted": re.compile(r"\s*+(?!no\b)\w", re.I),
    "precedence": re.compile(r"\s*+(?:auto.?reply|bulk|junk)", re.I),
    "content-type": re.compile(r"\s*+multipart/report", re.I),
    "x-autoreply": re.compile(r"\s*+\S"),
    "x-autorespond": re.compile(r"\s*+\S"),
    "x-ms-exchange-inbox-rules-loop": re.compile(r"\s*+\S"),
}


def sent_facts(
    sent: Mapping[str, Sequence[Listed]], hasher: Hasher, known: Tastes, listed_at: float
) -> Iterator[Fact]:
    read_to = {fact.subject: fact.time for fact in known.of_kind(Kind.SENT_READ)}
    for name, listed in sent.items():
        mailbox = hasher.address(name)
        since = read_to.get(mailbox, 0.0) - _SLACK_SECONDS
        new = [each for each in listed if not 0 < max(each.arrived, each.moved) < since < listed_at]
        new = sorted(new, key=lambda each: each.arrived)[-_MOST_MESSAGES:]
        raws = read_all([each.stored for each in new], _HEADER_BYTES)
        for message, raw in zip(new, raws, strict=True):
            if isinstance(raw, bytes):
                when = min(message.arrived or time.time(), listed_at)
                authors, addressees = _addresses(raw)
                for address in addressees:
                    yield Fact(hasher.address(address), Kind.WANTED, mailbox, when)
                for address in authors:
                    yield Fact(hasher.address(address), Kind.ALIAS, mailbox, listed_at)
        yield Fact(mailbox, Kind.SENT_READ, 0, listed_at)


def _addresses(raw: bytes) -> tuple[list[str], list[str]]:
    """Its author and its addressees; none if a program sent it. Notes to oneself do not count."""
    fields = Fields(split_header(raw)[0].replace(b"\r\n", b"\n"))
    if any(sign.match(fields.raw(name)) for name, sign in _AUTOMATIC.items()):
        return [], []
    authors = _listed(fields, "from")[:1]
    addressees = [each for name in ("to", "cc", "bcc") for each in _listed(fields, name)]
    return authors, [each for each in addressees if each not in authors][:_MOST_ADDRESSEES]


def _listed(fields: Fields, name: str) -> list[str]:
    if not (value := fields.raw(name)) or value.count("(") + value.count(":") > 100:
        return []  # the parser recurses on each comment and each group
    text = " ".join(value.encode("latin-1").decode(errors="replace").split()).strip(",; ")
    return [address.lower() for _, address in getaddresses([text]) if "@" in address]
