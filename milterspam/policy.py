"""What is done with a message: which mail is scored, and the header edits or SMTP reply."""

import ipaddress
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from .config import SPAM_SCORE, Config, Network

SPAM, HAM, UNSURE = "spam", "ham", "unsure"
SPAM_HEADERS = ("X-Spam", "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level")
OBSERVER_HEADER = "X-Milterspam"
_MOST_STARS = 50


class Verdict(NamedTuple):
    label: str
    score: float = 0.0
    probability: float = 0.5
    state: str = ""  # why it is unsure: untrained, thin, trusted, allowed or error
    model: str = ""


class Envelope(NamedTuple):
    client_address: str = ""
    sender: str = ""
    recipients: Sequence[str] = ()
    authenticated: bool = False
    from_command_line: bool = False  # refusing such mail would bounce it


class Edit(NamedTuple):
    """Number 0 adds a field. Any other changes that field of this name, or deletes it if empty."""

    name: str
    number: int
    value: bytes


class Action(NamedTuple):
    name: str  # passed, tagged, observed, held or rejected
    edits: Sequence[Edit] = ()
    reply: str = ""  # the text of a 550 5.7.1
    hold_reason: str = ""


def reason_to_skip(envelope: Envelope, config: Config) -> str:
    if envelope.authenticated or _is_within(envelope.client_address, config.trusted_networks):
        return "trusted"
    return "allowed" if _matches(envelope.sender, config.allowed_senders) else ""


def decide(
    verdict: Verdict,
    envelope: Envelope,
    present: Mapping[str, int],
    subject: bytes | None,
    config: Config,
) -> Action:
    """`present` counts the message's own fields with our names, by lower-case name."""
    status = status_text(verdict, config).encode()
    if config.observe:
        removals = _removals([OBSERVER_HEADER], present)
        return Action("observed", [*removals, Edit(OBSERVER_HEADER, 0, status)])

    is_spam = verdict.label == SPAM
    is_exempt = is_spam and (
        envelope.from_command_line
        or any(_matches(to, config.exempt_recipients) for to in envelope.recipients)
    )

    def reaches(line: float | None) -> bool:
        return is_spam and not is_exempt and line is not None and verdict.score >= line

    if reaches(config.reject_score):
        return Action("rejected", reply=config.reject_text or Config.reject_text)
    stars = b"*" * min(int(shown_score(verdict.score, config)), _MOST_STARS)
    values = (b"Yes" if is_spam else b"No", b"YES" * is_spam, status, stars)
    edits = _removals(SPAM_HEADERS, present)
    edits += [Edit(name, 0, text) for name, text in zip(SPAM_HEADERS, values, strict=True) if text]
    if is_spam and (tag := config.subject_tag.encode()):
        if subject is None:
            edits.append(Edit("Subject", 0, tag))
        elif not subject.lstrip().startswith(tag):
            edits.append(Edit("Subject", 1, (tag + b" " + subject.lstrip()).rstrip()))
    if reaches(config.quarantine_score):
        return Action("held", edits, hold_reason=f"milterspam: {status.decode()}")
    return Action("tagged" if is_spam else "passed", edits)


def status_text(verdict: Verdict, config: Config) -> str:
    answer = "Yes" if verdict.label == SPAM else "No"
    text = f"{answer}, score={shown_score(verdict.score, config):.1f} required={SPAM_SCORE}"
    if verdict.model:
        text += f" model={verdict.model}"
    return f"{text} state={verdict.state}" if verdict.state else text


def shown_score(score: float, config: Config) -> float:
    """To one decimal, but never rounded up onto a line that the score did not reach."""
    shown = round(score, 1)
    for line in SPAM_SCORE, config.reject_score, config.quarantine_score:
        if line is not None and score < line <= shown:
            return round(shown - 0.1, 1)
    return shown + 0.0  # not -0.0


def _removals(names: Sequence[str], present: Mapping[str, int]) -> list[Edit]:
    """Last first, because Postfix renumbers after each deletion and Sendmail does not."""
    return [
        Edit(name, number, b"")
        for name in (names if present else ())
        for number in range(present.get(name.lower(), 0), 0, -1)
    ]


def _matches(address: str, patterns: tuple[str, ...]) -> bool:
    if not patterns:
        return False
    local, at, domain = address.lower().rpartition("@")
    if not at:
        local, domain = domain, ""
    users = {local, local.partition("+")[0]}
    return not {f"@{domain}", *users, *(f"{user}@{domain}" for user in users)}.isdisjoint(patterns)


@lru_cache(1024)
def _is_within(address: str, networks: tuple[Network, ...]) -> bool:
    try:
        client = ipaddress.ip_address(address)
    except ValueError:
        return False
    client = getattr(client, "ipv4_mapped", None) or client
    return any(client in network for network in networks)
