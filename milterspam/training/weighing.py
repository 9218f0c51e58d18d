"""How much each message counts before its label is questioned. One law: more of the same counts
logarithmically, be it copies of a campaign, spam from one sender, or one mailbox's mail.
"""

import numpy as np

from ..model import Floats
from .corpus import Corpus
from .matrix import Mask, Places

_SENDERS_SHARE = 30.0  # messages of spam
_FAIR_SHARES = 2  # a mailbox counts in full up to so many times the median mailbox,
_SMALLEST_SHARE = 50.0  # or so many messages of a class


def weigh(corpus: Corpus, used: Mask) -> Floats:
    weights = _damped(used.astype(np.float64), corpus.campaigns, 1.0)  # 500 copies count as seven
    spam = corpus.is_spam
    weights[spam] = _damped(weights[spam], corpus.senders[spam], _SENDERS_SHARE)
    for members in spam, ~spam:
        own, owners = _rescaled(weights[members]), corpus.owners[members]
        totals = np.bincount(owners, own)
        share = max(_FAIR_SHARES * float(np.median(totals[totals > 0])), _SMALLEST_SHARE)
        is_administrators = corpus.owner_names[owners] == ""  # named on the command line
        weights[members] = _rescaled(np.where(is_administrators, own, _damped(own, owners, share)))
    return weights.astype(np.float32)


def thinned(weights: Floats, is_spam: Mask, most: int) -> Floats:
    """An even sample of at most `most` of each class, each standing for those passed over."""
    sample = np.zeros_like(weights)
    for members in is_spam, ~is_spam:
        own = weights[members].astype(np.float64)
        step = own.sum() / most
        is_chosen = np.diff(np.minimum(1, own / step).cumsum() // 1, prepend=0) > 0
        sample[members] = is_chosen * np.maximum(own, step) / max(1, step)
    return sample


def _rescaled(weights: np.ndarray) -> np.ndarray:
    """Damping nearly all of a class alike should change nothing."""
    full = np.quantile(weights, 0.9, method="inverted_cdf", weights=weights)
    rescaled: np.ndarray = np.minimum(1, weights / full)
    return rescaled


def _damped(weights: np.ndarray, groups: Places, share: float) -> np.ndarray:
    """Each group counts in full up to `share`, and by the logarithm beyond."""
    excess = np.maximum(np.bincount(groups, weights) / share, 1)[groups]
    damped: np.ndarray = weights * (1 + np.log(excess)) / excess
    return damped
