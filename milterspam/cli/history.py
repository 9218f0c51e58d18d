"""`history`: find past verdicts, sum them up, or erase a recipient."""

import json
import re
import sqlite3
import time
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from datetime import datetime
from itertools import islice

from ..config import Config
from ..errors import UserError
from ..history import writing
from ..history.entry import Entry, mailbox_of
from ..history.file import opened
from ..history.search import VERDICTS_AND_ACTIONS, Query, find, naming
from ..history.summary import COLUMNS, error_rates, summary
from ..operations.corrected import corrections_on_record
from .common import say, settings, warn

_SHOWN = 50
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_HEADINGS = {
    "messages": "mail",
    "tagged": "tagged",
    "held": "held",
    "rejected": "rejected",
    "reported_spam": "reported as spam",
    "rescued_ham": "rescued as good",
}


def run(options: Namespace) -> None:
    config, query = settings(options), _query(options)
    if options.erase is not None:
        if query != Query() or options.summary:
            raise UserError("--erase takes all of a recipient's mail; give it no other filter")
        _erase(config, options)
        return
    with opened(config.history_file) as database:
        if options.summary:
            _summarise(config, database, query, options.json)
        elif options.json:
            for _, entry in find(database, query, newest_first=False):
                print(json.dumps(entry.as_json()))
        else:
            _list(database, query, options.all)


def _query(options: Namespace) -> Query:
    for flag in "id", "sender", "recipient":
        if (text := getattr(options, flag)) is not None and not text.strip("<> "):
            raise UserError(f"--{flag} is empty")
    if (verdict := (options.verdict or "").lower()) not in ("", *VERDICTS_AND_ACTIONS):
        raise UserError(f"--verdict must be one of {', '.join(VERDICTS_AND_ACTIONS)}")
    given = options.id or "", options.sender or "", options.recipient or ""
    return Query(*given, verdict=verdict, since=_since(options.since) if options.since else 0.0)


def _since(text: str) -> float:
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
        return max(time.time() - float(found[1]) * _SECONDS[found[2]], 0.0)
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text.strip()).timestamp()
    raise UserError(f"--since {text!r} must be like 30m, 12h, 7d or 2w, or a date like 2027-01-31")


def _list(database: sqlite3.Connection, query: Query, wants_all: bool) -> None:
    if wants_all:
        entries = (entry for _, entry in find(database, query, newest_first=False))
    else:
        latest = [entry for _, entry in islice(find(database, query), _SHOWN + 1)]
        entries = (entry for entry in reversed(latest[:_SHOWN]))
    entry = None
    for entry in entries:
        say(_line(entry))
    if not entry:
        warn("no verdict in the history matches")
    elif not wants_all and len(latest) > _SHOWN:
        say(f"These are the latest {_SHOWN}; --all lists every match.")


def _line(entry: Entry) -> str:
    others = f" +{len(entry.recipients) - 1}" * (len(entry.recipients) > 1)
    return (
        f"{datetime.fromtimestamp(entry.time):%F %T}  {entry.queue_id or '-':<11} "
        f"{entry.verdict:<6}{entry.score:6.1f}  {entry.action:<8}  "
        f"{entry.sender or '<>'} -> {''.join(entry.recipients[:1]) or '-'}{others}"
        f"{f'  {entry.subject}' if entry.subject else ''}"
    )


def _summarise(config: Config, database: sqlite3.Connection, query: Query, as_json: bool) -> None:
    is_whole = query == Query(since=query.since)  # corrections are not on record by user
    corrections = corrections_on_record(config) if is_whole else []
    days = summary(database, query, corrections)
    if as_json:
        for day, counts in days.items():
            names = COLUMNS if is_whole else COLUMNS[:-2]
            print(json.dumps({"day": f"{day:%F}"} | {name: counts[name] for name in names}))
        return
    if not days:
        warn("no verdict in the history matches")
        return
    headings = dict(list(_HEADINGS.items())[: None if is_whole else -2])
    total = sum(days.values(), Counter[str]())
    if total["observed"]:
        headings = {"messages": "mail", "spam": "spam"} | headings

    def row(first: str, cells: dict[str, str]) -> str:
        return f"{first:<10}" + "".join(
            cells[name].rjust(max(len(heading), 9) + 2) for name, heading in headings.items()
        )

    say(row("day", headings))
    for label, counts in [*((f"{day:%F}", each) for day, each in days.items()), ("in all", total)]:
        say(row(label, {name: f"{counts[name]:,}" for name in headings}))
    if is_whole and (rates := error_rates(days.values())):
        missed, lost = rates
        say("", f"By the corrections, {missed:.1%} of spam was missed and {lost:.2%} of ham lost.")


def _erase(config: Config, options: Namespace) -> None:
    address = options.erase.strip().strip("<>")
    if not re.fullmatch(r"[^@+][^@]*(@[^@]+)?", address):
        raise UserError("--erase takes one whole address, such as user@example.org")
    with opened(config.history_file, to_erase=True) as database:
        count = writing.erase(database, address)
        if not writing.empty_log(database):
            raise UserError("another program has the history open, so traces remain; run it again")
        user = mailbox_of(address).partition("@")[0]  # as a login or spamc's -u may name them
        is_left = any(naming(database, user))
    if options.json:
        print(json.dumps({"erased": count}))
    elif not options.quiet:
        say(f"Erased {address} from {count:,} verdict{'s' * (count != 1)}.")
    if is_left:
        warn(f"{user} is also on record with no domain; if that is the same user, erase {user} too")
