"""The record of one judged message. Headers, log, metrics and `explain` all read from it."""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from types import MappingProxyType
from typing import NamedTuple

from .config import SPAM_SCORE
from .model import Clue, Model
from .reading import Content, Tokens
from .rules import Rule

SPAM, HAM, UNSURE = "spam", "ham", "unsure"
GTUBE_SCORE, BLOCKED_SCORE = 1000.0, 100.0


class Via(Enum):
    """How a message reached us, which settles what in it the sender cannot have written."""

    STORE = auto()  # delivery has added Return-Path and the site's Received lines
    MILTER = auto()  # the envelope names the sender and the client
    SPAMD = auto()  # the caller may have added nothing


class Envelope(NamedTuple):
    """What the MTA knows of a message. Stored mail has an empty one."""

    client_address: str = ""
    sender: str = ""
    recipients: Sequence[str] = ()
    client_name: str = ""  # only if the MTA has confirmed it in DNS, both ways
    login: str = ""  # by SASL
    queue_id: str = ""
    may_refuse: bool = True  # whether the front end can reject or hold it
    via: Via = Via.STORE


class KeyFields(NamedTuple):
    """The header fields that are edited or logged, as they came, even of mail that is not read."""

    subject: bytes | None = None
    message_id: str = ""
    # For each field that bears one of our names, whether it says Yes. By lower-case name.
    ours: Mapping[str, Sequence[bool]] = MappingProxyType({})


class Reason(StrEnum):
    SCORE = "score"
    GTUBE = "gtube"
    # These are shown as a message's state,
    BLOCKED = "blocked"
    WANTED = "wanted"  # by its recipient's taste
    JUNKED = "junked"  # likewise
    LOGIN = "login"  # a SASL user's, scored but never marked
    # and so are these, which leave it unsure.
    UNTRAINED = "untrained"
    THIN = "thin"
    TRUSTED = "trusted"
    ALLOWED = "allowed"
    ERROR = "error"
    UPHELD = "upheld"  # from a trusted network, and already tagged; its state is "trusted"


class Taste(Enum):
    """What a recipient has shown of a sender."""

    WANTED = auto()  # proven, and rescued or written to
    LIKELY = auto()  # the same, but known only by a client that has brought their mail before
    JUNKED = auto()


class Verdict(NamedTuple):
    label: str
    score: float = 0.0
    probability: float = 0.5
    state: str = ""  # the reason, where it is not the message's content
    model: str = ""
    rule: str = ""  # the label of the administrator's rule that decided


def scored(score: float, model: Model, state: str = "") -> Verdict:
    label = SPAM if score >= SPAM_SCORE else HAM
    return Verdict(label, score, model.scale.probability(score), state, model.id)


def unscored(reason: Reason, model: Model | None) -> Verdict:
    if reason is Reason.GTUBE:
        return Verdict(SPAM, GTUBE_SCORE, 1.0, "", model.id if model else "")
    if reason is Reason.BLOCKED:
        return Verdict(SPAM, BLOCKED_SCORE, 1.0, reason.value, model.id if model else "")
    state = (Reason.TRUSTED if reason is Reason.UPHELD else reason).value
    if model is None:
        return Verdict(UNSURE, state=state)
    return Verdict(UNSURE, 0.0, model.scale.probability(0.0), state, model.id)


class Judgement(NamedTuple):
    envelope: Envelope
    fields: KeyFields
    verdict: Verdict
    reason: Reason
    model: Model | None  # the one in use then, whatever has been loaded since
    content: Content | None = None  # None if the message was not read
    tokens: Tokens | None = None
    tag_only: bool = False  # whatever its score, it is neither rejected nor held
    rule: Rule | None = None
    extra_clues: Sequence[Clue] = ()  # beside the model's: of DMARC, corrections and taste
    recipients_differ: bool = False  # so that the site's own answer was given

    @property
    def is_summed(self) -> bool:
        """Whether the score is the model's base score plus the shares of `clues`."""
        return self.tokens is not None and self.verdict.label != UNSURE

    @property
    def firm_score(self) -> float:
        """The score that can get it rejected or held: without what no training has weighed."""
        return self.verdict.score - sum(max(clue.share, 0) for clue in self.extra_clues)

    def with_clues(self, clues: Sequence[Clue], reason: Reason = Reason.SCORE) -> "Judgement":
        """A thin message starts from 0, and stays unsure unless these make it spam."""
        score = self.verdict.score + sum(clue.share for clue in clues)
        is_thin = self.reason is Reason.THIN
        if not (clues and self.model and self.tokens) or (is_thin and score < SPAM_SCORE):
            return self
        if is_thin:
            own_score = self.model.assess(self.tokens).score
            clues = [
                *clues,
                Clue("(too few known words: its own clues are void)", -own_score, 0, 0),
            ]
        verdict = scored(score, self.model, "" if reason is Reason.SCORE else reason.value)
        extra_clues = (*self.extra_clues, *clues)
        return self._replace(verdict=verdict, reason=reason, extra_clues=extra_clues)

    def clues(self, most: int | None = None) -> list[Clue]:
        """Strongest first. Worked out only when asked for."""
        if not (self.is_summed and self.model and self.tokens):
            return []
        clues = [*self.extra_clues, *self.model.clues(self.tokens, most)]
        return sorted(clues, key=lambda clue: -abs(clue.share))[:most]
