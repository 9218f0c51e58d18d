"""Finding verdicts. Each block is read by itself, so a slow reader never holds the daemon up."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .entry import Entry, address_term, domain_terms, id_term, mailbox_of
from .file import BLOCK, QUARTER

VERDICTS_AND_ACTIONS = (
    *("spam", "ham", "unsure"),
    *("passed", "tagged", "held", "rejected", "observed", "upheld"),
)
_SENDERS, _RECIPIENTS = "sender || ' ' || author || ' ' || login", "recipients"
_EVERYONE = f"{_SENDERS} || ' ' || {_RECIPIENTS}"


class Query(NamedTuple):
    """Whatever is given must match."""

    id: str = ""  # a queue id or a Message-ID
    sender: str = ""  # these three as `Who` reads them
    recipient: str = ""
    party: str = ""  # either of those
    words: str = ""  # in a Subject or an address
    verdict: str = ""  # or an action
    since: float = 0.0


class Who:
    """An address; `@domain`; a domain with all below it; or else any part of an address."""

    def __init__(self, text: str) -> None:
        self.text = text = text.strip().strip("<>").lower()
        user, at, domain = text.rpartition("@")
        self._is_address, self.terms = bool(user and domain), None
        if self._is_address:
            self.terms = range(term := address_term(text), term + 1)
        elif "." in domain.strip(".") or (at and domain):
            self.terms = domain_terms(domain)

    def is_among(self, addresses: Iterable[str]) -> bool:
        return any(map(self._matches, map(str.lower, addresses)))

    def _matches(self, address: str) -> bool:
        if self._is_address:
            return self.text in (address, mailbox_of(address))
        if self.terms is None:
            return self.text in address
        domain = self.text.lstrip(".")
        if mailbox_of(address) == domain:  # a login or one of spamc's users, with a dot in it
            return True
        return address.endswith(domain if "@" in domain else (f"@{domain}", f".{domain}"))


def bounds(database: sqlite3.Connection) -> tuple[int, int]:
    """The first and the last verdict's number; zeros if there is none."""
    first, last = database.execute(
        "SELECT (SELECT min(id) FROM verdicts), (SELECT max(id) FROM verdicts)"
    ).fetchone()
    return first or 0, last or 0


def find(
    database: sqlite3.Connection,
    query: Query,
    newest_first: bool = True,
    within: range = range(2**62),
) -> Iterator[tuple[int, Entry]]:
    """Each match with its number, which lies `within` these."""
    wanted = query.id.strip().strip("<>")
    sender, recipient, party = map(Who, (query.sender, query.recipient, query.party))
    ranges = [who.terms for who in (sender, recipient, party) if who.terms]
    if wanted:
        ranges.insert(0, range(term := id_term(wanted), term + 1))
    first, last = bounds(database)
    if query.since:
        (recent,) = database.execute(
            "SELECT min(first) FROM volumes WHERE quarter >= ?", (query.since // QUARTER,)
        ).fetchone()
        first = max(first, recent or last + 1)
    first, last = max(first, within.start), min(last, within.stop - 1)

    values: dict[str, Any] = query._asdict() | {"id": wanted, "first": first, "last": last}
    tests = ["id + 0 BETWEEN :first AND :last", "time >= :since", "typeof(action) = 'text'"]
    tests += [":id IN (queue_id, message_id)"] * bool(wanted)
    tests += [":verdict IN (verdict, action)"] * bool(query.verdict)
    for name, text, columns in (
        ("sender", "" if sender.terms else sender.text, _SENDERS),
        ("recipient", "" if recipient.terms else recipient.text, _RECIPIENTS),
        ("party", "" if party.terms else party.text, _EVERYONE),
        ("words", query.words, f"ifnull(subject, '') || ' ' || {_EVERYONE}"),
    ):
        if text:
            values[name] = f"%{text.replace('!', '!!').replace('%', '!%').replace('_', '!_')}%"
            tests.append(f"{columns} LIKE :{name} ESCAPE '!'")
    if ranges:
        terms = min(ranges, key=len)
        values |= {"low": terms[0], "high": terms[-1]}
        tests.append(
            f"id IN (SELECT block * {BLOCK} + place FROM terms"
            " WHERE block = :block AND term BETWEEN :low AND :high)"
        )
    else:
        tests.append(f"id BETWEEN :block * {BLOCK} AND :block * {BLOCK} + {BLOCK - 1}")
    step = -1 if newest_first else 1
    statement = f"SELECT * FROM verdicts WHERE {' AND '.join(tests)} ORDER BY id"
    for values["block"] in range(first // BLOCK, last // BLOCK + 1)[::step]:
        for row in database.execute(statement, values).fetchall()[::step]:
            entry = Entry.from_row(row)
            senders = entry.sender, entry.author, entry.login
            if (
                (not sender.text or sender.is_among(senders))
                and (not recipient.text or recipient.is_among(entry.recipients))
                and (not party.text or party.is_among(senders + entry.recipients))
            ):
                yield row[0], entry


def naming(database: sqlite3.Connection, whom: str) -> Iterator[tuple[int, Entry]]:
    """The verdicts on mail from or to exactly this mailbox, which may have no domain."""
    for number, entry in find(database, Query(party=whom)):
        if whom in map(mailbox_of, (entry.sender, entry.author, entry.login, *entry.recipients)):
            yield number, entry
