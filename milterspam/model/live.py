"""The model in use, which follows its file and outlasts a bad one."""

import os
import time
from enum import StrEnum
from typing import Any, NamedTuple

from ..errors import UserError, describe
from . import Model
from .file import DamagedModelError, MissingModelError, NewerModelError, load


class TroubleKind(StrEnum):
    MISSING = "missing"
    CLOSED = "closed"  # to this user
    DAMAGED = "damaged"
    NEWER = "newer"
    FOREIGN = "foreign"  # a folder, or a file that never was a model
    UNREADABLE = "unreadable"  # any other fault of the system


_KINDS = {
    MissingModelError: TroubleKind.MISSING,
    DamagedModelError: TroubleKind.DAMAGED,
    NewerModelError: TroubleKind.NEWER,
    UserError: TroubleKind.FOREIGN,
    PermissionError: TroubleKind.CLOSED,
    OSError: TroubleKind.UNREADABLE,
}


class Trouble(NamedTuple):
    """Why the model file is not the one in use."""

    kind: TroubleKind
    text: str


class LiveModel:
    def __init__(self, path: str) -> None:
        self.path = path
        self.model: Model | None = None
        self.trouble: Trouble | None = None
        self._trained_at = 0.0
        self._seen: object = None

    def refresh(self) -> str:
        """Take up a changed model file, unless it is bad. Returns any news, for the log."""
        path = self.path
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
            self.model = model = load(path)
        except (UserError, OSError) as error:
            if isinstance(error, OSError):
                self._seen = None  # it may pass without the file changing
            kind = next(kind for cause, kind in _KINDS.items() if isinstance(error, cause))
            self.trouble = Trouble(kind, describe(error))
            kept = f"staying on model {self.model.id}" if self.model else "mail passes unscored"
            return "" if self.trouble == earlier_trouble else f"{self.trouble.text}: {kept}"
        self._trained_at, self.trouble = changed_at, None
        learned = f"{model.provenance.spam} spam and {model.provenance.ham} ham"
        return f"loaded model {model.id}: {len(model.keys)} features from {learned}"

    def summary(self) -> dict[str, Any] | None:
        if self.model is None:
            return None
        age = round(time.time() - self._trained_at)
        facts = {"id": self.model.id, "features": len(self.model.keys), "age_seconds": age}
        return facts | self.model.provenance._asdict()
