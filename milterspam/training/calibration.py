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
_LONGEST_TAIL = 1.5  # true odds give 1; misfiled spam makes it seem longer
_LEAST_EVIDENCE = 2 / 3
_PRICE_OF_CAUTION = 0.03  # the share of spam that may be given up for it
_SPAM_NEAR_THE_LINE = 0.048  # the share of spam within a unit of log-odds above a threshold


def error_area(spam: Floats, ham: Floats, spam_weights: Floats | None = None) -> float:
    """1-AUC: the chance that a ham scores above a spam."""
    ham = np.sort(ham)
    below = (ham.searchsorted(spam, "left") + ham.searchsorted(spam, "right")) / 2
    return float(1 - np.average(below, weights=spam_weights) / len(ham))


def line_by_odds(budget: float) -> float:
    """At log-odds t, ham is e^t times rarer than spam. So here it has thinned out to the budget."""
    return math.log(_SPAM_NEAR_THE_LINE / budget)


class HeldOut(NamedTuple):
    """Log-odds of one class, and each message's weight times the belief in its label."""

    log_odds: Floats
    weights: Floats

    def share_from(self, line: float) -> float:
        return float(self.weights @ (self.log_odds >= line) / self.weights.sum())

    def line_passed_by(self, amount: float) -> float:
        order = np.argsort(-self.log_odds)
        place = int(self.weights[order].cumsum().searchsorted(amount, "right"))
        return float(self.log_odds[order[place]]) if place < len(order) else -math.inf


class Calibration(NamedTuple):
    spam: HeldOut
    ham: HeldOut
    is_vouched: Mask  # of the ham
    bias: float  # the log-odds of a message that holds no evidence
    has_true_odds: bool  # naive Bayes' own odds are far too sure of themselves

    def scale(self, budget: float) -> Scale:
        """`budget` is the fraction of ham that may reach the threshold."""
        threshold, decay = self._line_by_tail(budget)
        if self.has_true_odds:
            threshold, decay = self._within_the_odds(threshold, budget), min(decay, _LONGEST_TAIL)
            # Unlike the ham is not yet spam. So a message's own clues must take it most of the way
            # to the odds' line, or at least well outweigh the bias.
            clues = min(_LEAST_EVIDENCE * line_by_odds(budget), self.bias / _LEAST_EVIDENCE)
            threshold = max(threshold, self.bias + max(clues, 0))
        reach = max(decay, 1.0) * math.log(_SURE_RARITY)
        # Never tag what is more likely good than not.
        return Scale(max(threshold, 0.0), (_SURE_SCORE - SPAM_SCORE) / reach)

    def _line_by_tail(self, budget: float) -> tuple[float, float]:
        """From an exponential tail, which is steadier than any one ham; and that tail's length."""
        log_odds, weights = self.ham
        total = float(weights.sum())
        size = max(_TAIL_MESSAGES, total * max(_TAIL_SHARE, _TAIL_BUDGETS * budget))
        size = min(size, total / 2)
        start = self.ham.line_passed_by(size)
        decay = float(weights @ np.maximum(log_odds - start, 0)) / size
        # The tail's length is itself in doubt, which counts for more the further it is read.
        return start + decay * size * math.expm1(math.log(size / total / budget) / size), decay

    def _within_the_odds(self, by_tail: float, budget: float) -> float:
        """The tail alone would put the line too low or too high, so it is drawn to the odds'."""
        allowed, by_odds = budget * float(self.ham.weights.sum()), line_by_odds(budget)
        if by_tail < by_odds:
            # The tail shows nothing of the kinds of good mail that have yet to come.
            caught = self.spam.share_from(max(by_tail, 0)) - _PRICE_OF_CAUTION
            affordable = self.spam.line_passed_by(caught * float(self.spam.weights.sum()))
            return min(max(by_tail, affordable), by_odds)
        # Missed spam left in inboxes lengthens the tail, which would raise the line, and so leave
        # more there. Ham that a user vouched for is not under that suspicion, and with too little
        # ham to show the budget the odds are themselves in doubt.
        vouched = self.ham._replace(weights=self.ham.weights * self.is_vouched)
        highest = max(by_odds - 2 * math.log(min(1.0, allowed)), vouched.line_passed_by(allowed))
        return min(by_tail, highest)
