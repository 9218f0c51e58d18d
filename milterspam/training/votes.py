"""One label for each distinct message, from all the places where it was found."""

import time
from collections import defaultdict
from typing import NamedTuple

from ..mailboxes.left_out import LeftOut, Reason
from ..mailboxes.samples import Evidence, Sample
from .examples import Example

_BY_A_PERSON = Evidence.FILED, Evidence.VOUCHED, Evidence.CORRECTION
_STRENGTH = Evidence.OUT_OF_JUNK, Evidence.UNTOUCHED, Evidence.TRAPPED, *_BY_A_PERSON
_CLOCK_SLACK_SECONDS = 60


class Tally(NamedTuple):
    winners: list[Example]  # one for each distinct message, oldest first within each class
    votes: list[Example]  # each mailbox's vote on each message
    overruled: list[Example]  # kept copies that their own mailbox has since voted against
    rescued: list[Example]  # votes on mail that has left Junk since it was kept


def tally(examples: list[Example], left_out: LeftOut) -> Tally:
    found: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        found[example.fingerprint].append(example)
    result = Tally([], [], [], [])
    for copies in found.values():
        votes = copies if len(copies) == 1 else _votes(copies, result)
        result.votes.extend(votes)
        if counted := [vote for vote in votes if vote.sample.evidence is not Evidence.OUT_OF_JUNK]:
            result.winners.append(_elect(counted))
    taught = sum(example.sample.evidence is not Evidence.OUT_OF_JUNK for example in examples)
    left_out.add(Reason.DUPLICATE, count=taught - len(result.winners))
    result.winners.sort(key=_arrival)
    return result


def vouched(example: Example) -> Example:
    """Ham that is known to have been rescued."""
    if example.sample.evidence is not Evidence.FILED:
        return example
    return example._replace(sample=example.sample._replace(evidence=Evidence.VOUCHED))


def _votes(copies: list[Example], result: Tally) -> list[Example]:
    by_mailbox = defaultdict(list)
    for copy in copies:
        by_mailbox[copy.sample.mailbox].append(copy)
    votes = []
    for own in by_mailbox.values():
        vote = _latest(own)
        against = [copy for copy in own if copy.sample.is_spam != vote.sample.is_spam]
        result.overruled.extend(copy for copy in against if copy.sample.kept)
        if against and not vote.sample.is_spam and _left_junk(vote.sample, against):
            result.rescued.append(vote := vouched(vote))
        votes.append(vote)
    return votes


def _latest(copies: list[Example]) -> Example:
    """The mailbox's last word decides its label; the strongest copy that agrees stands for it."""
    if len(copies) == 1:
        return copies[0]
    now = time.time() + _CLOCK_SLACK_SECONDS
    reports = [copy.sample for copy in copies if copy.sample.evidence is Evidence.CORRECTION]
    has_new_report = not all(sample.kept for sample in reports)

    def lateness(copy: Example) -> tuple[bool, float, bool]:
        sample = copy.sample
        # Neither our own tagging nor unread mail lying elsewhere overrules what a person did.
        is_current = not sample.kept or (
            sample.evidence is Evidence.CORRECTION and not has_new_report
        )
        # After the clock has stepped back the order is unknown, and doubt favours ham.
        voted = 0.0 if sample.is_spam and sample.voted > now else sample.voted
        return is_current and _is_act(sample), voted, not sample.is_spam

    is_spam = max(copies, key=lateness).sample.is_spam
    return _strongest([copy for copy in copies if copy.sample.is_spam == is_spam])


def _is_act(sample: Sample) -> bool:
    """Whoever junks a wrapper may have seen only the wrapper."""
    return sample.evidence in _BY_A_PERSON and not sample.wrapped


def _left_junk(ham: Sample, junked: list[Example]) -> bool:
    """This very delivery lay in Junk, and does no more. A sender can send the same text twice."""
    return all(copy.sample.kept for copy in junked) and any(
        int(copy.sample.arrived) == int(ham.arrived) for copy in junked
    )


def _elect(votes: list[Example]) -> Example:
    """Users come before the command line's folders, and those before traps, tags and wrappers."""
    if len(votes) == 1:
        return votes[0]
    acts = [vote for vote in votes if _is_act(vote.sample) or not vote.sample.is_spam]
    voters = [vote for vote in acts if vote.sample.mailbox] or acts or votes
    is_spam = 2 * sum(vote.sample.is_spam for vote in voters) > len(voters)
    return _strongest([vote for vote in voters if vote.sample.is_spam == is_spam])


def _strongest(copies: list[Example]) -> Example:
    def rank(copy: Example) -> tuple[int, bool, float, bytes]:
        # The tokens break ties, so that the order of the files does not matter.
        strength = _STRENGTH.index(copy.sample.evidence)
        return -strength, copy.sample.kept, copy.date or 0.0, copy.bag.pack()

    return copies[0] if len(copies) == 1 else min(copies, key=rank)


def _arrival(example: Example) -> tuple[float, str]:
    """By the date in the message, the same however it is stored. Undated mail keeps its order."""
    return (0.0, "") if example.date is None else (example.date, example.fingerprint)
