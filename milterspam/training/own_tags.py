"""What may be learned from mail that lies in Junk only because we tagged it.

Its label is our own opinion, and learning that back would harden a mistake with no person
involved. Yet most of a site's spam is such mail, and without it the model ages.
"""

import numpy as np

from ..mailboxes.samples import Evidence
from ..model import Floats
from .corpus import Corpus
from .matrix import Mask

_MARGIN, _RAMP = 1.0, 2.0  # in log-odds past the line: it starts to count, and counts in full
_ENOUGH_FILED = 100


def usable(corpus: Corpus, used: Mask, past_the_line: Floats | float = np.inf) -> Floats:
    """For each message a factor from 0 to 1, given how a fit that has not seen it scores it.

    It counts as far as the rest of the mail condemns it by a margin, and not at all if more from
    its sender lies untouched: a newsletter would be its own witness. Where people have filed
    hardly any spam there is nothing else to go by, and it makes up the shortfall.
    """
    is_untouched = corpus.has(Evidence.UNTOUCHED) & used
    share = np.clip((past_the_line - _MARGIN) / _RAMP, 0, np.ones(len(corpus)))
    share *= np.bincount(corpus.senders, is_untouched)[corpus.senders] == 1
    filed = np.count_nonzero(used & corpus.is_spam & ~is_untouched)
    shortfall = 1 - filed / np.clip(is_untouched.sum(), 1, _ENOUGH_FILED)
    return np.where(is_untouched, np.maximum(share, shortfall), used).astype(np.float32)
