"""A message to its judgement: reading, then the model. Trouble of ours is never evidence."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from .config import SPAM_SCORE, Config, Network
from .errors import attempt, describe, log
from .judgement import HAM, SPAM, UNSURE, Envelope, Judgement, KeyFields, Reason, Verdict
from .model import Model
from .model.live import LiveModel
from .policy import is_listed, is_within, says_spam
from .reading import Bag, Content, Reader, Tokens

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
GTUBE_SCORE = 1000.0
_GTUBE_TEXT = GTUBE.decode()
_NO_ENVELOPE, _NO_FIELDS = Envelope(), KeyFields()


class FilterSettings(NamedTuple):
    max_message_bytes: int
    subject_tag: str
    observe: bool
    trusted_networks: tuple[Network, ...]
    allowed_senders: tuple[str, ...]


def verdict_on(tokens: Tokens | Bag, model: Model) -> Verdict:
    score, is_thin = model.assess(tokens)
    if is_thin:
        return _unscored(Reason.THIN, model)
    label = SPAM if score >= SPAM_SCORE else HAM
    return Verdict(label, score, model.scale.probability(score), "", model.id)


def _unscored(reason: Reason, model: Model | None) -> Verdict:
    if reason is Reason.GTUBE:
        return Verdict(SPAM, GTUBE_SCORE, 1.0, "", model.id if model else "")
    state = (Reason.TRUSTED if reason is Reason.UPHELD else reason).value
    if model is None:
        return Verdict(UNSURE, state=state)
    return Verdict(UNSURE, 0.0, model.scale.probability(0.0), state, model.id)


class Filter:
    """One model under one set of settings. When either changes, the daemon makes another."""

    def __init__(self, settings: FilterSettings | Config, model: Model | None = None) -> None:
        self.settings, self.model = settings, model
        self.config: Any = settings
        trained_with = model.reader if model else Reader()
        self.reader = trained_with._replace(
            max_bytes=settings.max_message_bytes,
            subject_tag=settings.subject_tag or trained_with.subject_tag,
        )

    def judgement_on(
        self, raw: bytes, envelope: Envelope = _NO_ENVELOPE, fields: KeyFields = _NO_FIELDS
    ) -> Judgement:
        """Never raises."""
        return self._concluded(attempt(self._read, raw, envelope, fields), envelope, fields)

    def judge(self, raw: bytes, envelope: Envelope = _NO_ENVELOPE) -> Verdict:
        return self.judgement_on(raw, envelope).verdict

    def judge_all(self, raws: Iterable[bytes], envelope: Envelope = _NO_ENVELOPE) -> list[Verdict]:
        """Each stage runs for all in a row, which keeps its code in the processor's cache."""
        readings = [attempt(self._read, raw, envelope, _NO_FIELDS) for raw in raws]
        return [self._concluded(read, envelope, _NO_FIELDS).verdict for read in readings]

    def failed(self, error: BaseException, envelope: Envelope, fields: KeyFields) -> Judgement:
        log(f"could not score a message: {describe(error)}")
        return self._concluded(self._exemption(envelope, fields) or Reason.ERROR, envelope, fields)

    def _exemption(self, envelope: Envelope, fields: KeyFields) -> Reason | None:
        """Why mail with this envelope is not scored."""
        if is_within(envelope.client_address, self.settings.trusted_networks):
            is_tagged = says_spam(fields, self.settings.observe)
            return Reason.UPHELD if is_tagged else Reason.TRUSTED
        if envelope.login:
            return Reason.TRUSTED
        return Reason.ALLOWED if is_listed(envelope.sender, self.settings.allowed_senders) else None

    def _read(self, raw: bytes, envelope: Envelope, fields: KeyFields) -> Content | Reason:
        """The content, or the reason why it is not scored."""
        if GTUBE in raw:
            return Reason.GTUBE
        if exemption := self._exemption(envelope, fields):
            return exemption
        if self.model is None:
            return Reason.UNTRAINED
        content = self.reader.content(raw)
        return Reason.GTUBE if _GTUBE_TEXT in content.body else content

    def _concluded(
        self, read: Content | Reason | BaseException, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        if isinstance(read, Reason):
            verdict, tag_only = _unscored(read, self.model), bool(self._exemption(envelope, fields))
            return Judgement(envelope, fields, verdict, read, self.model, tag_only=tag_only)
        if isinstance(read, BaseException):
            return self.failed(read, envelope, fields)
        scored = attempt(self._scored, read, envelope, fields)
        return scored if isinstance(scored, Judgement) else self.failed(scored, envelope, fields)

    def _scored(self, content: Content, envelope: Envelope, fields: KeyFields) -> Judgement:
        assert self.model
        tokens = Tokens(content, self.reader.as_in_paper)
        verdict = verdict_on(tokens, self.model)
        reason = Reason.THIN if verdict.state else Reason.SCORE
        return Judgement(envelope, fields, verdict, reason, self.model, content, tokens)

    def refresh(self) -> None:
        self._live = LiveModel(self.config.model)
        self._live.refresh()
        self.trouble = self._live.trouble.text if self._live.trouble else ""

    def summary(self) -> dict[str, Any] | None:
        return self._live.summary()
