"""Changes to the history: adding verdicts, and removing them for good."""

import math
import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from .entry import Entry, mailbox_of
from .file import BLOCK, QUARTER, pragma, transaction
from .search import bounds, naming

LOWEST_SCORE, HIGHEST_SCORE = -20, 25  # those beyond are counted as these
_MOST_ROWS = 512  # in one statement
_MOST_REMOVED = 4 * BLOCK  # in one transaction
_NEIGHBOURS = 256  # more verdicts than fit the few pages that SQLite balances at once
_BLANKS = ", ".join(  # of the same size, so that the row stays in its place
    f"{name} = CASE WHEN {name} NOT NULL THEN zeroblob(length(CAST({name} AS BLOB))) END"
    for name in Entry._fields
    if name not in ("time", "score")
)
_LOG_SHARE = 8  # of the size allowed, one part in so many is left to the write-ahead log
_LONGEST_LOG = 2**22


def add(database: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    with transaction(database):
        (latest,) = database.execute("SELECT ifnull(max(id), 0) FROM verdicts").fetchone()
        numbers = range(latest + 1, latest + 1 + len(entries))
        _insert(database, "verdicts", list(map(Entry.row, entries, numbers)))
        terms = [
            (number // BLOCK, term, number % BLOCK)
            for number, entry in zip(numbers, entries, strict=True)
            for term in entry.terms()
        ]
        _insert(database, "terms", terms)
        volumes = Counter([(int(e.time // QUARTER), e.verdict, e.action) for e in entries])
        _insert(
            database,
            "volumes",
            [(*key, count, numbers[0], numbers[-1]) for key, count in volumes.items()],
            "UPDATE SET count = count + excluded.count,"
            " first = min(first, excluded.first), last = max(last, excluded.last)",
        )
        scores = Counter([(int(e.time // 3600), _bin(e)) for e in entries if e.reason == "score"])
        rows = [(*key, count) for key, count in scores.items()]
        _insert(database, "scores", rows, "UPDATE SET count = count + excluded.count")


def expire(database: sqlite3.Connection, before: float) -> bool:
    """Removes some of what is older. Returns whether there was any.

    Deleting a row makes SQLite move its neighbours, which leaves copies in the gaps of pages. So a
    verdict is overwritten where it lies, and is deleted only when all its neighbours are blank.
    """
    with transaction(database):
        found = database.execute(
            "SELECT id FROM verdicts WHERE time < ?1 AND typeof(action) = 'text'"
            " AND id <= (SELECT max(last) FROM volumes WHERE quarter <= ?2) LIMIT ?3",
            (before, before // QUARTER, _MOST_REMOVED),
        ).fetchall()
        if removed := len(found):
            span = found[0][0], found[-1][0]
            database.execute(
                f"UPDATE verdicts SET {_BLANKS} WHERE id BETWEEN ? AND ? AND time < ?",
                (*span, before),
            )
            database.execute(
                "DELETE FROM verdicts WHERE typeof(action) = 'blob' AND id < ?",
                (span[1] - _NEIGHBOURS,),
            )
            database.execute(
                f"DELETE FROM terms WHERE block BETWEEN ? / {BLOCK} AND ? / {BLOCK} AND NOT EXISTS"
                f" (SELECT 1 FROM verdicts WHERE id = block * {BLOCK} + place"
                " AND typeof(action) = 'text')",
                span,
            )
        if removed < _MOST_REMOVED:
            database.execute("DELETE FROM volumes WHERE quarter < ?", (before // QUARTER,))
            database.execute("DELETE FROM scores WHERE hour < ?", (before // 3600,))
    return removed > 0


def shrink(database: sqlite3.Connection, most_bytes: int) -> bool:
    """Removes some of the oldest if the file is too large. Returns whether it did."""
    room = (most_bytes - most_bytes // _LOG_SHARE) // pragma(database, "page_size")
    if (pages := pragma(database, "page_count")) <= room:
        return False
    removed = 0
    if (used := pages - pragma(database, "freelist_count")) > room:
        with transaction(database):
            first, last = bounds(database)
            # A little more than is needed, or every write would have to make room.
            count = min(math.ceil((last - first) * (1.02 - room / used)), _MOST_REMOVED)
            removed = database.execute(
                "DELETE FROM verdicts WHERE id <= ?", (first + count,)
            ).rowcount
            _drop_old_terms(database)
            database.execute("DELETE FROM volumes WHERE last <= ?", (first + count,))
            database.execute(
                "DELETE FROM scores WHERE hour < (SELECT min(quarter) * ? / 3600 FROM volumes)",
                (QUARTER,),
            )
    database.executescript("PRAGMA incremental_vacuum")
    return removed > 0


def bound_log(database: sqlite3.Connection, most_bytes: int) -> None:
    size = min(most_bytes // _LOG_SHARE, _LONGEST_LOG)
    database.execute(f"PRAGMA wal_autocheckpoint = {size // pragma(database, 'page_size')}")
    database.execute(f"PRAGMA journal_size_limit = {size}")


def empty_log(database: sqlite3.Connection) -> bool:
    """What was removed stays in the write-ahead log until this succeeds."""
    return not pragma(database, "wal_checkpoint(TRUNCATE)")


def erase(database: sqlite3.Connection, address: str) -> int:
    """Removes the mail that they sent or alone received, and their name from the rest."""
    whom = mailbox_of(address)
    found = list(naming(database, whom))
    with transaction(database):
        for number, entry in found:
            place = number // BLOCK, number % BLOCK
            database.executemany(
                "DELETE FROM terms WHERE block = ?2 AND term = ?1 AND place = ?3",
                [(term, *place) for term in entry.terms()],
            )
            if not database.execute("DELETE FROM verdicts WHERE id = ?", (number,)).rowcount:
                continue
            if rest := _without(entry, whom):
                _insert(database, "verdicts", [rest.row(number)])
                _insert(database, "terms", [(place[0], term, place[1]) for term in rest.terms()])
    database.execute("VACUUM")  # SQLite may have left copies in the gaps of other pages
    return len(found)


def _without(entry: Entry, whom: str) -> Entry | None:
    others = tuple(to for to in entry.recipients if mailbox_of(to) != whom)
    if not others or whom in map(mailbox_of, (entry.sender, entry.author, entry.login)):
        return None
    # The subject, the clues and the rule may name them too.
    return entry._replace(recipients=others, subject=None, clues=None, rule="")


def _drop_old_terms(database: sqlite3.Connection) -> None:
    first = bounds(database)[0] or 2**62
    database.execute(
        "DELETE FROM terms WHERE block <= ?1 AND (block < ?1 OR place < ?2)", divmod(first, BLOCK)
    )


def _bin(entry: Entry) -> int:
    return math.floor(min(max(entry.score, LOWEST_SCORE), HIGHEST_SCORE))


def _insert(
    database: sqlite3.Connection,
    table: str,
    rows: Sequence[Sequence[object]],
    on_conflict: str = "NOTHING",
) -> None:
    """Many rows to a statement, since each one trades the interpreter with the worker's loop.

    Their numbers are powers of two, so that few statements are compiled.
    """
    done = 0
    while left := len(rows) - done:
        count = min(1 << left.bit_length() - 1, _MOST_ROWS)
        values = f",({','.join('?' * len(rows[0]))})" * count
        database.execute(
            f"INSERT INTO {table} VALUES {values[1:]} ON CONFLICT DO {on_conflict}",
            list(chain.from_iterable(rows[done : done + count])),
        )
        done += count
