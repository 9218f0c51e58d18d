"""From a corpus to a calibrated model. No file is touched here."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..model import Floats, Model, Provenance
from ..parallel import cores
from ..reading import TOKENIZER_VERSION
from .calibration import calibrate, error_area
from .corpus import Corpus, Mask, Places
from .examples import Progress
from .fit import Fit, fit
from .recipe import Recipe
from .weighing import misfiled, mislabelling_mailboxes, weigh

FEWEST_OF_A_CLASS = 10
_FOLDS = 5
_FEWEST_VOTERS = 3  # mailboxes, for one to be outvoted


class Learned(NamedTuple):
    model: Model
    held_out: Floats  # of every message used, under a fit that did not see it
    columns: Places
    doubted: int
    ignored_mailboxes: list[str]


def settings_of(config: Recipe) -> dict[str, str | float]:
    return {
        name: getattr(config, name) for name in ("selector", "features", "weights", "ham_budget")
    }


def require_enough(spam: int, ham: int, hint: str = "") -> None:
    if min(spam, ham) < FEWEST_OF_A_CLASS:
        raise UserError(
            f"found {spam} spam and {ham} ham; training needs at least "
            f"{FEWEST_OF_A_CLASS} different messages of each{hint}"
        )


def learn(corpus: Corpus, used: Mask, config: Recipe, progress: Progress) -> Learned:
    """Only the messages in `used` are learned from."""
    is_spam = corpus.is_spam
    ignored, used = _without_contrary_mailboxes(corpus, used, config)
    final, held_out = _cross_fit(corpus, used, config, progress)
    error = error_area(held_out[used & is_spam], held_out[used & ~is_spam])

    doubted = misfiled(corpus, held_out, used)
    if doubted.any() and has_enough(corpus, used & ~doubted) and config.weights == "fitted":
        final, held_out = _cross_fit(corpus, used & ~doubted, config, progress)
    else:
        doubted[:] = False

    distinct = used & (corpus.campaigns == np.arange(len(corpus)))
    judged = distinct if has_enough(corpus, distinct) else used
    scale = calibrate(
        held_out[judged & is_spam], held_out[judged & ~is_spam], config.ham_budget / 100
    )
    spam, ham = used & is_spam, used & ~is_spam
    model = Model(
        keys=corpus.keys[final.columns],
        weights=final.weights,
        spreads=final.spreads,
        spam_counts=corpus.messages_with(spam)[final.columns].astype(np.uint32),
        ham_counts=corpus.messages_with(ham)[final.columns].astype(np.uint32),
        bias=final.bias,
        scale=scale,
        reader=config.reader,
        provenance=Provenance(
            TOKENIZER_VERSION, settings_of(config), int(spam.sum()), int(ham.sum()), error
        ),
    )
    return Learned(model, held_out, final.columns, int(doubted.sum()), ignored)


def has_enough(corpus: Corpus, members: Mask) -> bool:
    return bool(np.bincount(corpus.is_spam[members], minlength=2).min() >= FEWEST_OF_A_CLASS)


def _without_contrary_mailboxes(
    corpus: Corpus, used: Mask, config: Recipe
) -> tuple[list[str], Mask]:
    """Judged by plain naive Bayes: fitted weights bend to much mail, however little it weighs."""
    if len({sample.mailbox for sample in corpus.samples}) < _FEWEST_VOTERS:
        return [], used
    _, held_out = _cross_fit(corpus, used, config._replace(weights="plain"), lambda *_: None)
    names, theirs = mislabelling_mailboxes(corpus, held_out, used)
    return (names, used & ~theirs) if has_enough(corpus, used & ~theirs) else ([], used)


def _cross_fit(
    corpus: Corpus, believed: Mask, config: Recipe, progress: Progress
) -> tuple[Fit, Floats]:
    """The fit to all that is believed, and out-of-fold log-odds for every message."""
    weights = weigh(corpus, believed)
    folds = _folds(corpus, weights)
    held_out = np.zeros(len(corpus), np.float32)
    with ThreadPoolExecutor(cores()) as threads:  # SciPy's sparse products release the GIL
        fits = threads.map(
            lambda fold: fit(corpus, weights * (folds != fold), config), range(_FOLDS + 1)
        )
        for fold, result in enumerate(fits):
            held_out[folds == fold] = result.log_odds[folds == fold]
            progress("Fitting", fold + 1, _FOLDS + 1)
    return result, held_out


def _folds(corpus: Corpus, weights: Floats) -> Places:
    """Stretches of time, with each campaign kept whole: random folds would leak near copies."""
    firsts = corpus.campaigns == np.arange(len(corpus))
    if has_enough(corpus, firsts & (weights > 0)):
        return corpus.blocks(_FOLDS, weights * firsts)[corpus.campaigns]
    return corpus.blocks(_FOLDS, weights)
