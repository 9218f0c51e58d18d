"""`MODEL.recent/`: written by whoever may file corrections, and only read by the daemon.

    key                      32 random bytes, under which addresses are hashed
    tastes                   see tastes.py
    TIME.ID.LABEL            a correction's digest (digest.py), filed at TIME in nanoseconds
    TIME.ID.LABEL.MODEL      the same, once the model of that id has learned it

A learned digest stays until the training after, so that it counts again after a rollback.
"""

import contextlib
import os
import re
import stat
from typing import NamedTuple

from ..atomic import replacing
from ..errors import UserError
from .access import ENTER, READ, WRITE, grant

KEY, TASTES = "key", "tastes"
_KEY_BYTES = 32
_NAME = re.compile(r"(\d{1,20})\.([0-9a-f]{10})\.(spam|ham)(?:\.([0-9a-f]+))?", re.A)


class Entry(NamedTuple):
    name: str
    time: float
    id: str
    is_spam: bool
    learned_by: str  # a model's id, or empty


def path_of(model_path: str) -> str:
    return f"{model_path}.recent"


def name_of(time: float, correction_id: str, is_spam: bool) -> str:
    return f"{round(time * 1e9)}.{correction_id}.{'spam' if is_spam else 'ham'}"


def entries(model_path: str) -> list[Entry]:
    """Oldest first."""
    try:
        names = os.listdir(path_of(model_path))
    except FileNotFoundError:
        return []
    listed = [
        Entry(found[0], int(found[1]) / 1e9, found[2], found[3] == "spam", found[4] or "")
        for found in map(_NAME.fullmatch, names)
        if found
    ]
    return sorted(listed, key=lambda entry: (entry.time, entry.id))


def waiting(model_path: str) -> list[Entry]:
    """Those that no training has learned yet."""
    return [entry for entry in entries(model_path) if not entry.learned_by]


def read(model_path: str, name: str, most: int) -> tuple[bytes, bool]:
    """Its first bytes, and whether it is root's or the folder's owner's. No link is followed."""
    folder = path_of(model_path)
    descriptor = os.open(f"{folder}/{name}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        data = os.read(descriptor, min(most, status.st_size) * stat.S_ISREG(status.st_mode))
        return data, status.st_uid in (0, os.stat(folder).st_uid)
    finally:
        os.close(descriptor)


def read_key(model_path: str) -> bytes:
    key, is_trainers = read(model_path, KEY, _KEY_BYTES + 1)
    if len(key) != _KEY_BYTES or not is_trainers:
        raise UserError(f"{path_of(model_path)}/{KEY} is damaged; delete its folder, and train")
    return key


class Writer:
    """`readers` is the daemon's group, and `filers` one that may file corrections; or -1."""

    def __init__(self, model_path: str, readers: int, filers: int) -> None:
        self._model_path, self._path = model_path, path_of(model_path)
        self._readers, self._filers = readers, filers
        with contextlib.suppress(FileExistsError):
            os.mkdir(self._path, 0o700)
            if not os.geteuid():  # root leaves it to the user who trains
                owner = os.stat(os.path.dirname(self._path) or ".").st_uid
                os.chown(self._path, owner, -1, follow_symlinks=False)
        self._owner = os.lstat(self._path).st_uid
        if os.geteuid() in (0, self._owner):
            self._open_folder()
            self._open_key()
        self.key = read_key(model_path)

    def write(self, name: str, data: bytes) -> None:
        with replacing(f"{self._path}/{name}", 0o600) as file:
            self._share(file.fileno(), self._readers)
            file.write(data)

    def remove(self, entry: Entry) -> None:
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            os.unlink(f"{self._path}/{entry.name}")

    def mark_learned(self, entry: Entry, model_id: str) -> None:
        stem = entry.name.removesuffix(f".{entry.learned_by}")
        with contextlib.suppress(FileNotFoundError):
            os.rename(f"{self._path}/{entry.name}", f"{self._path}/{stem}.{model_id}")

    def _open_folder(self) -> None:
        descriptor = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            groups = {self._readers: READ | ENTER}
            if self._filers >= 0:  # who may add files, but not touch those of others
                groups[self._filers] = groups.get(self._filers, 0) | WRITE | ENTER
                if not (mode := os.fstat(descriptor).st_mode) & stat.S_ISVTX:
                    os.fchmod(descriptor, mode | stat.S_ISVTX)
            groups.pop(-1, None)
            grant(descriptor, READ | WRITE | ENTER, {}, groups)
        finally:
            os.close(descriptor)

    def _open_key(self) -> None:
        """Of two processes that make it at once, the first wins."""
        path = f"{self._path}/{KEY}"
        if not os.path.lexists(path):
            draft = f".{KEY}.{os.urandom(4).hex()}"
            self.write(draft, os.urandom(_KEY_BYTES))
            with contextlib.suppress(FileExistsError):
                os.link(f"{self._path}/{draft}", path)
            os.unlink(f"{self._path}/{draft}")
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if status.st_uid == self._owner and status.st_nlink == 1:
                self._share(descriptor, self._readers, self._filers)
        finally:
            os.close(descriptor)

    def _share(self, descriptor: int, *groups: int) -> None:
        if not os.geteuid():
            os.fchown(descriptor, self._owner, -1)
        readers = {group: READ for group in groups if group >= 0}
        grant(descriptor, READ | WRITE, {self._owner: READ}, readers)
