"""One account of wrong labels, for both the fit and the threshold.

Each pile of mail (one mailbox's spam, its ham, or the ham that its user vouched for) holds some
share of the other class. With `odds` from a fit that has not seen the message, Bayes' rule gives

    belief in its label = 1 / (1 + share / (1 - share) * odds against the label)

and the shares are the mean doubt of each pile, so the two are found together (by EM). Nothing
switches on at any amount. Scores cannot show all of it, though. Spam that a filter has missed
and its user has left lying looks just like hard ham, so the fit assumes some in every inbox.
"""

from typing import NamedTuple

import numpy as np

from ..mailboxes.samples import Evidence
from ..model import Floats
from .corpus import Corpus

_ASSUMED_SHARE = 0.25  # so ham that nobody vouched for is half believed at odds of 3 to 1
_FIRST_SHARE = 0.02
_PRIOR_MESSAGES = 20  # each pile's share is drawn to its class's by so many messages
_ROUNDS = 12


class Beliefs(NamedTuple):
    counted: Floats  # in each label, from the wrong labels that the scores show
    assumed: Floats  # the same, allowing also for those that they cannot show
    trust: Floats  # in each message's pile: none when half of it is wrong


def believe(corpus: Corpus, weights: Floats, log_odds: Floats) -> Beliefs:
    is_spam = corpus.is_spam
    is_vouched = corpus.has(Evidence.VOUCHED) | corpus.is_correction
    piles = 4 * corpus.owners + 2 * (is_vouched & ~is_spam) + is_spam
    signs, classes = np.where(is_spam, 1.0, -1.0), is_spam.astype(np.intp)
    class_totals, pile_totals = np.bincount(classes, weights), np.bincount(piles, weights)
    balanced = weights * class_totals.min() / class_totals[classes]
    shares, offset = np.full(len(corpus), _FIRST_SHARE), 0.0
    for _ in range(_ROUNDS):
        support = signs * (log_odds + offset)
        beliefs = _belief(support, shares)
        doubts = weights * (1 - beliefs)
        of_class = (np.bincount(classes, doubts) + _FIRST_SHARE) / (class_totals + _PRIOR_MESSAGES)
        shares = np.bincount(piles, doubts)[piles] + _PRIOR_MESSAGES * of_class[classes]
        shares /= pile_totals[piles] + _PRIOR_MESSAGES
        # A Newton step for the log-odds' offset: a fit to little of one class leans to the other.
        errors = _belief(-support, 0.5)
        slope, curvature = (balanced * beliefs * errors) @ np.array([signs, 1 - errors]).T
        offset += float(np.clip((slope - offset / 2) / (curvature + 1 / 2), -1, 1))
    is_exposed = ~is_spam | corpus.has(Evidence.TRAPPED)  # anyone can put mail there
    floors = _ASSUMED_SHARE * (is_exposed & ~is_vouched)
    assumed = np.where(corpus.is_correction, 1, _belief(support, np.maximum(shares, floors)))
    trust = np.maximum(0, 1 - 2 * shares)
    return Beliefs(*(each.astype(np.float32) for each in (beliefs * trust, assumed * trust, trust)))


def _belief(support: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
    beliefs: np.ndarray = 1 / (1 + shares / (1 - shares) * np.exp(-support.clip(-50, 50)))
    return beliefs
