"""A share of some messages, with its 95% interval."""

import math
from typing import NamedTuple

from ..training.matrix import Mask

_Z = 1.959964


class Rate(NamedTuple):
    messages: int
    total: int
    percent: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.2f}% to {self.high:.2f}%"
        return f"{self.percent:.2f}% ({self.messages:,} of {self.total:,}; {interval})"


def rate(hits: Mask) -> Rate:
    """Wilson's interval, which stays honest at zero hits."""
    count, total = int(hits.sum()), len(hits)
    if not total:
        return Rate(0, 0, 0.0, 0.0, 100.0)
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    low, high = max(0.0, centre - reach), min(1.0, centre + reach)
    return Rate(count, total, 100 * count / total, 100 * low, 100 * high)
