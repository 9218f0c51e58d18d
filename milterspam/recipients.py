"""Each recipient's answer, by the rules, their corrections and their taste; and one for them all.

Where their answers differ, nothing is rejected or held. The message is then allowed if one of them
has allowed its sender, and otherwise judged as for the site at large.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from .config import SPAM_SCORE
from .errors import attempt, describe, log
from .identity import origin_of
from .judgement import SPAM, UNSURE, Judgement, Reason, Taste, unscored
from .model import Clue
from .reading import Tokens
from .reading.authentication import Origin
from .rules import Rule

Rules = Mapping[str, Rule | None]  # by recipient; "" has the site's

_LIKELY_CREDIT = 3.0
_JUST_SHORT = SPAM_SCORE - 0.1
_MOST_ASKED = 100


class Matches(Protocol):
    def clues(self, recipient: str) -> Sequence[Clue]:
        """With no recipient, those that count for everyone."""


class Corrections(Protocol):
    """What users have taught since the last training, and what each has shown of senders."""

    def matches(self, tokens: Tokens, origin: Origin, score: float) -> Matches: ...
    def taste(self, origin: Origin, recipient: str) -> Taste | None: ...


def settled_by(rules: Rules, bare: Judgement) -> Judgement | None:
    """The judgement, where the rules leave nothing to score."""
    theirs = [rules[to] for to in bare.envelope.recipients or [""]]
    allowing = [rule for rule in theirs if rule and rule.allows]
    if bare.reason is Reason.GTUBE:
        return bare._replace(tag_only=bool(allowing))
    if allowing:
        return _ruled(bare, allowing[0])
    return _ruled(bare, theirs[0]) if theirs[0] and all(theirs) else None


def for_recipients(shared: Judgement, rules: Rules, corrections: Corrections | None) -> Judgement:
    taught = attempt(_teacher, shared, corrections)

    def answer(recipient: str) -> Judgement:
        if rule := rules.get(recipient):
            return _ruled(shared, rule)
        own = taught if isinstance(taught, BaseException) else attempt(taught, recipient)
        if isinstance(own, BaseException):
            log(f"could not apply the corrections: {describe(own)}")
            return shared
        return own

    recipients = dict.fromkeys(shared.envelope.recipients or [""])
    if len(recipients) > _MOST_ASKED:
        return answer("")._replace(tag_only=True)
    answers = list(map(answer, recipients))
    if len(answers) == 1:
        return answers[0]
    if len({each.verdict.label == SPAM for each in answers}) == 1:
        return min(answers, key=lambda each: each.firm_score)
    return answer("")._replace(tag_only=True, recipients_differ=True)


def _ruled(judged: Judgement, rule: Rule) -> Judgement:
    reason = Reason.ALLOWED if rule.allows else Reason.BLOCKED
    verdict = unscored(reason, judged.model)._replace(rule=rule.label)
    return judged._replace(verdict=verdict, reason=reason, rule=rule, tokens=None, extra_clues=())


def _teacher(shared: Judgement, corrections: Corrections | None) -> Callable[[str], Judgement]:
    """The message is compared with the corrections once, for all recipients."""
    if not (corrections and shared.content and shared.tokens):
        return lambda _: shared
    origin = origin_of(shared.content, shared.envelope)
    matches = corrections.matches(shared.tokens, origin, shared.verdict.score)
    is_known = origin.address and not origin.has_failed

    def taught(recipient: str) -> Judgement:
        judged = shared.with_clues(matches.clues(recipient))
        taste = corrections.taste(origin, recipient) if is_known and recipient else None
        return _to_taste(judged, taste) if taste else judged

    return taught


def _to_taste(judged: Judgement, taste: Taste) -> Judgement:
    label, score = judged.verdict.label, judged.verdict.score
    if taste is Taste.LIKELY and label != UNSURE:
        credit = Clue("(likely from a sender whom the recipient wants)", -_LIKELY_CREDIT, 0, 0)
        return judged.with_clues([credit])
    if taste is Taste.WANTED and label == SPAM:
        clue = Clue("(from a sender whom the recipient wants)", _JUST_SHORT - score, 0, 0)
        return judged.with_clues([clue], Reason.WANTED)
    if taste is Taste.JUNKED and label != SPAM:
        # A hair over, so that rounding cannot leave the sum short of the line.
        clue = Clue("(from a sender whom the recipient junks)", SPAM_SCORE + 1e-6 - score, 0, 0)
        return judged.with_clues([clue], Reason.JUNKED)
    return judged
