"""A message to its judgement: reading, the sender rules, the model, then each recipient's say.

Trouble of ours is never evidence.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .config import Network, RecipientRules
from .errors import attempt, describe, log
from .identity import failure_clue, suspect_in
from .judgement import UNSURE, Envelope, Judgement, KeyFields, Reason, Verdict, scored, unscored
from .model import Model
from .policy import is_within, says_spam
from .reading import Content, Reader, Tokens
from .recipients import Corrections, Rules, for_recipients, settled_by
from .rules import SenderRules

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_TEXT = GTUBE.decode()
_NO_ENVELOPE, _NO_FIELDS = Envelope(), KeyFields()

_Reading = tuple[Content | None, Reason | None]  # with the reason why it cannot be scored


class FilterSettings(NamedTuple):
    max_message_bytes: int
    subject_tag: str
    observe: bool
    trusted_networks: tuple[Network, ...]
    allowed_senders: tuple[str, ...]
    blocked_senders: tuple[str, ...]
    recipients_by_name: Mapping[str, RecipientRules]
    authserv_id: str
    score_logins: bool
    login_quarantine_score: float | None


class Filter:
    """One model under one set of settings. When either changes, the daemon makes another."""

    def __init__(
        self,
        settings: FilterSettings,
        model: Model | None = None,
        corrections: Corrections | None = None,
    ) -> None:
        self.settings, self.model, self.corrections = settings, model, corrections
        trained_with = model.reader if model else Reader()
        self.reader = trained_with._replace(
            max_bytes=settings.max_message_bytes,
            subject_tag=settings.subject_tag or trained_with.subject_tag,
            authserv_id=settings.authserv_id,  # not the model's: it may have proved unsafe since
        )
        site = RecipientRules("", settings.allowed_senders, settings.blocked_senders)
        self._rules = SenderRules(site, settings.recipients_by_name)
        self._scores_logins = bool(settings.score_logins or settings.login_quarantine_score)

    def judgement_on(
        self, raw: bytes, envelope: Envelope = _NO_ENVELOPE, fields: KeyFields = _NO_FIELDS
    ) -> Judgement:
        """Never raises."""
        return self._concluded(attempt(self._read, raw, envelope, fields), envelope, fields)

    def judge(self, raw: bytes, envelope: Envelope = _NO_ENVELOPE) -> Verdict:
        return self.judgement_on(raw, envelope).verdict

    def judge_all(self, raws: Iterable[bytes], envelope: Envelope = _NO_ENVELOPE) -> list[Verdict]:
        """Each stage runs for all in a row, which keeps its code in the processor's cache."""
        readings = [
            attempt(self._read, raw, envelope, _NO_FIELDS, content)
            for raw, content in self.reader.in_bulk(raws)
        ]
        return [self._concluded(read, envelope, _NO_FIELDS).verdict for read in readings]

    def failed(self, error: BaseException, envelope: Envelope, fields: KeyFields) -> Judgement:
        log(f"could not score a message: {describe(error)}")
        reason = self._exemption(envelope, fields) or Reason.ERROR
        return self._unscored(reason, None, envelope, fields)

    def _exemption(self, envelope: Envelope, fields: KeyFields) -> Reason | None:
        """Why mail with this envelope is not marked by its score."""
        if is_within(envelope.client_address, self.settings.trusted_networks):
            is_tagged = says_spam(fields, self.settings.observe)
            return Reason.UPHELD if is_tagged else Reason.TRUSTED
        return Reason.TRUSTED if envelope.login else None

    def _read(
        self, raw: bytes, envelope: Envelope, fields: KeyFields, content: Content | None = None
    ) -> _Reading:
        reason = Reason.GTUBE if GTUBE in raw else None if self.model else Reason.UNTRAINED
        is_watched = self._scores_logins and envelope.login
        if not is_watched and (exemption := self._exemption(envelope, fields)):
            return None, reason if reason is Reason.GTUBE else exemption
        if reason and not self._rules.are_set:
            return None, reason
        content = content or self.reader.content(raw)
        return content, Reason.GTUBE if _GTUBE_TEXT in content.body else reason

    def _concluded(
        self, read: _Reading | BaseException, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        if isinstance(read, BaseException):
            return self.failed(read, envelope, fields)
        conclude = self._on_login if self._scores_logins and envelope.login else self._on_others
        judged = attempt(conclude, *read, envelope, fields)
        return judged if isinstance(judged, Judgement) else self.failed(judged, envelope, fields)

    def _on_login(
        self, content: Content | None, reason: Reason | None, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        """Only the shared model speaks: rules and taste are about mail from outside."""
        judged = self._shared(content, reason, envelope, fields)
        if judged.verdict.label == UNSURE:
            return self._shared(content, self._exemption(envelope, fields), envelope, fields)
        verdict = judged.verdict._replace(state=Reason.LOGIN.value)
        return judged._replace(verdict=verdict, reason=Reason.LOGIN, tag_only=False)

    def _on_others(
        self, content: Content | None, reason: Reason | None, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        rules: Rules = {}
        if self._rules.are_set and content:
            suspect = suspect_in(content, envelope)
            rules = {to: self._rules.rule_for(suspect, to) for to in ("", *envelope.recipients)}
            bare = self._unscored(reason or Reason.UNTRAINED, content, envelope, fields)
            if settled := settled_by(rules, bare):
                return settled
        shared = self._shared(content, reason, envelope, fields)
        if reason is not Reason.GTUBE and (self.corrections or any(rules.values())):
            return for_recipients(shared, rules, self.corrections)
        return shared

    def _shared(
        self, content: Content | None, reason: Reason | None, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        """What holds for everyone, before any rule or correction."""
        if reason:
            return self._unscored(reason, content, envelope, fields)
        assert content and self.model
        tokens = Tokens(content, self.reader.as_in_paper)
        score, is_thin = self.model.assess(tokens)
        reason = Reason.THIN if is_thin else Reason.SCORE
        verdict = unscored(reason, self.model) if is_thin else scored(score, self.model)
        judged = Judgement(envelope, fields, verdict, reason, self.model, content, tokens)
        if content.origin.has_failed and reason is Reason.SCORE and not self.reader.as_in_paper:
            return judged.with_clues([failure_clue(content.origin, self.model)])
        return judged

    def _unscored(
        self, reason: Reason, content: Content | None, envelope: Envelope, fields: KeyFields
    ) -> Judgement:
        verdict, tag_only = unscored(reason, self.model), bool(self._exemption(envelope, fields))
        return Judgement(envelope, fields, verdict, reason, self.model, content, tag_only=tag_only)
