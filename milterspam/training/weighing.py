"""How much each message counts, and which labels are not to be believed."""

import numpy as np

from ..mailboxes.samples import Evidence
from ..model import Floats
from .corpus import Corpus, Mask, Places

WEIGHTS = {Evidence.UNTOUCHED: 0.25, Evidence.FILED: 1.0, Evidence.CORRECTION: 3.0}
WEIGHTS |= {Evidence.VOUCHED: 1.0, Evidence.TRAPPED: 1.0}
_LEAST_SHARE_CAP = 0.1
_FAIR_SHARES = 3  # a mailbox may count for so many times an equal share
_FEWEST_TO_JUDGE = 10
_DEPTH = 0.15
_NOISY = 0.005  # of all labels
_FEWEST_DEEP = 3


def weigh(corpus: Corpus, used: Mask) -> Floats:
    weights = np.array([WEIGHTS[sample.evidence] for sample in corpus.samples]) * used
    copies = np.maximum(np.bincount(corpus.campaigns, used)[corpus.campaigns], 1)
    weights *= (1 + np.log(copies)) / copies  # 500 copies of a campaign count as seven
    names, owners = _owners(corpus)
    for members in corpus.is_spam, ~corpus.is_spam:
        totals = np.bincount(owners, weights * members, len(names))
        weights[members] *= _share_caps(totals, names)[owners[members]]
    result: Floats = weights.astype(np.float32)
    return result


def misfiled(corpus: Corpus, log_odds: Floats, used: Mask) -> Mask:
    """Mail to set aside, if there is enough to be worth another fit.

    Misfiled mail is spread like the class it belongs to, so much of it lies past that class's
    median. Mail that is merely hard lies at the edge, and the fit needs it most of all.
    """
    weights = weigh(corpus, used)
    doubted, deep = (
        _contradicted(corpus, log_odds, weights, depth) & ~corpus.is_correction
        for depth in (_DEPTH, 0.5)
    )
    is_noisy = doubted.sum() > _NOISY * used.sum() and deep.sum() > _FEWEST_DEEP + doubted.sum() / 3
    found: Mask = doubted & is_noisy
    return found


def _contradicted(corpus: Corpus, log_odds: Floats, weights: Floats, depth: float) -> Mask:
    """Messages that score further to the other side than `depth` of that side's own mail.

    Without the weights, one huge mailbox would say what either side looks like.
    """

    def levels(members: Mask, share: float) -> Floats:
        own = weights * members
        found: Floats = np.quantile(log_odds, [share, 0.5], method="inverted_cdf", weights=own)
        return found

    spam_edge, spam_median = levels(corpus.is_spam, depth)
    ham_edge, ham_median = levels(~corpus.is_spam, 1 - depth)
    middle = (spam_median + ham_median) / 2
    like_spam, like_ham = log_odds > max(spam_edge, middle), log_odds < min(ham_edge, middle)
    found: Mask = (weights > 0) & np.where(corpus.is_spam, like_ham, like_spam)
    return found


def mislabelling_mailboxes(corpus: Corpus, log_odds: Floats, used: Mask) -> tuple[list[str], Mask]:
    """Those whose labels run against everyone else's, and all the mail that they labelled."""
    names, owners = _owners(corpus)
    contradicted = _contradicted(corpus, log_odds, weigh(corpus, used), _DEPTH)
    against = np.bincount(owners, contradicted, len(names))
    totals = np.bincount(owners, used, len(names))
    suspect = (against >= _FEWEST_TO_JUDGE) & (against > 0.3 * totals) & (names != "")
    if 3 * suspect.sum() > len(names):  # no clear majority to judge by
        suspect[:] = False
    return names[suspect].tolist(), suspect[owners]


def _owners(corpus: Corpus) -> tuple[np.ndarray, Places]:
    names, owners = np.unique([sample.mailbox for sample in corpus.samples], return_inverse=True)
    return names, owners


def _share_caps(totals: np.ndarray, names: np.ndarray) -> np.ndarray:
    """The factor that brings each mailbox within its share. Command-line folders have no cap."""
    share = max(_FAIR_SHARES / max(int(np.count_nonzero(totals)), 1), _LEAST_SHARE_CAP)
    capped = totals
    for _ in range(20):
        capped = np.where(names == "", totals, np.minimum(totals, share * capped.sum()))
    factors: np.ndarray = capped / np.maximum(totals, 1e-9)
    return factors
