"""From a corpus to a calibrated model: a first fit questions the labels, a second is believed."""

from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..model import Floats, Model, Provenance
from ..parallel import cores
from ..reading import TOKENIZER_VERSION
from .calibration import Calibration, HeldOut, error_area, line_by_odds
from .corpus import Corpus
from .doubt import Beliefs, believe
from .examples import Progress
from .fit import fit
from .folds import in_time, within_mailboxes
from .matrix import Mask, Places
from .own_tags import usable
from .recipe import Recipe
from .weighing import jury, thinned, weigh

FEWEST_OF_A_CLASS = 10
_FIRST_FOLDS, _FOLDS = 3, 4
_MOST_IN_A_FOLDS_FIT = 8000  # of each class: more would cost time and change little
_SLIGHTEST_BELIEF = 0.02  # below it a message is left out, or it would still bring in its tokens


class Learned(NamedTuple):
    model: Model
    columns: Places
    held_out: Floats  # log-odds of every message used, under a fit that did not see it
    calibration: Calibration
    is_doubted: Mask  # more likely wrong than right, as the fit took it
    is_refuted: Mask  # so even by the scores alone: left out of every figure
    ignored_piles: list[tuple[str, str]]  # mailbox and label


def require_enough(spam: int, ham: int, hint: str = "") -> None:
    if min(spam, ham) < FEWEST_OF_A_CLASS:
        raise UserError(
            f"found {spam} spam and {ham} ham; training needs at least "
            f"{FEWEST_OF_A_CLASS} different messages of each{hint}"
        )


def has_enough(corpus: Corpus, members: Mask) -> bool:
    return bool(np.bincount(corpus.is_spam[members], minlength=2).min() >= FEWEST_OF_A_CLASS)


def learn(corpus: Corpus, used: Mask, recipe: Recipe, progress: Progress) -> Learned:
    """Only the messages in `used` are learned from."""
    spam, ham = used & corpus.is_spam, used & ~corpus.is_spam
    with ThreadPoolExecutor(cores()) as threads:  # SciPy's sparse products release the GIL
        progress("Fitting", 0, 2)
        at_face_value = _weights(corpus, usable(corpus, used))
        witnesses = _witnesses(corpus, at_face_value)
        if has_enough(corpus, (sample := jury(corpus, witnesses)) > 0):
            witnesses = sample
        folds = within_mailboxes(corpus, witnesses, _FIRST_FOLDS)
        fitted = recipe._replace(weights="fitted")
        first = _cross_fit(corpus, witnesses, 0 * witnesses, fitted, folds, threads)
        beliefs = _beliefs(corpus, at_face_value, first)
        past_the_line = first - np.float32(line_by_odds(recipe.ham_budget / 100))
        independent = _weights(corpus, usable(corpus, used, past_the_line))

        progress("Fitting", 1, 2)
        believed = independent * beliefs.assumed
        # Where nearly all mail is corrections, none stands out.
        rarity = 1 - corpus.is_correction[used].mean(dtype=np.float32)
        insistence = beliefs.insistence * rarity
        fitting = threads.submit(fit, corpus, believed, insistence, recipe)
        folds = in_time(corpus, believed, _FOLDS)
        held_out = _cross_fit(corpus, believed, insistence, recipe, folds, threads)
        final = fitting.result()

    counted = (
        beliefs.counted if recipe.is_papers else _beliefs(corpus, independent, held_out).counted
    )
    calibration = Calibration(
        HeldOut(held_out[spam], (independent * counted)[spam]),
        HeldOut(held_out[ham], (independent * counted)[ham]),
        corpus.is_vouched[ham],
        final.bias,
        has_true_odds=not recipe.is_papers,
    )
    # One contrary user must not make the gate refuse every training.
    heard = _witnesses(corpus, at_face_value * (beliefs.trust > 0))
    error = error_area(held_out[spam], held_out[ham & (heard > 0)], heard[spam])
    model = Model(
        keys=corpus.keys[final.columns],
        weights=final.weights,
        spreads=final.spreads,
        spam_counts=corpus.presence.messages_with(spam)[final.columns].astype(np.uint32),
        ham_counts=corpus.presence.messages_with(ham)[final.columns].astype(np.uint32),
        bias=final.bias,
        scale=calibration.scale(recipe.ham_budget / 100),
        reader=recipe.reader,
        provenance=Provenance(
            TOKENIZER_VERSION, recipe.settings, int(spam.sum()), int(ham.sum()), error
        ),
    )
    ignored = [
        (str(corpus.owner_names[owner]), f"{label}{kind}")
        for label, members in (("spam", spam), ("ham", ham))
        for kind, own in (("", ~corpus.is_correction), (" corrections", corpus.is_correction))
        for owner in np.unique(corpus.owners[members & own & (beliefs.trust == 0)])
    ]
    is_doubted, is_refuted = (
        used & (beliefs.assumed <= beliefs.trust / 2),
        used & (counted <= beliefs.trust / 2),
    )
    return Learned(model, final.columns, held_out, calibration, is_doubted, is_refuted, ignored)


def _weights(corpus: Corpus, usability: Floats) -> Floats:
    """Mail that cannot be used does not even take up a share."""
    return weigh(corpus, usability > 0) * usability


def _witnesses(corpus: Corpus, weights: Floats) -> Floats:
    """Without corrections, if there is other mail: false reports would bear each other out."""
    others: Floats = weights * ~corpus.is_correction
    return others if has_enough(corpus, others > 0) else weights


def _beliefs(corpus: Corpus, weights: Floats, log_odds: Floats) -> Beliefs:
    """Labels that leave nothing to learn from are taken as they are: the gate deals with those."""
    beliefs = believe(corpus, weights, log_odds)
    beliefs.assumed[beliefs.assumed < _SLIGHTEST_BELIEF] = 0
    if has_enough(corpus, weights * beliefs.assumed > 0):
        return beliefs
    ones = np.ones_like(weights)
    return Beliefs(ones, ones, ones * corpus.is_correction, ones)


def _cross_fit(
    corpus: Corpus,
    weights: Floats,
    insistence: Floats,
    recipe: Recipe,
    folds: Places,
    threads: Executor,
) -> Floats:
    """For every message, the log-odds under a fit that did not see it."""
    held_out = np.zeros(len(corpus), np.float32)

    def hold_out(fold: int) -> None:
        others = thinned(weights * (folds != fold), corpus.is_spam, _MOST_IN_A_FOLDS_FIT)
        own = np.flatnonzero(folds == fold)
        held_out[own] = fit(corpus, others, insistence, recipe).log_odds(corpus.presence.of(own))

    list(threads.map(hold_out, np.unique(folds)))
    return held_out
