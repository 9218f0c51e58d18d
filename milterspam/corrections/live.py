"""The corrections in use, which follow their folder. Trouble here leaves the model's verdicts."""

import os
import time
from threading import Thread

from ..errors import UserError, attempt, describe
from ..model import Model
from . import digest, folder
from .digest import Digest
from .folder import Entry
from .parties import Hasher
from .snapshot import Corrections
from .tastes import Kind, Tastes

_SETTLING_SECONDS = 1  # a second change within a tick of the clock leaves the folder's time as is


class LiveCorrections:
    def __init__(self) -> None:
        self.current: Corrections | None = None
        self.trouble = ""
        self._told = ""
        self._loaded: object = None
        self._loader: Thread | None = None
        self._model_id = ""
        self._digests: dict[Entry, tuple[Digest, float]] = {}

    def refresh(self, model_path: str, model: Model | None) -> str:
        """Returns any news, for the log. After the first, loading is left to a thread."""
        stamp = _stamp(model_path, model)
        # A forked process has no thread but its own, so it loads what its parent had not finished.
        if stamp != self._loaded and not (self._loader and self._loader.is_alive()):
            if self._loaded is None or stamp == ():
                self._load(model_path, model, stamp)
            else:
                self._loader = Thread(
                    target=self._load, args=(model_path, model, stamp), daemon=True
                )
                self._loader.start()
        is_new, self._told = self.trouble != self._told, self.trouble
        return self._told if is_new else ""

    def _load(self, model_path: str, model: Model | None, stamp: object) -> None:
        loaded = attempt(self._snapshot, model_path, model) if model and stamp else (None, "")
        if isinstance(loaded, BaseException):
            loaded = None, f"corrections wait for the next training: {describe(loaded)}"
        self.current, self.trouble = loaded
        self._loaded = stamp

    def _snapshot(self, model_path: str, model: Model) -> tuple[Corrections | None, str]:
        known, digests = self._digests if self._model_id == model.id else {}, {}
        for entry in folder.entries(model_path):
            if entry in known:
                digests[entry] = known[entry]
            elif entry.learned_by != model.id and (found := digest.load(model_path, entry)):
                score, is_thin = model.assess(found.bag)
                digests[entry] = found, 0.0 if is_thin else score
        self._model_id, self._digests = model.id, digests
        try:
            tastes, trouble = Tastes.load(model_path), ""
        except (UserError, OSError) as error:
            tastes, trouble = Tastes(), f"users' tastes are not in force: {describe(error)}"
        if not digests and not tastes.has(Kind.WANTED, Kind.JUNKED):
            return None, trouble
        return Corrections(model, Hasher(folder.read_key(model_path)), tastes, digests), trouble


def corrections_for(model_path: str, model: Model) -> tuple[Corrections | None, str]:
    """As they stand now, and any trouble in reading them."""
    live = LiveCorrections()
    live.refresh(model_path, model)
    return live.current, live.trouble


def _stamp(model_path: str, model: Model | None) -> object:
    """Empty if there is nothing to load."""
    try:
        status = os.stat(folder.path_of(model_path))
    except OSError:
        return ()
    is_settled = abs(time.time() - status.st_ctime) > _SETTLING_SECONDS
    return (model_path, model.id, status.st_ino, status.st_ctime_ns, is_settled) if model else ()
