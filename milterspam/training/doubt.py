"""One account of wrong labels, for both the fit and the threshold.

Each pile of mail (one mailbox's spam, or its ham) holds some share of the other class. With odds
from a fit that has not seen the message, Bayes' rule gives

    belief in its label = 1 / (1 + share / (1 - share) * odds against the label)

and the shares are the mean doubt of each pile, so the two are found together (by EM). Nothing
switches on at any amount. Mail that its user vouched for takes two slips to be wrong, so its share
is squared. Scores cannot show everything, though. Spam that a filter has missed and its user has
left lying looks just like hard ham, so the fit assumes some wherever anyone can put mail.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mailboxes.samples import Evidence
from ..model import Floats
from .corpus import Corpus
from .matrix import Mask

Doubles = NDArray[np.float64]

_ASSUMED_SHARE = 1 / 3  # so ham that nobody vouched for is half believed at odds of 2 to 1
_FALSE_REPORTS = 1e-5
_LONE_INSISTENCE = 0.1  # enough to get mail like it tagged
_FIRST_SHARE = 0.02
_PRIOR_MESSAGES = 20  # each pile's share is drawn to its class's by so many messages
_ROUNDS = 12
_FEWEST_VOTERS = 3  # mailboxes, for one to be outvoted


class Beliefs(NamedTuple):
    counted: Floats  # in each label, from the wrong labels that the scores show
    assumed: Floats  # the same, allowing also for those that they cannot show
    insistence: Floats  # how far it is fitted as a correction, which outweighs other mail
    trust: Floats  # in each message's pile: none when half of it is wrong


def believe(corpus: Corpus, weights: Floats, log_odds: Floats) -> Beliefs:
    is_spam, classes = corpus.is_spam, corpus.is_spam.astype(np.intp)
    piles, slips = 2 * corpus.owners + classes, 1 + (corpus.is_vouched & ~corpus.is_correction)

    def in_pile(values: Doubles | Floats) -> Doubles:
        """Corrections are judged with their whole pile, but do not discredit the rest of it."""
        whole, rest = np.bincount(piles, values), np.bincount(piles, values * ~corpus.is_correction)
        totals: Doubles = np.where(corpus.is_correction, whole[piles], rest[piles])
        return totals

    pile_totals = in_pile(weights) + _PRIOR_MESSAGES
    odds = _TrueOdds(log_odds, is_spam, weights)
    shares = np.full(len(corpus), _FIRST_SHARE)
    for _ in range(_ROUNDS):
        beliefs = _belief(odds.for_labels(), shares**slips)
        doubts, trust = weights * (1 - beliefs), np.maximum(0, 1 - 2 * shares)
        of_class = (np.bincount(classes, doubts * trust) + _FIRST_SHARE) / (
            np.bincount(classes, weights * trust) + _PRIOR_MESSAGES
        )
        shares = (in_pile(doubts) + _PRIOR_MESSAGES * of_class[classes]) / pile_totals
        odds.improve(beliefs)
    is_one_of_many = corpus.is_user[corpus.owners] & (corpus.is_user.sum() >= _FEWEST_VOTERS)
    trust[~is_one_of_many] = 1
    is_exposed = (~is_spam | corpus.has(Evidence.TRAPPED)) & ~corpus.is_vouched
    assumed = _belief(odds.for_labels(), np.maximum(shares**slips, _ASSUMED_SHARE * is_exposed))
    # A correction contradicts the scores by its nature, so it is mainly its pile that can speak
    # against it. But one user's report must not make plainly good mail sure spam for everyone.
    is_lone_report = corpus.is_correction & is_spam & is_one_of_many
    of_corrections = trust**3 * _belief(odds.for_labels(), _FALSE_REPORTS * is_lone_report)
    assumed = np.where(corpus.is_correction, of_corrections, assumed)
    insistence = corpus.is_correction * assumed * np.where(is_lone_report, _LONE_INSISTENCE, 1)
    return Beliefs(
        *(np.array([beliefs, assumed, insistence, np.ones(len(corpus))]) * trust).astype(np.float32)
    )


class _TrueOdds:
    """A fit to little of one class leans to the other, and one to easy mail is too modest.

    So its log-odds get an offset and a slope. The slope stays at one or more: wrong labels would
    otherwise pass for a fit that is too sure of itself.
    """

    _PRIOR, _PULL = np.array([1.0, 0.0]), np.diag([4.0, 0.5])

    def __init__(self, log_odds: Floats, is_spam: Mask, weights: Floats) -> None:
        self._rows = np.where(is_spam, 1, -1) * np.array([log_odds, np.ones(len(log_odds))])
        totals = np.bincount(is_spam, weights)
        self._balanced = weights * totals.min() / totals[is_spam.astype(np.intp)]
        self._slope_and_offset = self._PRIOR

    def for_labels(self) -> Doubles:
        """Log-odds in favour of each message's label."""
        log_odds: Doubles = self._slope_and_offset @ self._rows
        return log_odds

    def improve(self, beliefs: Doubles) -> None:
        """One Newton step of a logistic regression on the labels, as far as they are believed."""
        errors = _belief(-self.for_labels(), 0.5)
        pulls = self._balanced * beliefs * errors
        gradient = self._rows @ pulls - self._PULL @ (self._slope_and_offset - self._PRIOR)
        curvature = self._rows * (pulls * (1 - errors)) @ self._rows.T + self._PULL
        step = np.linalg.solve(curvature, gradient).clip(-1, 1)
        self._slope_and_offset = np.maximum(self._slope_and_offset + step, (1, -np.inf))


def _belief(support: Doubles, shares: Doubles | float) -> Doubles:
    beliefs: Doubles = 1 / (1 + shares / (1 - shares) * np.exp(-support.clip(-50, 50)))
    return beliefs
