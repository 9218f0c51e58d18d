"""The record of one judged message. Headers, log, metrics and `explain` all read from it."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from .model import Clue, Model
from .reading import Content, Tokens

SPAM, HAM, UNSURE = "spam", "ham", "unsure"


class Envelope(NamedTuple):
    """What the MTA knows of a message. Stored mail has an empty one."""

    client_address: str = ""
    sender: str = ""
    recipients: Sequence[str] = ()
    client_name: str = ""  # only if the MTA has confirmed it in DNS, both ways
    login: str = ""  # by SASL
    queue_id: str = ""
    may_refuse: bool = True  # whether the front end can reject or hold it


class KeyFields(NamedTuple):
    """The header fields that are edited or logged, as they came, even of mail that is not read."""

    subject: bytes | None = None
    message_id: str = ""
    # For each field that bears one of our names, whether it says Yes. By lower-case name.
    ours: Mapping[str, Sequence[bool]] = MappingProxyType({})


class Reason(StrEnum):
    SCORE = "score"
    GTUBE = "gtube"
    # The rest leave a message unsure, and are shown as its state.
    UNTRAINED = "untrained"
    THIN = "thin"
    TRUSTED = "trusted"
    ALLOWED = "allowed"
    ERROR = "error"
    UPHELD = "upheld"  # from a trusted network, and already tagged; its state is "trusted"


class Verdict(NamedTuple):
    label: str
    score: float = 0.0
    probability: float = 0.5
    state: str = ""  # the reason, where it is not the message's content
    model: str = ""


class Judgement(NamedTuple):
    envelope: Envelope
    fields: KeyFields
    verdict: Verdict
    reason: Reason
    model: Model | None  # the one in use then, whatever has been loaded since
    content: Content | None = None  # None if the message was not read
    tokens: Tokens | None = None
    tag_only: bool = False  # whatever its score, it is neither rejected nor held

    def clues(self) -> list[Clue]:
        """Strongest first; none unless the score is the reason. Worked out only when asked for."""
        if self.reason is Reason.SCORE and self.model and self.tokens:
            return self.model.clues(self.tokens)
        return []
