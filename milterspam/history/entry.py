"""One verdict as it was given, and the terms under which it is found."""

import json
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

StoredClue = tuple[str, float, int, int]  # as a `Clue`: token, share, in spam, in ham


class Entry(NamedTuple):
    time: float
    queue_id: str
    message_id: str  # without its brackets
    client_address: str
    client_name: str
    login: str
    sender: str  # of the envelope
    author: str  # the From address
    recipients: tuple[str, ...]
    verdict: str
    score: float  # as the header showed it
    action: str
    model: str
    reason: str  # a `Reason`
    rule: str
    subject: str | None = None  # None where it is not kept, and so are the clues
    clues: tuple[StoredClue, ...] | None = None

    def row(self, number: int) -> tuple[object, ...]:
        recipients = "\n".join([address.replace("\n", " ") for address in self.recipients])
        clues = self.clues and json.dumps([(t, round(s * 100), *n) for t, s, *n in self.clues])
        return number, *self[:8], recipients, *self[9:16], clues or None

    @classmethod
    def from_row(cls, row: Any) -> "Entry":
        recipients = tuple(row[9].split("\n")) if row[9] else ()
        clues = row[17] and tuple((t, s / 100, *n) for t, s, *n in json.loads(row[17]))
        return cls._make((*row[1:9], recipients, *row[10:17], clues))

    def terms(self) -> set[int]:
        found = {id_term(self.queue_id), id_term(self.message_id)}
        found.update(map(address_term, (self.sender, self.author, self.login, *self.recipients)))
        found.discard(0)
        return found

    @property
    def rest(self) -> float:
        """The part of the score that the clues on record do not account for."""
        return self.score - sum(share for _, share, *_ in self.clues or ())

    def facts(self) -> list[tuple[str, str]]:
        """Those that are known, each under its name."""
        client = self.client_address and f"{self.client_name or 'unknown'}[{self.client_address}]"
        facts = {
            "Time": datetime.fromtimestamp(self.time).astimezone().strftime("%F %T %Z"),
            "Subject": self.subject,
            "From": self.author,
            "Envelope sender": self.sender or "<>",
            "Recipients": ", ".join(self.recipients),
            "Login": self.login,
            "Client": client,
            "Queue id": self.queue_id,
            "Message-ID": self.message_id and f"<{self.message_id}>",
        }
        return [(name, value) for name, value in facts.items() if value]

    def as_json(self) -> dict[str, Any]:
        document = self._asdict()
        document["time"] = datetime.fromtimestamp(self.time).astimezone().isoformat("T", "seconds")
        document["from"] = document.pop("author")
        keys = "token", "share", "spam", "ham"
        document["clues"] = self.clues and [dict(zip(keys, c, strict=True)) for c in self.clues]
        return document


def is_marked(verdict: str, action: str) -> bool:
    """An observer's Yes is its tag."""
    return action in ("tagged", "held", "rejected") or (action, verdict) == ("observed", "spam")


def id_term(text: str) -> int:
    """Negative, so that no domain's range holds it. 0 for no text."""
    return -crc32(text.encode(errors="replace"))


@lru_cache(1024)
def address_term(address: str) -> int:
    return (
        domain_terms(address.rpartition("@")[2]).start + _short_hash(mailbox_of(address))
        if address
        else 0
    )


def domain_terms(domain: str) -> range:
    """The terms of all addresses whose domain ends in the same two labels."""
    start = crc32(".".join(domain.lower().split(".")[-2:]).encode(errors="replace")) >> 1 << 16
    return range(start, start + 2**16)


def mailbox_of(address: str) -> str:
    """In lower case, and without a plus part."""
    user, at, domain = address.lower().partition("@")
    return f"{user.partition('+')[0]}{at}{domain}"


def _short_hash(text: str) -> int:
    return crc32(text.encode(errors="replace")) & 0xFFFF
