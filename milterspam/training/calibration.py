"""Set the threshold and the scale from log-odds that were found out of fold."""

import math

import numpy as np

from ..config import SPAM_SCORE
from ..model import Floats, Scale

_SURE_SCORE = 10.0  # rules written for SpamAssassin often delete here
_SURE_RARITY = 100  # ham should reach it this many times more rarely than the threshold
_TAIL_MESSAGES = 10
_TAIL_BUDGETS = 5  # the tail holds so many times the ham that may be tagged
_DEEPEST_TRUST = 0.15  # with misfiled mail about, at least this share of spam is let through
_STEEPEST_MISFILING = 3  # above that share lies 1.7 times the misfiled mail above the median


def error_area(spam: Floats, ham: Floats) -> float:
    """1-AUC: the chance that a ham scores above a spam."""
    ham = np.sort(ham)
    below = (ham.searchsorted(spam, "left") + ham.searchsorted(spam, "right")) / 2
    return float(1 - below.mean() / len(ham))


def calibrate(spam: Floats, ham: Floats, budget: float) -> Scale:
    """`budget` is the fraction of ham that may reach the threshold."""
    threshold = _threshold(ham, budget)
    if (ceiling := _misfiled_above(spam, ham, budget)) < threshold:
        ham = ham[ham < ceiling]
        threshold = max(ceiling, _threshold(ham, budget))
    threshold = max(threshold, 0.0)  # never tag what is more likely good than not
    reach = max(_tail(ham, max(_TAIL_MESSAGES, len(ham) // 50))[1], 1.0) * math.log(_SURE_RARITY)
    return Scale(threshold, (_SURE_SCORE - SPAM_SCORE) / reach)


def _threshold(ham: Floats, budget: float) -> float:
    """Read from a tail fitted to the highest ham, which is steadier than any one of them."""
    size = max(_TAIL_MESSAGES, int(len(ham) * budget * _TAIL_BUDGETS))
    start, decay, share = _tail(ham, size)
    threshold = start + decay * math.log(share / budget)
    if (beyond := -math.log(len(ham) * budget)) <= 0:
        return threshold
    # Too little ham to see the budget. The tail's length is itself in doubt, which counts for
    # more the further past the highest ham it is read; and none of the ham may be over the line.
    size = round(share * len(ham))
    doubt = decay * (size * math.expm1(beyond / size) - beyond)
    return max(threshold + doubt, float(ham.max()) + 1e-3)


def _tail(ham: Floats, size: int) -> tuple[float, float, float]:
    """An exponential tail of `size` ham: where it starts, its mean length, and its share."""
    ranked = np.sort(ham)[::-1]
    size = min(size, len(ham) // 2)
    return float(ranked[size]), float(ranked[:size].mean() - ranked[size]), size / len(ham)


def _misfiled_above(spam: Floats, ham: Floats, budget: float) -> float:
    """The log-odds above which the "ham" is all spam that was filed wrongly; else infinity.

    Misfiled spam scores as other spam does, so half of it lies above the median spam, where
    real ham hardly ever gets. That gives its amount, and so how much of it to expect lower down.
    """
    median = float(np.median(spam))
    upper_half = int((ham >= median).sum())
    if upper_half <= 2 * budget * len(ham) or upper_half < 2 or upper_half > 0.05 * len(ham):
        return math.inf
    if (ham >= np.quantile(spam, _DEEPEST_TRUST)).sum() > _STEEPEST_MISFILING * upper_half:
        return math.inf  # it thins out as a tail of real ham does
    for share in _DEEPEST_TRUST, 0.25, 0.35:
        level = float(np.quantile(spam, share))
        expected = upper_half * (0.5 - share) / 0.5
        if (ham >= level).sum() - upper_half <= expected + 2 * math.sqrt(expected):
            return level
    return median
