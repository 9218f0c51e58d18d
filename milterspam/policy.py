"""What is done with a message: the header edits or the SMTP reply."""

import ipaddress
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from .config import SPAM_SCORE, Config, Network, RecipientRules
from .judgement import SPAM, UNSURE, Judgement, KeyFields, Reason, Verdict
from .rules import entries_for, is_listed

SPAM_HEADERS = ("X-Spam", "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level")
OBSERVER_HEADER = "X-Milterspam"
_MOST_STARS = 50


class Policy(NamedTuple):
    observe: bool
    reject_score: float | None
    reject_text: str
    quarantine_score: float | None
    subject_tag: str
    exempt_recipients: tuple[str, ...]
    recipients_by_name: Mapping[str, RecipientRules]
    login_quarantine_score: float | None


class Edit(NamedTuple):
    """Number 0 adds a field. Any other changes that field of this name, or deletes it if empty."""

    name: str
    number: int
    value: bytes


class Action(NamedTuple):
    name: str  # passed, tagged, observed, held, rejected or upheld
    edits: Sequence[Edit] = ()
    reply: str = ""  # the text of a 550 5.7.1
    hold_reason: str = ""


def decide(judgement: Judgement, policy: Policy) -> Action:
    verdict = judgement.verdict
    if judgement.reason is Reason.LOGIN:  # its header is that of any trusted mail
        verdict = Verdict(UNSURE, state=Reason.TRUSTED.value, model=verdict.model)
    present, subject = judgement.fields.ours, judgement.fields.subject
    if judgement.reason is Reason.UPHELD:
        return Action("upheld", _upholding(present, policy.observe))
    status = status_text(verdict, policy).encode()
    if policy.observe:
        removals = _removals([OBSERVER_HEADER], present)
        return Action("observed", [*removals, Edit(OBSERVER_HEADER, 0, status)])

    is_spam = verdict.label == SPAM
    refusal = _refusal(judgement, policy) if judgement.verdict.label == SPAM else None
    if refusal == "rejected":
        return Action("rejected", reply=policy.reject_text or Config.reject_text)
    stars = b"*" * min(int(shown_score(verdict.score, policy)), _MOST_STARS)
    values = (b"Yes" if is_spam else b"No", b"YES" * is_spam, status, stars)
    edits = _removals(SPAM_HEADERS, present)
    edits += [Edit(name, 0, text) for name, text in zip(SPAM_HEADERS, values, strict=True) if text]
    if is_spam and (tag := policy.subject_tag.encode()):
        if subject is None:
            edits.append(Edit("Subject", 0, tag))
        elif not subject.lstrip().startswith(tag):
            edits.append(Edit("Subject", 1, (tag + b" " + subject.lstrip()).rstrip()))
    if refusal == "held":
        reason = f"milterspam: {status_text(judgement.verdict, policy)}"
        return Action("held", edits, hold_reason=reason)
    return Action("tagged" if is_spam else "passed", edits)


def _refusal(judgement: Judgement, policy: Policy) -> str | None:
    """Whether spam is "rejected" or "held". Neither, unless every recipient would have it so."""
    envelope, score = judgement.envelope, judgement.firm_score
    if judgement.tag_only or not envelope.may_refuse:
        return None
    if judgement.reason is Reason.LOGIN:  # a thief chooses the recipients, so none is exempt
        return "held" if score >= (policy.login_quarantine_score or math.inf) else None
    if not (policy.reject_score or policy.quarantine_score or policy.recipients_by_name):
        return None

    def answer(recipient: str) -> str | None:
        if is_listed(recipient, policy.exempt_recipients):
            return None
        reject, hold = policy.reject_score or math.inf, policy.quarantine_score or math.inf
        for entry in reversed(entries_for(recipient, policy.recipients_by_name)):
            reject, hold = entry.reject_score or reject, entry.quarantine_score or hold
        if judgement.reason is Reason.BLOCKED:
            return "rejected" if reject < math.inf else None
        return "rejected" if score >= reject else "held" if score >= hold else None

    answers = set(map(answer, envelope.recipients or [""]))
    return answers.pop() if len(answers) == 1 else None


def status_text(verdict: Verdict, policy: Policy) -> str:
    answer = "Yes" if verdict.label == SPAM else "No"
    text = f"{answer}, score={shown_score(verdict.score, policy):.1f} required={SPAM_SCORE}"
    if verdict.model:
        text += f" model={verdict.model}"
    if verdict.state:
        text += f" state={verdict.state}"
    return f"{text} rule={verdict.rule}" if verdict.rule else text


def shown_score(score: float, policy: Policy) -> float:
    """To one decimal, but never rounded up onto a line that the score did not reach."""
    shown = round(score, 1)
    for line in SPAM_SCORE, policy.reject_score, policy.quarantine_score:
        if line is not None and score < line <= shown:
            return round(shown - 0.1, 1)
    return shown + 0.0  # not -0.0


def says_spam(fields: KeyFields, observe: bool) -> bool:
    """Whether the message came with a Yes in a field that we would otherwise replace."""
    names = [OBSERVER_HEADER] if observe else SPAM_HEADERS
    return any(any(fields.ours.get(name.lower(), ())) for name in names)


def _upholding(present: Mapping[str, Sequence[bool]], observe: bool) -> list[Edit]:
    """The Yes stays as it was written, any No goes, and the flags that rules test are all set."""
    answers = [OBSERVER_HEADER] if observe else SPAM_HEADERS[:3]
    edits = [e for e in _removals(answers, present) if not present[e.name.lower()][e.number - 1]]
    flags = [] if observe else [Edit("X-Spam", 0, b"Yes"), Edit("X-Spam-Flag", 0, b"YES")]
    return edits + [flag for flag in flags if not any(present.get(flag.name.lower(), ()))]


def _removals(names: Sequence[str], present: Mapping[str, Sequence[bool]]) -> list[Edit]:
    """Last first, because Postfix renumbers after each deletion and Sendmail does not."""
    return [
        Edit(name, number, b"")
        for name in (names if present else ())
        for number in range(len(present.get(name.lower(), ())), 0, -1)
    ]


@lru_cache(1024)
def is_within(address: str, networks: tuple[Network, ...]) -> bool:
    try:
        client = ipaddress.ip_address(address)
    except ValueError:
        return False
    client = getattr(client, "ipv4_mapped", None) or client
    return any(client in network for network in networks)
