"""How much each message counts before its label is questioned. One law: more of the same counts
logarithmically, be it copies of a campaign, spam from one sender, or one mailbox's mail.
"""

import numpy as np

from ..model import Floats
from .corpus import Corpus
from .matrix import Mask, Places

_FAIR_SHARES = 3  # a mailbox counts in full up to so many times the median mailbox,
_SMALLEST_SHARE = 100.0  # or so many messages of a class


def weigh(corpus: Corpus, used: Mask) -> Floats:
    weights = _damped(used.astype(np.float64), corpus.campaigns, 1.0)  # 500 copies count as seven
    spam = corpus.is_spam
    weights[spam] = _damped(weights[spam], corpus.senders[spam], 1.0)
    for members in spam, ~spam:
        own, owners = in_messages(weights[members]), corpus.owners[members]
        totals = np.bincount(owners, own)
        share = max(_FAIR_SHARES * float(np.median(totals[totals > 0])), _SMALLEST_SHARE)
        is_administrators = corpus.owner_names[owners] == ""  # named on the command line
        weights[members] = in_messages(
            np.where(is_administrators, own, _damped(own, owners, share))
        )
    return weights.astype(np.float32)


def in_messages(weights: np.ndarray) -> np.ndarray:
    """Scaled to add up to their effective number, so that damping all alike changes nothing."""
    scaled: np.ndarray = weights * (weights.sum() / (weights @ weights))
    return scaled


def thinned(weights: Floats, is_spam: Mask, most: int) -> Floats:
    """An even sample of about `most` of each class, or fewer, each standing for those left out."""
    sample = np.zeros_like(weights)
    for members in is_spam, ~is_spam:
        own = weights[members].astype(np.float64)
        chances = np.minimum(1, own * most / own.sum())
        is_chosen = np.diff(np.floor(chances.cumsum()), prepend=0) > 0
        sample[members] = in_messages(is_chosen * own / np.maximum(chances, 1e-12))
    return sample


def _damped(weights: np.ndarray, groups: Places, share: float) -> np.ndarray:
    """Each group counts in full up to `share`, and by the logarithm beyond."""
    excess = np.maximum(np.bincount(groups, weights) / share, 1)[groups]
    damped: np.ndarray = weights * (1 + np.log(excess)) / excess
    return damped
