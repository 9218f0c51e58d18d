"""A quick look at the configured mailboxes, which opens only a few of their messages."""

from collections import Counter
from typing import NamedTuple

from .gathering import Gathering, LastRun
from .left_out import LeftOut, Reason, UnreadableError
from .sources import StoreSettings, hang_up
from .stored import read_all

_TRIED = 200


class Survey(NamedTuple):
    spam: int
    ham: int
    tried: int
    failures: Counter[Reason]  # among those tried
    unmatched_mailboxes: list[str]  # entries of `mailboxes` and `spam_traps`
    unmatched_junk_folders: list[str]
    left_out: LeftOut


def survey(settings: StoreSettings) -> Survey:
    """Raises UserError if no mailbox is found, or a server cannot be read."""
    gathering = Gathering(settings)
    gathering.add_mailboxes(LastRun())
    samples = gathering.samples
    tried = [sample.stored for sample in samples[:: max(1, len(samples) // _TRIED)]]
    outcomes = read_all(tried, 2**12)
    failures = Counter(each.reason for each in outcomes if isinstance(each, UnreadableError))
    del failures[Reason.VANISHED]
    hang_up()
    spam = sum(sample.is_spam for sample in samples)
    return Survey(
        spam,
        len(samples) - spam,
        len(tried),
        failures,
        gathering.unmatched_mailboxes,
        gathering.unmatched_junk_folders,
        gathering.left_out,
    )
