"""What each mailbox has shown of each sender, and which addresses lead to which mailbox.

Each fact is a row of keyed hashes that expires. The file is "MSTS", version 1, a CRC-32, then the
rows, in order of their subject.
"""

import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..judgement import Taste
from . import folder
from .parties import Parties

_HEAD, _MAGIC, _VERSION = struct.Struct("<4sBI"), b"MSTS", 1
_MOST_BYTES = 2**30
_DAY = 86400
_JUNKINGS = 2


class Kind(IntEnum):  # what its subject is, and what its other
    WANTED = 0  # a sender, and a mailbox that rescued their mail or wrote to them
    JUNKED = 1  # a sender, and a mailbox that junked one of their messages
    ROUTE = 2  # a sender, and a client that has brought their good mail
    ALIAS = 3  # an address, and a mailbox that gets its mail or writes under it
    MAILBOX = 4  # its whole name and its local part, as the last training listed it
    REPORTER = 5  # the same, of one that is known only by its corrections
    SENT_READ = 6  # a mailbox, whose sent mail has been read up to the row's time


_DAYS = np.array([5 * 365, 180, 365, 365, 365, 365, 365])  # for which each kind holds


class Fact(NamedTuple):
    subject: int
    kind: Kind
    other: int
    time: float
    message: int = 0  # of a junking,
    client: int = 0  # and what brought it, unless its sender was proven


_ROW = np.dtype(list(zip(Fact._fields, ("<u8", "u1", "<u8", "<f8", "<u8", "<u8"), strict=True)))
Rows = NDArray[np.void]


def of_good_mail(parties: Parties, when: float) -> Iterator[Fact]:
    if parties.sender and parties.client and not parties.has_failed:
        yield Fact(parties.sender, Kind.ROUTE, parties.client, when)


def of_report(parties: Parties, is_spam: bool, mailbox: int, when: float) -> Iterator[Fact]:
    """What a rescue or a junking says of the sender. A forgery says nothing against them."""
    sender, client, message, is_proven, has_failed, _ = parties
    if sender and not is_spam:
        yield Fact(sender, Kind.WANTED, mailbox, when)
        yield from of_good_mail(parties, when)
    elif sender and (is_proven or (client and not has_failed)):
        yield Fact(sender, Kind.JUNKED, mailbox, when, message, 0 if is_proven else client)


class Tastes:
    def __init__(self, rows: Rows | None = None) -> None:
        self._rows = np.zeros(0, _ROW) if rows is None else rows
        self._subjects = self._rows["subject"].copy()

    def __len__(self) -> int:
        return len(self._rows)

    @classmethod
    def load(cls, model_path: str) -> "Tastes":
        try:
            data, is_trainers = folder.read(model_path, folder.TASTES, _MOST_BYTES)
        except FileNotFoundError:
            return cls()
        body = data[_HEAD.size :]
        if not is_trainers or not data.startswith(_HEAD.pack(_MAGIC, _VERSION, zlib.crc32(body))):
            path = f"{folder.path_of(model_path)}/{folder.TASTES}"
            raise UserError(f"{path} is damaged; the next training makes it anew")
        return cls(np.frombuffer(body, _ROW))

    def encode(self) -> bytes:
        body = self._rows.tobytes()
        return _HEAD.pack(_MAGIC, _VERSION, zlib.crc32(body)) + body

    def with_facts(self, facts: Iterable[Fact]) -> "Tastes":
        if not len(new := np.array(list(facts), _ROW)):
            return self
        new = new[new["subject"].argsort()]
        return Tastes(np.insert(self._rows, self._subjects.searchsorted(new["subject"]), new))

    def without(self, kind: Kind) -> "Tastes":
        return Tastes(self._rows[self._rows["kind"] != kind])

    def tidied(self) -> "Tastes":
        """The newest of each fact, unless it has expired or is a junking that cannot count."""
        rows = _current(self._rows)
        routes = rows[rows["kind"] == Kind.ROUTE]
        is_routed = np.isin(rows["subject"] ^ rows["client"], routes["subject"] ^ routes["other"])
        rows = rows[(rows["client"] == 0) | is_routed]
        same = ["message", "other", "kind", "subject"]
        rows = rows[np.lexsort([-rows["time"], *(rows[field] for field in same)])]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = rows[same][1:] != rows[same][:-1]
        return Tastes(rows[is_first])

    def of_kind(self, kind: Kind) -> list[Fact]:
        return _facts(self._rows[self._rows["kind"] == kind])

    def has(self, *kinds: Kind) -> bool:
        return bool(np.isin(self._rows["kind"], kinds).any())

    def knows(self, sender: int) -> bool:
        return bool(len(self._about(sender)))

    def taste(self, sender: int, client: int, is_proven: bool, mailbox: int) -> Taste | None:
        """The mailbox's last word counts: a rescue, a letter, or two junkings since."""
        rows = self._about(sender)
        if not len(own := rows[rows["other"] == np.uint64(mailbox)]):
            return None
        routes = {fact.other for fact in _facts(rows[rows["kind"] == Kind.ROUTE])}
        if not is_proven and client not in routes:
            return None
        facts = _facts(own)
        wanted = max((fact.time for fact in facts if fact.kind == Kind.WANTED), default=0.0)
        junked = {
            fact.message
            for fact in facts
            if fact.kind == Kind.JUNKED and fact.time > wanted and fact.client in {0, *routes}
        }
        if len(junked) >= _JUNKINGS:
            return Taste.JUNKED
        return (Taste.WANTED if is_proven else Taste.LIKELY) if wanted else None

    def _about(self, subject: int) -> Rows:
        key, place = np.uint64(subject), self._subjects.searchsorted
        return self._rows[place(key) : place(key, "right")]


def _current(rows: Rows) -> Rows:
    return rows.compress(rows["time"] + _DAY * _DAYS.take(rows["kind"], mode="clip") > time.time())


def _facts(rows: Rows) -> list[Fact]:
    return list(map(Fact._make, _current(rows).tolist()))
