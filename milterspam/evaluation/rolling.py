"""Replay labelled mail in arrival order: learn from the past, judge what came next.

Each class is cut by itself, since a Junk folder seldom goes back as far as an inbox.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..config import SPAM_SCORE
from ..errors import UserError
from ..model import Floats
from ..training.calibration import error_area
from ..training.examples import Progress
from ..training.features import Feature, strongest_features
from ..training.folds import stretches
from ..training.labelled import LabelledMail
from ..training.learner import FEWEST_OF_A_CLASS, has_enough, learn
from ..training.recipe import Recipe
from .rates import Rate, rate
from .suspects import Suspect, suspects

# In twentieths. The newest fifth stands for tomorrow, so its models are the freshest.
_EDGES = (2, 4, 6, 8, 10, 12, 14, 16, 17, 18, 19, 20)
_NEWEST = 16
_BUDGETS = (0.1, 0.3, 1.0)
HAM_FOR_REJECTING = 1000
_REJECT_MARGIN = 2.0  # points above the highest ham seen
_LOWEST_REJECT_SCORE = 8.0


class Step(NamedTuple):
    learned_from: int
    ham_lost: Rate
    spam_missed: Rate


class Outlook(NamedTuple):
    ham_budget: float
    ham_lost: Rate
    spam_missed: Rate


class Evaluation(NamedTuple):
    tomorrow: Outlook
    budgets: list[Outlook]
    refuted: int  # of the newest mail: so plainly misfiled that the outlooks leave it out
    spam_scores: Floats  # these and the next two are of the whole replay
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


def evaluate(mail: LabelledMail, recipe: Recipe, progress: Progress) -> Evaluation:
    bags = [example.bag for example in mail.examples]
    corpus = mail.into_corpus()
    is_spam, everything = corpus.is_spam, np.ones(len(corpus), bool)
    blocks = stretches(is_spam.astype(np.intp), everything, _EDGES[-1])
    scores, probabilities = np.full((2, len(corpus)), np.nan)
    budgets = sorted({recipe.ham_budget, *_BUDGETS})
    is_tagged = {budget: np.zeros(len(corpus), bool) for budget in budgets}
    steps = []
    for number, (start, end) in enumerate(pairwise(_EDGES), 1):
        progress("Replaying", number, len(_EDGES))
        past, present = blocks < start, (start <= blocks) & (blocks < end)
        if not has_enough(corpus, past) or not present.any():
            continue
        learned = learn(corpus, past, recipe, lambda *_: None)
        scale = learned.model.scale
        own, is_thin = np.array([learned.model.assess(bags[i]) for i in np.flatnonzero(present)]).T
        scores[present] = np.where(is_thin, 0, own)
        probabilities[present] = list(map(scale.probability, scores[present]))
        for budget, tagged in is_tagged.items():
            line = scale.score(learned.calibration.scale(budget / 100).threshold)
            tagged[present] = scores[present] >= line
        tagged = is_tagged[recipe.ham_budget]
        lost, missed = tagged[present & ~is_spam], ~tagged[present & is_spam]
        steps.append(Step(int(past.sum()), rate(lost), rate(missed)))
    if not steps:
        raise UserError(
            f"found {mail.spam} spam and {mail.ham} ham; an evaluation needs "
            f"{FEWEST_OF_A_CLASS} of each to learn from, and a few more to judge"
        )
    progress("Replaying", len(_EDGES), len(_EDGES))
    final, is_judged = learn(corpus, everything, recipe, lambda *_: None), ~np.isnan(scores)
    is_newest = is_judged & (blocks >= _NEWEST)
    counted = is_newest & ~final.is_refuted
    outlooks = {
        budget: Outlook(budget, rate(tagged[counted & ~is_spam]), rate(~tagged[counted & is_spam]))
        for budget, tagged in is_tagged.items()
    }
    spam, ham = is_judged & is_spam, is_judged & ~is_spam
    return Evaluation(
        outlooks[recipe.ham_budget],
        list(outlooks.values()),
        int((is_newest & final.is_refuted).sum()),
        scores[spam],
        scores[ham],
        error_area(probabilities[spam], probabilities[ham]),
        steps,
        suspects(corpus, final),
        strongest_features(corpus, final, 15),
    )
