"""`train`: build a model, and sum it up."""

from argparse import Namespace

from ..config import Config
from ..mailboxes.kept import folder_of
from ..mailboxes.left_out import Concern
from ..training.labelled import LabelledMail
from ..training.recipe import Recipe
from ..training.trainer import Training, train
from .common import left_out_lines, progress, say, settings, warn
from .summary import model_lines, model_warnings


def run(options: Namespace) -> None:
    config = settings(options)
    if options.dry_run:
        with progress(options) as show:
            mail = LabelledMail(config, options.spam, options.ham, show)
        _list_folders(mail)
        warn(*mail.warnings)
        return
    with progress(options) as show:
        training = train(config, options.spam, options.ham, options.force, show)
    if not options.quiet:
        _sum_up(training, config)
    else:
        left_out = training.mail.left_out
        for reason, names in left_out.names.items():
            if reason.concern is Concern.TROUBLE:
                warn(f"left out {reason.counted(left_out.counts[reason])}, such as {names[0]}")
    warn(*training.mail.warnings)
    warn(*model_warnings(training.learned))


def _list_folders(mail: LabelledMail) -> None:
    say(f"{'role':<12}{'spam':>8}{'ham':>8}{'neither':>9}  folder")
    for place, role, spam, ham, neither in mail.sources:
        say(f"{role:<12}{spam:>8}{ham:>8}{neither:>9}  {place}")
    say(
        *left_out_lines(mail.left_out),
        f"A training would learn from {mail.spam:,} spam and {mail.ham:,} ham.",
    )


def _sum_up(training: Training, config: Config) -> None:
    mail, corpus, learned = training
    model = learned.model
    count = mail.from_kept
    kept = f", {count:,} of them from {folder_of(config.model)}" if count else ""
    say(f"Read {mail.spam:,} spam and {mail.ham:,} ham{kept}.")
    say(*left_out_lines(mail.left_out))
    say(*model_lines(corpus, learned, config.part(Recipe)))
    say(f"Wrote model {model.id} to {config.model}")
