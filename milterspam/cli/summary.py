"""What `train` says of the model that it built."""

from collections.abc import Iterator

from ..training.corpus import Corpus
from ..training.features import strongest_features
from ..training.learner import Learned
from ..training.recipe import Recipe

_NEAR_CHANCE = 0.35  # as 1-AUC


def model_warnings(learned: Learned) -> Iterator[str]:
    if learned.model.provenance.error > _NEAR_CHANCE:
        yield (
            "the model is little better than chance; do both classes hold the same kind of mail?"
        )
    for mailbox in learned.ignored_mailboxes:
        yield (f"ignored the mailbox {mailbox}: its labels run against everyone else's")


def model_lines(corpus: Corpus, learned: Learned, config: Recipe) -> Iterator[str]:
    model = learned.model
    if learned.is_doubted.any():
        yield (f"Set aside {learned.is_doubted.sum():,} that look misfiled; see `evaluate`.")
    yield (f"Kept {len(model.keys):,} features, ranked by {config.selector}.")
    for side, features in zip(("spam", "ham"), strongest_features(corpus, learned, 8), strict=True):
        yield (f"  Strongest for {side}: {', '.join(feature.token[:30] for feature in features)}")
    is_tagged = learned.held_out >= model.scale.threshold
    yield (
        f"On held-out mail it tags {is_tagged[corpus.is_spam].mean():.1%} of spam and "
        f"{is_tagged[~corpus.is_spam].mean():.2%} of ham; the budget is {config.ham_budget:g}%."
    )
    if model.provenance.ham < (needed := round(100 / config.ham_budget)):
        yield (
            f"That is too little ham to see the budget ({needed:,} would do), "
            "so the threshold errs on the safe side."
        )
