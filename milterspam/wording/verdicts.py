"""Why a message got its verdict, and what became of it."""

import re

from ..config import SPAM_SCORE
from ..judgement import Reason

_REASONS = {
    Reason.GTUBE: "It holds the GTUBE test string.",
    Reason.BLOCKED: "Its sender is blocked.",
    Reason.WANTED: "Its recipient has rescued mail from this sender, or has written to them.",
    Reason.JUNKED: "Its recipient has junked this sender's mail twice.",
    Reason.LOGIN: "A user who had logged in sent it, so it was scored but not marked.",
    Reason.UNTRAINED: "There was no model to judge it by.",
    Reason.THIN: "It has too few known words to judge by.",
    Reason.TRUSTED: "It came from a trusted network or a logged-in user, and was not scored.",
    Reason.ALLOWED: "Its sender is allowed, so it was not scored.",
    Reason.ERROR: "It could not be read; the daemon's log says why.",
    Reason.UPHELD: "It came from a trusted network already tagged, and the tag was left on.",
}
_STATUS = re.compile(
    rb"^X-(?:Spam-Status|Milterspam):\s*(?:Yes|No),\s+score=(-?\d+\.\d)\s+required=\S+\s+model=(\w+)",
    re.I | re.M,
)
ACTIONS = {
    "passed": "Passed",
    "tagged": "Tagged as spam",
    "held": "Held in the queue",
    "rejected": "Rejected",
    "observed": "Only observed",
    "upheld": "Left tagged",
}


def why(reason: str, score: float, rule: str = "") -> str:
    """`reason` is a `Reason`, unless a later release recorded it."""
    if reason == Reason.SCORE:
        side = "at or above" if score >= SPAM_SCORE else "below"
        return f"Its content scored {score:.1f}, {side} the {SPAM_SCORE} at which spam begins."
    text = next((text for known, text in _REASONS.items() if known == reason), f"{reason}.")
    return f"{text} The rule is {rule}." if rule else text


def why_no_clues(is_marked: bool) -> str:
    if is_marked:
        return "Its clues are not on record: `history_subjects` was off, or a recipient was erased."
    return "Clues are kept only for mail that was tagged, held or rejected."


def earlier_verdict(raw: bytes, model_id: str) -> str:
    """A note, if the message's header holds the score of another model."""
    header = re.split(rb"\n\r?\n", raw[: 2**18], maxsplit=1)[0]
    if not (found := _STATUS.search(header)) or found[2].decode() == model_id:
        return ""
    score, model = found[1].decode(), found[2].decode()
    return f"Its header says {score}, from another model ({model}); this is today's verdict."
