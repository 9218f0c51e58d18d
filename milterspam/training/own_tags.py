"""What to learn from mail that lies in Junk only because we tagged it."""

import numpy as np

from ..mailboxes.samples import Evidence
from ..model import Floats
from .corpus import Corpus

_FROM, _SPAN, _FIRST = 4.5, 2.0, 1.0
_LEAST_FILED = 0.1


def usable(corpus: Corpus, weights: Floats, log_odds: Floats | None) -> Floats:
    is_untouched = corpus.has(Evidence.UNTOUCHED) & (weights > 0)
    is_alone = np.ones(len(corpus), bool)
    for groups in corpus.senders, corpus.campaigns:
        is_alone &= np.bincount(groups, is_untouched)[groups] == 1
    share = _FIRST if log_odds is None else np.clip((log_odds - _FROM) / _SPAN, 0, 1)
    filed, untouched = weights @ (corpus.is_spam & ~is_untouched), weights @ is_untouched
    shortfall = 1 - filed / (_LEAST_FILED * untouched + 1e-9)
    return np.where(is_untouched, np.maximum(share * is_alone, shortfall), 1).astype(np.float32)
