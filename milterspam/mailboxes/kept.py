"""The trainer's own copies of spam and of corrections, since people empty their Junk folders.

    MODEL.kept/MAILBOX/TIME.FINGERPRINT.LABEL.EVIDENCE

Each file is a message as it was stored. TIME is when it arrived or, for a correction, when it was
filed. The file's mtime is when it was last seen in Junk, and its age is counted from then.
MODEL.kept/.last-run is dated at the last listing, and holds its `junk_folders`, one to a line.
"""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..atomic import replacing
from ..config import Config
from .corrections import folder_name
from .samples import Evidence, LastRun, Sample
from .shares import beyond_share
from .stored import Stored, UnreadableError

_NAME = re.compile(r"(\d+)\.([0-9a-f]+)\.(spam|ham)\.(filed|untouched|correction)")
_DAY = 86400


class Copy(NamedTuple):
    sample: Sample
    fingerprint: str
    last_seen: float
    size: int


class KeptMail:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.folder = f"{config.model}.kept"
        self._stamp = os.path.join(self.folder, ".last-run")

    def last_run(self) -> LastRun:
        if not os.path.exists(self._stamp):
            return LastRun()
        junk_folders = Path(self._stamp).read_text(encoding="utf-8").splitlines()
        return LastRun(os.path.getmtime(self._stamp), tuple(junk_folders))

    def copies(self) -> list[Copy]:
        return [copy for copy in self._all() if not self._has_expired(copy)]

    def update(self, votes: Iterable[tuple[Sample, str]], listed_at: float | None) -> None:
        """Follow each mailbox's latest vote on each fingerprint: keep, refresh or drop its copy."""
        held = {(copy.sample.mailbox, copy.fingerprint): copy.sample for copy in self._all()}
        for sample, fingerprint in votes:
            if sample.kept or not sample.mailbox:
                continue
            old = held.get((sample.mailbox, fingerprint))
            wanted = sample.evidence is Evidence.CORRECTION or (
                sample.is_spam and self._config.keep_spam_days > 0
            )
            if old and old.is_spam == sample.is_spam and _is_as_strong(old, sample):
                os.utime(old.stored.path, follow_symlinks=False)
                continue
            if wanted:
                self._keep(sample, fingerprint)
            if old and old.stored.path != self._path(sample, fingerprint):
                self.drop(old)
        self._trim()
        if listed_at is not None:
            with self._as_owner():
                os.makedirs(self.folder, 0o700, exist_ok=True)
                with replacing(self._stamp, 0o600) as file:
                    file.write("\n".join(self._config.junk_folders).encode())
                os.utime(self._stamp, (listed_at, listed_at))

    def drop(self, sample: Sample) -> None:
        with self._as_owner(), contextlib.suppress(FileNotFoundError):
            os.unlink(sample.stored.path)

    def _all(self) -> Iterator[Copy]:
        if not os.path.isdir(self.folder):
            return
        for mailbox in sorted(os.listdir(self.folder)):
            folder = os.path.join(self.folder, mailbox)
            if os.path.islink(folder) or not os.path.isdir(folder):
                continue
            for found in filter(None, map(_NAME.fullmatch, sorted(os.listdir(folder)))):
                path, when = os.path.join(folder, found[0]), float(found[1])
                evidence, status = Evidence(found[4]), os.lstat(path)
                voted = when + 1 if evidence is Evidence.CORRECTION else 0.0
                sample = Sample(
                    Stored(path), found[3] == "spam", unquote(mailbox), evidence, when, voted, True
                )
                yield Copy(sample, found[2], status.st_mtime, status.st_size)

    def _has_expired(self, copy: Copy) -> bool:
        is_reported = copy.sample.evidence is Evidence.CORRECTION
        days = max(self._config.keep_spam_days, 30 if is_reported else 0)
        return copy.sample.is_spam and time.time() - copy.last_seen > days * _DAY

    def _path(self, sample: Sample, fingerprint: str) -> str:
        label = "spam" if sample.is_spam else "ham"
        name = f"{max(0, int(sample.arrived))}.{fingerprint}.{label}.{sample.evidence.value}"
        return os.path.join(self.folder, folder_name(sample.mailbox), name)

    def _keep(self, sample: Sample, fingerprint: str) -> None:
        try:
            raw = sample.stored.read(self._config.max_message_bytes)
        except UnreadableError:
            return  # deleted since it was read
        path = self._path(sample, fingerprint)
        with self._as_owner():
            for folder in self.folder, os.path.dirname(path):
                os.makedirs(folder, 0o700, exist_ok=True)
            # A correction's original is about to be deleted; Junk can be copied again.
            with replacing(path, 0o600, durable=sample.evidence is Evidence.CORRECTION) as file:
                file.write(raw)

    def _trim(self) -> None:
        def worth(copy: Copy) -> tuple[bool, float]:
            return copy.sample.evidence is Evidence.CORRECTION, copy.sample.arrived

        copies = []
        for copy in sorted(self._all(), key=worth):
            if self._has_expired(copy):
                self.drop(copy.sample)
            else:
                copies.append(copy)
        owners, sizes = [copy.sample.owner for copy in copies], [copy.size for copy in copies]
        for place in beyond_share(owners, sizes, self._config.max_kept_bytes):
            self.drop(copies[place].sample)

    @contextlib.contextmanager
    def _as_owner(self) -> Iterator[None]:
        """A run by root must leave nothing that the mail user's next run cannot open."""
        user = os.geteuid()
        os.seteuid(user or os.stat(os.path.dirname(os.path.abspath(self.folder))).st_uid)
        try:
            yield
        finally:
            os.seteuid(user)


def _is_as_strong(old: Sample, new: Sample) -> bool:
    return old.evidence in (new.evidence, Evidence.CORRECTION)
