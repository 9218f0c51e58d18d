"""The first page: is it healthy, how much mail and spam, and how often was it wrong?"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from flask import render_template
from markupsafe import Markup

from ..config import SPAM_SCORE, Config
from ..drawing.charts import Series, columns, score_columns
from ..history.file import HistoryError, NoHistoryError, opened
from ..history.search import Query, bounds, find
from ..history.summary import Counts, error_rates, scores, summary
from ..operations.corrected import corrections_on_record
from .site import Site

_HOURS, _MOST_DAYS, _LATEST = 48, 30, 5
_LATEST_AMONG = 100_000


def page(site: Site) -> str:
    config = site.load_config()
    try:
        with opened(config.history_file) as database:
            figures = _figures(config, database)
    except NoHistoryError:
        figures = {}
    except HistoryError as error:
        figures = {"trouble": str(error)}
    return render_template("overview.html", health=site.health(0), settings=config, **figures)


def health(site: Site) -> str:
    return render_template("health.html", health=site.health(None))


def _figures(config: Config, database: sqlite3.Connection) -> dict[str, Any]:
    this_hour = datetime.now().replace(minute=0, second=0, microsecond=0)
    today, count = this_hour.replace(hour=0), min(config.history_days, _MOST_DAYS)
    days = [today - timedelta(days=back) for back in reversed(range(count))]
    hours = [this_hour - timedelta(hours=back) for back in reversed(range(_HOURS))]
    corrections, since = corrections_on_record(config), days[0].timestamp()
    daily = summary(database, Query(since=since), corrections)
    hourly = summary(database, Query(since=hours[0].timestamp()), corrections, by_hour=True)
    if not (total := sum(daily.values(), Counter[str]()))["messages"]:
        return {}
    by_day = [daily.get(day, Counter()) for day in days]
    day_names = [f"{day:%a} {day.day} {day:%b}" for day in days]
    day_labels = {
        n: f"{days[n].day} {days[n]:%b}" for n in range(count - 1, -1, -(count // 4 or 1))
    }
    hour_labels = {
        place: f"{hour:%H:%M}" if hour.hour else f"{hour:%a}"
        for place, hour in enumerate(hours)
        if hour.hour % 12 == 0
    }
    mistakes = [
        Series("Reported as spam", "spam", [each["reported_spam"] for each in by_day]),
        Series("Rescued as good", "ham", [each["rescued_ham"] for each in by_day]),
    ]
    by_hour = _fates([hourly.get(hour, Counter()) for hour in hours])
    charts = {
        "hours": columns("Mail by hour", [f"{h:%a %H:%M}" for h in hours], by_hour, hour_labels),
        "days": columns("Mail by day", day_names, _fates(by_day), day_labels),
        "scores": _scores(scores(database, since)),
        "corrections": columns("Corrections by day", day_names, mistakes, day_labels),
    }
    last = bounds(database)[1]
    latest = find(database, Query(verdict="spam"), within=range(last - _LATEST_AMONG, last + 1))
    return {
        "day_count": count,
        "total": total,
        "today": by_day[-1],
        "rates": error_rates(by_day),
        "charts": {name: Markup(chart) for name, chart in charts.items()},
        "table": list(zip(day_names, by_day, strict=True))[::-1],
        "latest": list(islice(latest, _LATEST)),
    }


def _fates(periods: Sequence[Counts]) -> list[Series]:
    def passed(counts: Counts) -> int:
        return counts["messages"] - sum(counts[name] for name in ("tagged", "held", "rejected"))

    spam = [
        Series("Tagged", "spam", [each["tagged"] for each in periods]),
        Series("Held", "held", [each["held"] for each in periods]),
        Series("Rejected", "rejected", [each["rejected"] for each in periods]),
    ]
    if any(each["observed"] for each in periods):  # an observer does nothing with its spam
        return [
            Series("Not spam", "ham", [each["messages"] - each["spam"] for each in periods]),
            Series("Spam", "spam", [each["spam"] for each in periods]),
        ]
    return [
        Series("Passed", "ham", list(map(passed, periods))),
        *(s for s in spam if any(s.values)),
    ]


def _scores(counts: dict[int, int]) -> str:
    span = range(min(counts, default=0), max(counts, default=0) + 1)
    ham = Series("Not spam", "ham", [counts.get(n, 0) * (n < SPAM_SCORE) for n in span])
    spam = Series("Spam", "spam", [counts.get(n, 0) * (n >= SPAM_SCORE) for n in span])
    return score_columns("Scores against the threshold", span.start, [ham, spam])
