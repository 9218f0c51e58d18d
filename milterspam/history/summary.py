"""How much mail there was, by hour or by day, in local time."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import dropwhile

from .corrections import Correction
from .file import QUARTER
from .search import Query, find

Counts = Counter[str]  # "messages", each verdict and action, "reported_spam" and "rescued_ham"
COLUMNS = (
    *("messages", "spam", "ham", "unsure", "tagged", "held", "rejected"),
    *("reported_spam", "rescued_ham"),
)


def summary(
    database: sqlite3.Connection | None,
    query: Query,
    corrections: Iterable[Correction],
    by_hour: bool = False,
) -> dict[datetime, Counts]:
    """By the start of each period in which anything happened, oldest first."""
    periods: dict[datetime, Counts] = defaultdict(Counter)

    def counts_at(time: float) -> Counts:
        hour = datetime.fromtimestamp(time).replace(minute=0, second=0, microsecond=0)
        return periods[hour if by_hour else hour.replace(hour=0)]

    for quarter, verdict, action, count in _volumes(database, query) if database else ():
        counts = counts_at(quarter * QUARTER)
        for name in "messages", verdict, action:
            counts[name] += count
    for time, is_spam in corrections:
        if time >= query.since:
            counts_at(time)["reported_spam" if is_spam else "rescued_ham"] += 1
    return dict(sorted(periods.items()))


def error_rates(days: Iterable[Counts]) -> tuple[float, float] | None:
    """The shares of spam missed and of ham lost, if the corrections can be of this mail."""
    counts = sum(dropwhile(lambda day: not day["messages"], days), Counter[str]())
    missed, lost = counts["reported_spam"], counts["rescued_ham"]
    caught, passed = counts["spam"] - lost, counts["messages"] - counts["spam"] - missed
    return (missed / (caught + missed), lost / (passed + lost)) if min(caught, passed) > 0 else None


def scores(database: sqlite3.Connection, since: float) -> dict[int, int]:
    """How many messages had each score, rounded down."""
    statement = "SELECT score, sum(count) FROM scores WHERE hour >= ? GROUP BY score"
    return dict(database.execute(statement, (since // 3600,)))


def _volumes(database: sqlite3.Connection, query: Query) -> list[tuple[int, str, str, int]]:
    if query == Query(verdict=query.verdict, since=query.since):
        return database.execute(
            "SELECT quarter, verdict, action, count FROM volumes"
            " WHERE quarter >= ? AND ? IN ('', verdict, action)",
            (query.since // QUARTER, query.verdict),
        ).fetchall()
    found = Counter((int(e.time // QUARTER), e.verdict, e.action) for _, e in find(database, query))
    return [(*key, count) for key, count in found.items()]
