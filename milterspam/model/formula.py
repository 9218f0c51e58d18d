"""From sums over a message's zones to log-odds. Scoring and training both compute them here.

    log-odds of a view = bias + term(header) + term(the view's text) - the view's handicap
    term = (sum of weights) / (1 + sum of spreads + unknown tokens / 2) ** 0.65

The header and the text are each scaled by their own length, so that neither drowns the other.
Tokens that the model does not know add to that length: mail of a kind that the site never had is
judged with less confidence. They count at most as often as the known ones, or gibberish would
wash out any pitch. Plain naive Bayes is the case of zero spreads and no unknown tokens.

A message takes the log-odds of its worst view. So text added below a pitch cannot excuse it, and
hidden text, which is in one view only, can condemn a message but never excuse it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..reading.bag import FIRST_LINES, FIRST_SCREEN, HEADER, HIDDEN, REST, ZONES

Floats = NDArray[np.float32]

_LENGTH_POWER = -0.65
_HANDICAP = 1.0  # of a view that leaves out some of what is shown


class View(NamedTuple):
    name: str
    zones: Sequence[int]
    handicap: float


WHOLE = View("the whole text", (FIRST_LINES, FIRST_SCREEN, REST), 0.0)
WITH_HIDDEN = View("its first lines and its hidden text", (FIRST_LINES, HIDDEN), _HANDICAP)
_OPENINGS = (
    View("its first lines", (FIRST_LINES,), _HANDICAP),
    View("its first screen", (FIRST_LINES, FIRST_SCREEN), _HANDICAP),
)


class Outcome(NamedTuple):
    scales: list[float]  # by term
    log_odds: list[float]  # by view, before the bias
    known_in_header: float


class Formula:
    """An array's last axis runs over zones, over terms (the header, then each view) or views."""

    def __init__(self, views: Sequence[View], unknown_spread: float) -> None:
        self.views, self._unknown_spread = views, unknown_spread
        self._handicaps = np.array([view.handicap for view in views], np.float32)
        self._terms = np.zeros((ZONES, 1 + len(views)), np.float32)
        for term, zones in enumerate([(HEADER,), *(view.zones for view in views)]):
            self._terms[list(zones), term] = 1
        self._wide_terms = self._terms.astype(np.float64)  # so the order of tokens changes no sum

    def scales(self, spreads: Floats, known: Floats, unknown: Floats) -> Floats:
        """The factor of each term, from each zone's sum of spreads and counts of tokens."""
        strange = np.minimum(known @ self._terms, unknown @ self._terms)
        scales: Floats = (
            1 + spreads @ self._terms + self._unknown_spread * strange
        ) ** _LENGTH_POWER
        return scales

    def log_odds(self, weights: Floats, scales: Floats) -> Floats:
        """Of each view, before the bias, from each zone's sum of weights."""
        terms = weights @ self._terms * scales
        log_odds: Floats = terms[..., 1:] + terms[..., :1] - self._handicaps
        return log_odds

    def of_message(self, zones: NDArray[np.uint32], tokens: NDArray[np.float64]) -> Outcome:
        """`scales` and `log_odds` for one message: on so few terms, numbers are faster than arrays.

        A token's row holds its weight, its spread, whether it is known, and whether it is not.
        """
        sums = tokens.T.dot(self._wide_terms.take(zones, 0)).tolist()
        scales, terms = [], []
        for weight, spread, known, unknown in zip(*sums, strict=True):
            scale = (1 + spread + self._unknown_spread * min(known, unknown)) ** _LENGTH_POWER
            scales.append(scale)
            terms.append(weight * scale)
        log_odds = [terms[0] + terms[n] - view.handicap for n, view in enumerate(self.views, 1)]
        return Outcome(scales, log_odds, known_in_header=sums[2][0])

    def slopes(self, by_view: Floats, scales: Floats) -> Floats:
        """How a weighted sum of the views' log-odds moves with each zone's sum of weights."""
        by_term = np.concatenate([by_view.sum(-1, keepdims=True), by_view], -1)
        slopes: Floats = by_term * scales @ self._terms.T
        return slopes


WORST_VIEW = Formula((WHOLE, *_OPENINGS, WITH_HIDDEN), unknown_spread=0.5)
# For the paper's filter, and for a model whose threshold was set on whole texts alone.
WHOLE_TEXT = Formula((WHOLE,), unknown_spread=0.0)
