"""Whether a candidate may replace the live model. Each check may raise RefusalError."""

from collections import defaultdict

import numpy as np

from ..errors import UserError
from ..mailboxes.left_out import LeftOut
from ..mailboxes.samples import Evidence
from ..model import Model
from .calibration import error_area
from .examples import Example, read_examples
from .labelled import LabelledMail

_SAMPLE = 100  # of each class
_CONTRADICTION = 0.65  # as 1-AUC: unrelated mail gives about 0.5, swapped folders nearly 1
_ERROR_FACTOR, _ERROR_ALLOWANCE = 2.0, 0.05


class RefusalError(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"the model is left as it was: {reason}\n"
            "If the mail really has changed, run the same command once with --force."
        )
        self.reason = reason


def check_mail(mail: LabelledMail, live: Model, max_messages: int) -> None:
    # This comes first, since a swap also shrinks the larger class.
    spam, ham = (_scores(mail, live, is_spam) for is_spam in (True, False))
    if len(spam) and len(ham) and error_area(spam, ham) > _CONTRADICTION:
        raise RefusalError(
            "the labels contradict the live model, to which this ham looks more like spam than "
            "this spam does; are the folders swapped?"
        )
    for label, now, before in (
        ("spam", mail.spam, live.provenance.spam),
        ("ham", mail.ham, live.provenance.ham),
    ):
        if now < min(before, max_messages) / 2:
            raise RefusalError(
                f"{label} has shrunk from {before} messages to {now}; is the mail store mounted?"
            )


def check_candidate(candidate: Model, live: Model) -> None:
    new, old = candidate.provenance, live.provenance
    if new.settings == old.settings and new.error > _ERROR_FACTOR * old.error + _ERROR_ALLOWANCE:
        raise RefusalError(
            f"quality has fallen: the held-out error (1-AUC) rose from {old.error:.2%} to "
            f"{new.error:.2%}; `milterspam evaluate` lists mail that may be misfiled"
        )


def _scores(mail: LabelledMail, live: Model, is_spam: bool) -> np.ndarray:
    """An equal part of each mailbox, so that one contrary user cannot stop every training."""
    by_owner: dict[str, list[Example]] = defaultdict(list)
    for example in mail.examples:
        sample = example.sample
        if sample.is_spam == is_spam and sample.evidence is not Evidence.CORRECTION:
            by_owner[sample.owner].append(example)
    share = max(1, _SAMPLE // max(1, len(by_owner)))
    chosen = _spread([each for own in by_owner.values() for each in _spread(own, share)], _SAMPLE)
    if live.reader != mail.reader:
        samples = [example.sample for example in chosen]
        chosen = read_examples(samples, live.reader, LeftOut(), lambda *_: None)
    return np.array([live.assess(example.bag).score for example in chosen])


def _spread(examples: list[Example], about: int) -> list[Example]:
    return examples[:: max(1, len(examples) // about)]
