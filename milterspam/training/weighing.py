"""How much each message counts before its label is questioned. One law: more of the same counts
logarithmically, be it copies of a campaign, spam from one sender, or one mailbox's mail.
"""

import numpy as np

from ..model import Floats
from .corpus import Corpus
from .matrix import Mask, Places

_SENDERS_SHARE = 10.0  # messages of spam
_FAIR_SHARES = 2  # a mailbox counts in full up to so many times the median mailbox,
_SMALLEST_SHARE = 50.0  # or so many messages of a class
_SMALLEST_JURY = 300  # of each class: a large mailbox makes up what the others lack


def weigh(corpus: Corpus, used: Mask) -> Floats:
    weights = _damped(used.astype(np.float64), corpus.campaigns, 1.0)  # 500 copies count as seven
    spam = corpus.is_spam
    weights[spam] = _damped(weights[spam], corpus.senders[spam], _SENDERS_SHARE)
    for members in spam, ~spam:
        own, owners = _rescaled(weights[members]), corpus.owners[members]
        weights[members] = _rescaled(_damped(own, owners, _shares(corpus, owners, own)))
    return weights.astype(np.float32)


def thinned(weights: Floats, is_spam: Mask, most: int) -> Floats:
    """An even sample of at most `most` of each class, each standing for those passed over."""
    sample = np.zeros_like(weights)
    for members in is_spam, ~is_spam:
        own = weights[members].astype(np.float64)
        step = own.sum() / most
        sample[members] = _drawn(np.minimum(1, own / step)) * np.maximum(own, step) / max(1, step)
    return sample


def jury(corpus: Corpus, weights: Floats) -> Floats:
    """The sample that judges the labels: no mailbox past its share, and each message whole.

    A fit learns few heavy messages by heart, and takes its general lessons from many light ones.
    So mere damping would still let a huge mailbox outvote the others.
    """
    chances = weights.astype(np.float64)
    for members in corpus.is_spam, ~corpus.is_spam:
        own, owners = chances[members], corpus.owners[members]
        totals = np.bincount(owners, own, len(corpus.owner_names))
        needed = _SMALLEST_JURY - (totals.sum() - totals)
        allowed = np.maximum(_shares(corpus, owners, own), needed)
        chances[members] *= np.minimum(1, allowed / np.maximum(totals, 1e-9))[owners]
    return _drawn(chances).astype(np.float32)


def _shares(corpus: Corpus, owners: Places, weights: np.ndarray) -> np.ndarray:
    """For each mailbox. The administrator has no limit."""
    totals = np.bincount(owners, weights)
    share = max(_FAIR_SHARES * float(np.median(totals[totals > 0])), _SMALLEST_SHARE)
    return np.where(corpus.is_user, share, np.inf)


def _drawn(chances: np.ndarray) -> Mask:
    is_drawn: Mask = np.diff(chances.cumsum() // 1, prepend=0) > 0
    return is_drawn


def _rescaled(weights: np.ndarray) -> np.ndarray:
    """Damping a whole class alike should change nothing. The heavier messages set the scale."""
    rescaled: np.ndarray = np.minimum(1, weights / np.average(weights, weights=weights**2))
    return rescaled


def _damped(weights: np.ndarray, groups: Places, share: np.ndarray | float) -> np.ndarray:
    """Each group counts in full up to `share`, and by the logarithm beyond."""
    excess = np.maximum(np.bincount(groups, weights, np.size(share)) / share, 1)[groups]
    damped: np.ndarray = weights * (1 + np.log(excess)) / excess
    return damped
