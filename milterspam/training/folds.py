"""Cut mail into folds. Each campaign is kept whole, or near copies would vouch for each other."""

import numpy as np

from ..model import Floats
from .corpus import Corpus
from .matrix import Mask, Places

_FEWEST_CAMPAIGNS = 10  # of each class, for them to be kept whole


def in_time(corpus: Corpus, weights: Floats, count: int) -> Places:
    """Stretches of time in each class: what a fit makes of these is what it will of later mail."""
    weights, campaigns = _by_campaign(corpus, weights)
    return stretches(corpus.is_spam.astype(np.intp), weights, count)[campaigns]


def within_mailboxes(corpus: Corpus, weights: Floats, count: int) -> Places:
    """Stretches of each mailbox's time, so that each has the same say in every fold's fit."""
    own, campaigns = _by_campaign(corpus, weights)
    folds: Places = (
        stretches(2 * corpus.owners + corpus.is_spam, own, count) + corpus.owners
    ) % count
    for members in corpus.is_spam, ~corpus.is_spam:
        if np.ptp(folds[members & (own > 0)]) == 0:  # holding that fold out would leave none
            return in_time(corpus, weights, count)
    return folds[campaigns]


def stretches(groups: Places, weights: Floats | Mask, count: int) -> Places:
    """Each message's stretch of time in its group, each with an equal part of the weights."""
    order = np.argsort(groups, kind="stable")
    own, totals = weights[order].astype(np.float64), np.bincount(groups, weights)
    before = own.cumsum() - own - (totals.cumsum() - totals)[groups[order]]
    found = np.empty(len(groups), np.intp)
    found[order] = np.clip(before * count // np.maximum(totals, 1e-9)[groups[order]], 0, count - 1)
    return found


def _by_campaign(corpus: Corpus, weights: Floats) -> tuple[Floats, Places]:
    """The weight of each campaign at its first message, and each message's campaign."""
    firsts = np.minimum(np.bincount(corpus.campaigns, weights, len(corpus)), 1)
    if np.bincount(corpus.is_spam, firsts).min() >= _FEWEST_CAMPAIGNS:
        return firsts.astype(np.float32), corpus.campaigns
    return np.sign(weights), np.arange(len(corpus))
