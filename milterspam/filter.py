"""The one call that every front end makes, the one failure policy, and the model's reload."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .config import SPAM_SCORE, Config
from .errors import UserError, describe, log
from .model import Model
from .model import file as model_file
from .policy import HAM, SPAM, UNSURE, Envelope, Verdict, reason_to_skip
from .reading import Bag, Content, Reader, Tokens

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
GTUBE_SCORE = 1000.0
_GTUBE_TEXT = GTUBE.decode()

T = TypeVar("T")


def verdict_on(tokens: Tokens | Bag, model: Model) -> Verdict:
    score, is_thin = model.assess(tokens)
    if is_thin:
        return unsure("thin", model)
    label = SPAM if score >= SPAM_SCORE else HAM
    return Verdict(label, score, model.scale.probability(score), "", model.id)


def unsure(state: str, model: Model | None) -> Verdict:
    if model is None:
        return Verdict(UNSURE, state=state)
    return Verdict(UNSURE, 0.0, model.scale.probability(0.0), state, model.id)


def _scored(content: Content, model: Model) -> Verdict:
    return verdict_on(Tokens(content, model.reader.as_in_paper), model)


def _guarded(
    stage: Callable[..., T], given: object, model: Model | None, *more: object
) -> T | Verdict:
    try:
        return stage(given, model, *more)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        log(f"could not score a message: {describe(error)}")
        return unsure("error", model)


class Filter:
    def __init__(self, config: Config, model: Model | None = None) -> None:
        self.config = config
        self.model = model
        self._trained_at = 0.0
        self.trouble = ""  # why the model file is not the one in use
        self._seen: object = None

    def judge(self, raw: bytes, envelope: Envelope | None = None) -> Verdict:
        """Never raises: trouble of ours is no evidence against a message."""
        return self.judge_all([raw], envelope)[0]

    def judge_all(self, raws: Iterable[bytes], envelope: Envelope | None = None) -> list[Verdict]:
        """Each stage runs for all in a row, which keeps its code in the processor's cache."""
        model = self.model
        results = [_guarded(self._opened, raw, model, envelope) for raw in raws]
        return [
            result if isinstance(result, Verdict) else _guarded(_scored, result, model)
            for result in results
        ]

    def _opened(
        self, raw: bytes, model: Model | None, envelope: Envelope | None
    ) -> Verdict | Content:
        if GTUBE not in raw:
            if envelope and (reason := reason_to_skip(envelope, self.config)):
                return unsure(reason, model)
            if model is None:
                return unsure("untrained", model)
            if _GTUBE_TEXT not in (content := self.reader_of(model).content(raw)).body:
                return content
        return Verdict(SPAM, GTUBE_SCORE, 1.0, "", model.id if model else "")

    def reader_of(self, model: Model) -> Reader:
        tag = self.config.subject_tag or model.reader.subject_tag
        return Reader(model.reader.as_in_paper, self.config.max_message_bytes, tag)

    def summary(self) -> dict[str, Any] | None:
        if self.model is None:
            return None
        age = round(time.time() - self._trained_at)
        facts = {"id": self.model.id, "features": len(self.model.keys), "age_seconds": age}
        return facts | self.model.provenance._asdict()

    def refresh(self) -> str:
        """Take up a changed model file, unless it is bad. Returns any news, for the log."""
        path = self.config.model
        try:
            status = os.stat(path)
            stamp: object = (path, status.st_ino, status.st_size, status.st_ctime_ns)
            changed_at = status.st_mtime
        except OSError as error:
            stamp, changed_at = (path, error.errno), 0.0
        if stamp == self._seen:
            return ""
        self._seen, earlier_trouble = stamp, self.trouble
        try:
            self.model = model = model_file.load(path)
        except (UserError, OSError) as error:
            if isinstance(error, OSError):
                self._seen = None  # it may pass without the file changing
            self.trouble = describe(error)
            kept = f"staying on model {self.model.id}" if self.model else "mail passes unscored"
            return "" if self.trouble == earlier_trouble else f"{self.trouble}: {kept}"
        self._trained_at, self.trouble = changed_at, ""
        learned = f"{model.provenance.spam} spam and {model.provenance.ham} ham"
        return f"loaded model {model.id}: {len(model.keys)} features from {learned}"
