"""What `train` says of the model that it built."""

from collections.abc import Iterator

from ..training.corpus import Corpus
from ..training.features import strongest_features
from ..training.learner import Learned
from ..training.recipe import Recipe

_NEAR_CHANCE = 0.35  # as 1-AUC


def model_warnings(learned: Learned) -> Iterator[str]:
    if learned.model.provenance.error > _NEAR_CHANCE:
        yield "the model is little better than chance; do both classes hold the same kind of mail?"
    for mailbox, label in learned.ignored_piles:
        yield f"ignored the {label} of the mailbox {mailbox}: most runs against everyone else's"


def model_lines(corpus: Corpus, learned: Learned, recipe: Recipe) -> Iterator[str]:
    model, is_spam = learned.model, corpus.is_spam
    if (doubted := learned.is_doubted).any():
        yield (
            f"Doubted {doubted[~is_spam].sum():,} ham and {doubted[is_spam].sum():,} spam that "
            "look misfiled, and gave them little weight; `evaluate` lists them."
        )
    yield f"Kept {len(model.keys):,} features, ranked by {recipe.selector}."
    for side, features in zip(("spam", "ham"), strongest_features(corpus, learned, 8), strict=True):
        yield f"  Strongest for {side}: {', '.join(feature.token[:30] for feature in features)}"
    is_tagged, counted = learned.held_out >= model.scale.threshold, ~learned.is_refuted
    yield (
        f"On held-out mail it tags {is_tagged[counted & is_spam].mean():.1%} of spam and "
        f"{is_tagged[counted & ~is_spam].mean():.2%} of ham; the budget is {recipe.ham_budget:g}%."
    )
    if model.provenance.ham < (needed := round(100 / recipe.ham_budget)):
        yield (
            f"That is too little ham to see the budget ({needed:,} would do), "
            "so the threshold errs on the safe side."
        )
