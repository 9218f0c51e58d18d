"""Replay labelled mail in arrival order: learn from the past, judge the next tenth.

Each class is cut into tenths by itself, since a Junk folder seldom goes back as far as an inbox.
"""

import math
from typing import NamedTuple

import numpy as np

from ..config import SPAM_SCORE
from ..errors import UserError
from ..mailboxes.left_out import UnreadableError
from ..model import Floats
from ..reading.headers import subject_and_sender
from ..training.calibration import error_area
from ..training.corpus import Corpus
from ..training.examples import Progress
from ..training.features import Feature, strongest_features
from ..training.labelled import LabelledMail
from ..training.learner import FEWEST_OF_A_CLASS, Learned, has_enough, learn
from ..training.matrix import Mask
from ..training.recipe import Recipe
from .rates import Rate, rate

_SLICES = 10
HAM_FOR_REJECTING = 1000
_REJECT_MARGIN = 2.0  # points above the highest ham seen
_LOWEST_REJECT_SCORE = 8.0
_SUSPECTS = 10  # of each class


class Step(NamedTuple):
    learned_from: int
    ham_lost: Rate
    spam_missed: Rate


class Suspect(NamedTuple):
    path: str
    filed_as: str
    score: float
    subject: str
    sender: str


class Evaluation(NamedTuple):
    spam_scores: Floats
    ham_scores: Floats
    error: float  # 1-AUC of the pooled probabilities, as a fraction
    steps: list[Step]
    suspects: list[Suspect]
    features: list[list[Feature]]

    def ham_lost(self, line: float = SPAM_SCORE) -> Rate:
        return rate(self.ham_scores >= line)

    def spam_missed(self, line: float = SPAM_SCORE) -> Rate:
        return rate(self.spam_scores < line)

    def safe_reject_score(self) -> int | None:
        """Well above all of much ham, and low enough to refuse some spam."""
        line = math.ceil(max(_LOWEST_REJECT_SCORE, float(self.ham_scores.max()) + _REJECT_MARGIN))
        is_supported = len(self.ham_scores) >= HAM_FOR_REJECTING
        return line if is_supported and self.spam_missed(line).percent < 99 else None


def evaluate(mail: LabelledMail, config: Recipe, progress: Progress) -> Evaluation:
    examples = mail.examples
    corpus = mail.into_corpus()
    is_spam, everything = corpus.is_spam, np.ones(len(corpus), bool)
    slices = corpus.blocks(_SLICES, everything)
    scores, probabilities = np.full((2, len(corpus)), np.nan)
    steps = []
    for number in range(1, _SLICES):
        progress("Replaying", number, _SLICES)
        past, present = slices < number, slices == number
        if not has_enough(corpus, past):
            continue
        model = learn(corpus, past, config, lambda *_: None).model
        for place in np.flatnonzero(present):
            score, is_thin = model.assess(examples[place].bag)
            scores[place] = score = 0.0 if is_thin else score
            probabilities[place] = model.scale.probability(score)
        lost, missed = (
            scores[present & ~is_spam] >= SPAM_SCORE,
            scores[present & is_spam] < SPAM_SCORE,
        )
        steps.append(Step(int(past.sum()), rate(lost), rate(missed)))
    if not steps:
        raise UserError(
            f"found {mail.spam} spam and {mail.ham} ham; an evaluation needs "
            f"{FEWEST_OF_A_CLASS} of each to learn from, and a few more to judge"
        )
    progress("Replaying", _SLICES, _SLICES)
    spam, ham = ~np.isnan(scores) & is_spam, ~np.isnan(scores) & ~is_spam
    final = learn(corpus, everything, config, lambda *_: None)
    return Evaluation(
        scores[spam],
        scores[ham],
        error_area(probabilities[spam], probabilities[ham]),
        steps,
        _suspects(corpus, final, ~is_spam) + _suspects(corpus, final, is_spam),
        strongest_features(corpus, final, 15),
    )


def _suspects(corpus: Corpus, learned: Learned, members: Mask) -> list[Suspect]:
    """Those that a fit which had not seen them puts deepest among the other class."""
    is_spam, model = bool(corpus.is_spam[members][0]), learned.model
    sign = -1 if is_spam else 1
    wrongness = sign * learned.held_out
    bar = max(0.0, float(np.quantile(wrongness[~members], 0.05)))
    doubtful = np.flatnonzero(members & (wrongness > bar))
    suspects = []
    for place in doubtful[np.argsort(-wrongness[doubtful])][:_SUSPECTS]:
        stored = corpus.samples[place].stored
        try:
            subject, sender = subject_and_sender(stored.read(2**18))
        except UnreadableError:
            continue
        score = model.scale.score(float(learned.held_out[place]))
        suspects.append(Suspect(stored.name, "spam" if is_spam else "ham", score, subject, sender))
    return suspects
