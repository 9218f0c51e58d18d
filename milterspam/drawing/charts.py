"""Charts as inline SVG. They take their colours from the style sheet, by each series' `tone`.

Places are percentages, so a chart fills any width while its lettering keeps its size. All text is
escaped here.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from ..config import SPAM_SCORE

_MOST_TICKS = 5
_SCORE_MARGIN = 5


class Series(NamedTuple):
    name: str
    tone: str  # ham, spam, held, rejected or plain
    values: Sequence[float]


class Curve(NamedTuple):
    name: str
    tone: str
    points: Sequence[tuple[float, float]]
    has_dots: bool = False


class Axis(NamedTuple):
    """From the first tick to the last, evenly in `warp` of the values."""

    ticks: Sequence[float]
    warp: Callable[[float], float] = float
    unit: str = ""

    @classmethod
    def up_to(cls, most: float, unit: str = "", finest: float = 1) -> "Axis":
        rough = max(most / _MOST_TICKS, finest)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        return cls([step * n for n in range(max(math.ceil(most / step), 1) + 1)], unit=unit)

    @classmethod
    def by_tens(cls, most: float, least: float = 1, unit: str = "") -> "Axis":
        """Logarithmic above `least`, and with room for zero below it."""
        powers = max(math.ceil(math.log10(max(most / least, 1))), 1)
        ticks = [0, *(least * 10**n for n in range(powers + 1))]
        return cls(ticks, lambda v: math.log10(v / least) + 1 if v > least else v / least, unit)

    def percent(self, value: float) -> float:
        low, high = self.warp(self.ticks[0]), self.warp(self.ticks[-1])
        return round(100 * (self.warp(value) - low) / (high - low), 2)

    def label(self, value: float) -> str:
        for size, letter in (10**6, "M"), (1000, "k"):
            if value >= size:
                return f"{value / size:g}{letter}{self.unit}"
        return f"{value:g}{self.unit}"


def columns(
    title: str, names: Sequence[str], series: Sequence[Series], labels: Mapping[int, str]
) -> str:
    """Stacked. `names` show on pointing at a column, and `labels` under those they number."""
    up = Axis.up_to(max(map(sum, zip(*(each.values for each in series), strict=True)), default=0))
    below = {100 * (place + 0.5) / len(names): text for place, text in labels.items()}
    return _figure(title, series, up, below, _columns(names, series, up, are_stacked=True))


def score_columns(title: str, lowest: int, series: Sequence[Series], by_tens: bool = False) -> str:
    """Each series counts messages by whole scores, from `lowest` on. `by_tens` shows up the few."""
    filled = [lowest + n for each in series for n, count in enumerate(each.values) if count]
    first = min(*filled, int(SPAM_SCORE) - _SCORE_MARGIN, 0) - 1
    scores = range(first, max(*filled, int(SPAM_SCORE) + _SCORE_MARGIN, 0) + 2)
    series = [
        each._replace(values=[dict(enumerate(each.values, lowest)).get(n, 0) for n in scores])
        for each in series
    ]
    across = Axis([scores.start, scores.stop])
    most = max(max(each.values) for each in series)
    up = Axis.by_tens(most) if by_tens else Axis.up_to(most)
    step = 5 * math.ceil(len(scores) / 50)
    below = {across.percent(n): str(n).replace("-", "−") for n in scores[1:] if n % step == 0}
    line = across.percent(SPAM_SCORE)
    marks = (
        f'<line class="threshold" x1="{line}%" x2="{line}%" y1="-4%" y2="100%"/>'
        f'<text class="note" x="{line}%" y="-4%" dy="-4" text-anchor="middle">'
        f"spam from {SPAM_SCORE}</text>"
    )
    names = [f"Score {n} to {n + 1}" for n in scores]
    return _figure(title, series, up, below, _columns(names, series, up, are_stacked=False) + marks)


def curves(title: str, across: Axis, up: Axis, lines: Sequence[Curve]) -> str:
    marks = []
    for line in lines:
        places = [(across.percent(x), round(100 - up.percent(y), 2)) for x, y in line.points]
        points = " ".join(f"{x},{y}" for x, y in places)
        marks.append(
            '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
            f'<polyline class="{line.tone}" points="{points}"/></svg>'
        )
        if line.has_dots:
            marks += (f'<circle class="{line.tone}" cx="{x}%" cy="{y}%" r="4"/>' for x, y in places)
    below = {across.percent(tick): across.label(tick) for tick in across.ticks}
    return _figure(title, lines, up, below, "".join(marks))


def _columns(names: Sequence[str], series: Sequence[Series], up: Axis, are_stacked: bool) -> str:
    groups, width = [], 100 / len(names)
    for place, name in enumerate(names):
        parts = [(each, each.values[place]) for each in series if each.values[place]]
        if not are_stacked:
            parts.sort(key=lambda part: -part[1])  # the shorter stands in front
        bars, foot = [], 0.0
        for each, value in parts:
            top = up.percent(foot + value)
            bars.append(
                f'<rect class="{each.tone}" x="{(place + 0.14) * width:.2f}%" y="{100 - top:.2f}%" '
                f'width="{0.72 * width:.2f}%" height="{top - up.percent(foot):.2f}%" rx="1"/>'
            )
            foot += value * are_stacked
        told = ", ".join(f"{value:,.0f} {each.name.lower()}" for each, value in parts) or "none"
        groups.append(
            f'<g><rect class="lane" x="{place * width:.2f}%" width="{width:.2f}%" height="100%"/>'
            f'{"".join(bars)}<text class="readout" y="-14">{escape(f"{name}: {told}")}</text></g>'
        )
    return "".join(groups)


def _figure(
    title: str, keys: Iterable[Series | Curve], up: Axis, below: Mapping[float, str], marks: str
) -> str:
    frame = []
    for tick in up.ticks:
        y = f"{100 - up.percent(tick):.2f}%"
        frame.append(
            f'<line class="{"rule" if tick else "base"}" x2="100%" y1="{y}" y2="{y}"/>'
            f'<text x="-8" y="{y}" dy="4" text-anchor="end">{escape(up.label(tick))}</text>'
        )
    frame += (
        f'<text x="{x:.2f}%" y="100%" dy="18" text-anchor="middle">{escape(text)}</text>'
        for x, text in below.items()
    )
    legend = "".join(f'<li class="{key.tone}">{escape(key.name)}</li>' for key in keys)
    return (
        f'<figure class="chart"><svg role="img" aria-label="{escape(title)}">'
        f'{"".join(frame)}{marks}</svg><ul class="legend">{legend}</ul></figure>'
    )
