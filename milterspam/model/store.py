"""The live model and its predecessor on disk, and the lock under which they change."""

import contextlib
import fcntl
import glob
import grp
import os
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..atomic import make_public_folder, replacing
from ..errors import UserError
from . import Model, trainings
from .file import DamagedModelError, decode, encode, load

_MODE = 0o640  # a model is made of words from private mail
_PATIENCE_SECONDS = 2


class ModelPlace(NamedTuple):
    model: str
    model_group: str


class Store:
    def __init__(self, place: ModelPlace) -> None:
        self.path = os.path.realpath(place.model) if os.path.islink(place.model) else place.model
        self._named_path = place.model
        self.previous_path = f"{self.path}.previous"
        self._group = group_id(place.model_group, self.path)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The kernel frees the lock of a killed process, so none is ever stale."""
        folder, name = os.path.split(os.path.abspath(self.path))
        if os.path.lexists(self.path) and not os.path.isfile(self.path):
            raise UserError(f"{self.path} is not a file; the model is one file")
        try:
            make_public_folder(folder)
            lock = os.open(f"{self.path}.lock", os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, _MODE)
        except PermissionError as error:
            raise UserError(
                f"this user may not write {error.filename}; run as the user who owns the model, "
                "or name another file with --model"
            ) from None
        try:
            _hand_over(lock, self.path)
            self._acquire(lock)
            for draft in glob.glob(glob.escape(f"{folder}/.{name}") + ".*.draft"):
                os.unlink(draft)
            yield
        finally:
            os.close(lock)

    def reference(self) -> Model | None:
        """The model that a candidate must stand comparison with."""
        if not os.path.exists(self.path):
            return None
        for path in self.path, self.previous_path:
            if os.path.exists(path):
                with contextlib.suppress(DamagedModelError):
                    return load(path)
        return None

    def install(self, model: Model) -> Model:
        """Returns the model as it will be loaded, with its id."""
        data = encode(model)
        self._replace(data, time.time())
        return decode(data, self.path)

    def roll_back(self) -> Model:
        """The two swap places, so a second rollback undoes the first."""
        if not os.path.exists(self.previous_path):
            raise UserError(f"there is no previous model at {self.previous_path}")
        data, trained_at = _read(self.previous_path)
        model = decode(data, self.previous_path)
        self._replace(data, trained_at)
        return model

    def record(self, record: trainings.Record) -> None:
        """Failing to write it must not hide how the training itself ended."""
        data = trainings.encode([*trainings.recent(self._named_path), record])
        path = trainings.path_of(self._named_path)
        with contextlib.suppress(OSError), self._writing(path, data, record.time):
            pass

    def _acquire(self, lock: int) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.05)
        raise UserError(f"another training holds the lock on {self.path}; try again when it ends")

    def _replace(self, data: bytes, trained_at: float) -> None:
        with self._writing(self.path, data, trained_at):
            # The new one is on disk by now, so a full disk cannot cost the predecessor.
            if not os.path.exists(self.path):
                return
            old, old_time = _read(self.path)
            if old == data and os.path.exists(self.previous_path):
                return
            try:
                decode(old, self.path)
                place = self.previous_path
            except UserError:
                place = f"{self.path}.unusable"
            with self._writing(place, old, old_time):
                pass

    @contextlib.contextmanager
    def _writing(self, path: str, data: bytes, trained_at: float) -> Iterator[None]:
        with replacing(path, _MODE, self._group) as file:
            file.write(data)
            file.flush()
            _hand_over(file.fileno(), path)
            os.utime(file.fileno(), (trained_at, trained_at))
            os.fsync(file.fileno())
            yield


def write_private(path: str, pieces: Iterable[bytes]) -> None:
    """A file beside the model that only the trainer reads, and that it can do without."""
    with replacing(path, 0o600, durable=False) as file:
        _hand_over(file.fileno(), path)
        file.writelines(pieces)


def _hand_over(descriptor: int, path: str) -> None:
    """Root leaves its files to the folder's owner, who trains every night."""
    if os.geteuid() == 0:
        os.fchown(descriptor, os.stat(os.path.dirname(path) or ".").st_uid, -1)


def _read(path: str) -> tuple[bytes, float]:
    with open(path, "rb") as file:
        return file.read(), os.fstat(file.fileno()).st_mtime


def group_id(name: str, live_path: str) -> int:
    """Where the named group does not exist, a new model takes the group of the old."""
    with contextlib.suppress(KeyError):
        return int(name) if name.isdecimal() else grp.getgrnam(name).gr_gid
    return os.stat(live_path).st_gid if os.path.exists(live_path) else -1
