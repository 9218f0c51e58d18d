"""One label and one weight for each distinct message, from all the places where it was found."""

from collections import defaultdict
from typing import NamedTuple

from ..mailboxes.left_out import LeftOut, Reason
from ..mailboxes.samples import Evidence
from .examples import Example

_STRENGTH = [
    Evidence.OUT_OF_JUNK,
    Evidence.UNTOUCHED,
    Evidence.TRAPPED,
    Evidence.FILED,
    Evidence.VOUCHED,
    Evidence.CORRECTION,
]
_BY_A_PERSON = (Evidence.FILED, Evidence.VOUCHED, Evidence.CORRECTION)


class Tally(NamedTuple):
    winners: list[Example]  # one for each distinct message, oldest first within each class
    votes: list[Example]  # each mailbox's vote on each message
    overruled: list[Example]  # kept copies that their own mailbox has since voted against


def tally(examples: list[Example], left_out: LeftOut) -> Tally:
    found: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        found[example.fingerprint][example.sample.mailbox].append(example)
    result = Tally([], [], [])
    for by_mailbox in found.values():
        votes = [_latest(copies) for copies in by_mailbox.values()]
        result.votes.extend(votes)
        for vote, copies in zip(votes, by_mailbox.values(), strict=True):
            against = (copy for copy in copies if copy.sample.is_spam != vote.sample.is_spam)
            result.overruled.extend(copy for copy in against if copy.sample.kept)
        if counted := [vote for vote in votes if vote.sample.evidence is not Evidence.OUT_OF_JUNK]:
            result.winners.append(_elect(counted))
    taught = sum(example.sample.evidence is not Evidence.OUT_OF_JUNK for example in examples)
    left_out.add(Reason.DUPLICATE, count=taught - len(result.winners))
    result.winners.sort(key=_arrival)
    return result


def _latest(copies: list[Example]) -> Example:
    """The mailbox's last word decides its label; the strongest copy that agrees stands for it."""
    if len(copies) == 1:
        return copies[0]

    def lateness(copy: Example) -> tuple[bool, float, bool]:
        sample = copy.sample
        # Neither our own tagging nor unread mail lying elsewhere overrules what a person did.
        is_act = sample.evidence is Evidence.CORRECTION or (
            sample.evidence in _BY_A_PERSON and not sample.kept
        )
        return is_act, sample.voted, not sample.is_spam

    is_spam = max(copies, key=lateness).sample.is_spam
    vote = _strongest([copy for copy in copies if copy.sample.is_spam == is_spam])
    if not is_spam and vote.sample.evidence is Evidence.FILED and _left_junk(vote, copies):
        return vote._replace(sample=vote.sample._replace(evidence=Evidence.VOUCHED))
    return vote


def _left_junk(ham: Example, copies: list[Example]) -> bool:
    """This very delivery lay in Junk, and does no more. A sender can send the same text twice."""
    junked = [copy.sample for copy in copies if copy.sample.is_spam]
    return all(sample.kept for sample in junked) and any(
        int(sample.arrived) == int(ham.sample.arrived) for sample in junked
    )


def _elect(votes: list[Example]) -> Example:
    """People's votes come before the command line's folders, and those before traps and our tag."""
    if len(votes) == 1:
        return votes[0]
    acts = [vote for vote in votes if vote.sample.evidence in _BY_A_PERSON]
    voters = [vote for vote in acts if vote.sample.mailbox] or acts or votes
    is_spam = 2 * sum(vote.sample.is_spam for vote in voters) > len(voters)
    return _strongest([vote for vote in voters if vote.sample.is_spam == is_spam])


def _strongest(copies: list[Example]) -> Example:
    def rank(copy: Example) -> tuple[int, bool, float, bytes]:
        # The tokens break ties, so that the order of the files does not matter.
        strength = _STRENGTH.index(copy.sample.evidence)
        return -strength, copy.sample.kept, copy.date or 0.0, copy.bag.keys.tobytes()

    return min(copies, key=rank)


def _arrival(example: Example) -> tuple[float, str]:
    """By the date in the message, the same however it is stored. Undated mail keeps its order."""
    return (0.0, "") if example.date is None else (example.date, example.fingerprint)
