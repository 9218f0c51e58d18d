"""`train`: build a model, and sum it up."""

from argparse import Namespace

from ..config import Config
from ..mailboxes.kept import KeptMail
from ..training.material import Material
from ..training.trainer import Training, strongest_features, train
from .common import left_out_lines, progress, say, settings, warn

_TROUBLE = ("unreadable", "encrypted", "damaged", "failed")
_NEAR_CHANCE = 0.35  # as 1-AUC


def run(options: Namespace) -> None:
    config = settings(options)
    if options.dry_run:
        with progress(options) as show:
            material = Material(config, options.spam, options.ham, show)
        _list_folders(material)
        warn(*material.warnings)
        return
    with progress(options) as show:
        training = train(config, options.spam, options.ham, options.force, show)
    if not options.quiet:
        _sum_up(training, config)
    else:
        left_out = training.material.left_out
        for reason, names in left_out.names.items():
            if reason.startswith(_TROUBLE):
                warn(f"left out {left_out.counts[reason]:,} {reason}, such as {names[0]}")
    warn(*training.material.warnings)
    if training.learned.model.provenance.error > _NEAR_CHANCE:
        warn("the model is little better than chance; do both classes hold the same kind of mail?")
    for mailbox in training.learned.ignored_mailboxes:
        warn(f"ignored the mailbox {mailbox}: its labels run against everyone else's")


def _list_folders(material: Material) -> None:
    say(f"{'role':<12}{'spam':>8}{'ham':>8}{'neither':>9}  folder")
    for path, role, spam, ham, neither in material.sources:
        say(f"{role:<12}{spam:>8}{ham:>8}{neither:>9}  {path}")
    say(
        *left_out_lines(material.left_out),
        f"A training would learn from {material.spam:,} spam and {material.ham:,} ham.",
    )


def _sum_up(training: Training, config: Config) -> None:
    material, corpus, learned = training
    model = learned.model
    count = material.from_kept
    kept = f", {count:,} of them from {KeptMail(config).folder}" if count else ""
    say(f"Read {material.spam:,} spam and {material.ham:,} ham{kept}.")
    say(*left_out_lines(material.left_out))
    if learned.doubted:
        say(f"Set aside {learned.doubted:,} that look misfiled; `evaluate` lists such mail.")
    say(f"Kept {len(model.keys):,} features, ranked by {config.selector}.")
    for side, features in zip(("spam", "ham"), strongest_features(corpus, learned, 8), strict=True):
        say(f"  Strongest for {side}: {', '.join(feature.token[:30] for feature in features)}")
    is_tagged = learned.held_out >= model.scale.threshold
    say(
        f"On held-out mail it tags {is_tagged[corpus.is_spam].mean():.1%} of spam and "
        f"{is_tagged[~corpus.is_spam].mean():.2%} of ham; the budget is {config.ham_budget:g}%."
    )
    if material.ham < (needed := round(100 / config.ham_budget)):
        say(
            f"That is too little ham to see the budget ({needed:,} would do), "
            "so the threshold errs on the safe side."
        )
    say(f"Wrote model {model.id} to {config.model}")
