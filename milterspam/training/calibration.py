"""Set the threshold and the scale from log-odds that were found out of fold."""

import math
from typing import NamedTuple

import numpy as np

from ..config import SPAM_SCORE
from ..model import Floats, Scale
from .matrix import Mask

_SURE_SCORE = 10.0  # rules written for SpamAssassin often delete here
_SURE_RARITY = 100  # ham should reach it this many times more rarely than the threshold
_TAIL_MESSAGES = 10
_TAIL_SHARE = 0.02
_TAIL_BUDGETS = 5  # the tail holds at least so many times the ham that may be tagged
_SPAM_NEAR_THE_LINE = 0.04  # the share of spam within a unit of log-odds above a threshold
_PRIOR_BUDGETS = 0.5


def error_area(spam: Floats, ham: Floats) -> float:
    """1-AUC: the chance that a ham scores above a spam."""
    ham = np.sort(ham)
    below = (ham.searchsorted(spam, "left") + ham.searchsorted(spam, "right")) / 2
    return float(1 - below.mean() / len(ham))


def line_by_odds(budget: float) -> float:
    """At log-odds t, ham is e^t times rarer than spam. So here it has thinned out to the budget."""
    return math.log(_SPAM_NEAR_THE_LINE / budget)


class HeldOutHam(NamedTuple):
    log_odds: Floats
    weights: Floats  # each one's weight, times the belief in its label
    is_vouched: Mask
    has_true_odds: bool  # naive Bayes' own odds are far too sure of themselves

    def scale(self, budget: float) -> Scale:
        """`budget` is the fraction of ham that may reach the threshold."""
        threshold, decay = self._line_by_tail(budget)
        if self.has_true_odds:
            threshold = self._within_the_odds(threshold, budget)
        reach = max(decay, 1.0) * math.log(_SURE_RARITY)
        # Never tag what is more likely good than not.
        return Scale(max(threshold, 0.0), (_SURE_SCORE - SPAM_SCORE) / reach)

    def _line_by_tail(self, budget: float) -> tuple[float, float]:
        """From an exponential tail, which is steadier than any one ham; and that tail's length."""
        total = float(self.weights.sum())
        size = max(_TAIL_MESSAGES, total * max(_TAIL_SHARE, _TAIL_BUDGETS * budget))
        size = min(size, total / 2)
        start = _passed_by(size, self.log_odds, self.weights)
        decay = float(self.weights @ np.maximum(self.log_odds - start, 0)) / size
        # The tail's length is itself in doubt, which counts for more the further it is read.
        return start + decay * size * math.expm1(math.log(size / total / budget) / size), decay

    def _within_the_odds(self, by_tail: float, budget: float) -> float:
        """The odds and the tail each bound the other.

        Missed spam left in inboxes lengthens the tail, which would raise the threshold, and so
        leave more of it there. Only ham that a user vouched for can take the line past the odds.
        A short tail is believed as far as there is ham enough to show the budget.
        """
        allowed = budget * float(self.weights.sum())
        by_odds = line_by_odds(budget) + max(0.0, -math.log(allowed))
        if by_tail < by_odds:
            return by_odds + (by_tail - by_odds) * allowed / (allowed + _PRIOR_BUDGETS)
        vouched = _passed_by(allowed, self.log_odds, self.weights * self.is_vouched)
        return min(by_tail, max(by_odds, vouched))


def _passed_by(amount: float, log_odds: Floats, weights: Floats) -> float:
    """The log-odds above which lies this `amount` of the weights."""
    order = np.argsort(-log_odds)
    place = int(weights[order].cumsum().searchsorted(amount, "right"))
    return float(log_odds[order[min(place, len(order) - 1)]])
