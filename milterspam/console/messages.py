"""The search of the history, and the page of one verdict."""

import re
import sqlite3
import time
from itertools import islice

from flask import abort, render_template, request

from ..history.entry import Entry, is_marked
from ..history.file import NoHistoryError, opened
from ..history.search import Query, Who, bounds, find
from .remedies import remedies
from .site import Site

_PAGE = 50
_SCANNED = 300_000  # verdicts for one page, where the index is of no use
_VERDICTS = {
    "": "Any verdict",
    "spam": "All spam",
    "tagged": "Tagged",
    "held": "Held",
    "rejected": "Rejected",
    "passed": "Passed",
}
_PERIODS = {"": "Any time", "1": "Last hour", "24": "Last 24 hours", "168": "Last 7 days"}

Found = list[tuple[int, Entry]]


def search(site: Site) -> str:
    config, given = site.load_config(), request.args
    text, verdict, hours = (
        given.get("q", "").strip()[:500],
        given.get("verdict", ""),
        given.get("hours"),
    )
    query = Query(
        verdict=verdict if verdict in _VERDICTS else "",
        since=time.time() - 3600 * int(hours) if hours and hours in _PERIODS else 0.0,
    )
    try:
        with opened(config.history_file) as database:
            first, last = bounds(database)
            before = max(min(given.get("before", last + 1, int), last + 1), 0)
            found, reached = _matches(database, text, query, before)
    except NoHistoryError:
        found, first, reached = [], 0, 0
    older = found[_PAGE - 1][0] if len(found) > _PAGE else reached if reached > first else 0
    return render_template(
        "messages.html",
        found=found[:_PAGE],
        older=older,
        is_empty=not first,
        settings=config,
        choices={"verdict": _VERDICTS, "hours": _PERIODS},
    )


def _matches(
    database: sqlite3.Connection, text: str, query: Query, before: int
) -> tuple[Found, int]:
    """And the number back to which it looked. The text is an id, or else whom, or else words."""
    is_name = bool(Who(text).terms) and not re.search(r"\s", text)
    for exact in [query._replace(id=text)] * bool(text) + [query._replace(party=text)] * is_name:
        if found := list(islice(find(database, exact, within=range(before)), _PAGE + 1)):
            return found, 0
    within = range(max(before - _SCANNED, 0), before)
    found = list(islice(find(database, query._replace(words=text), within=within), _PAGE + 1))
    return found, within.start


def one(site: Site, number: int) -> str:
    try:
        with opened(site.load_config().history_file) as database:
            ((_, entry),) = find(database, Query(), within=range(number, number + 1))
    except (NoHistoryError, ValueError):
        abort(404)
    return render_template(
        "message.html",
        entry=entry,
        is_marked=is_marked(entry.verdict, entry.action),
        remedies=remedies(entry, site.command),
    )
