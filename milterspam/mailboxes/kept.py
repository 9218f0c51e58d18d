"""The trainer's own copies of spam and of corrections, since people empty their Junk folders.

    MODEL.kept/MAILBOX/TIME.FINGERPRINT.LABEL.EVIDENCE

Each file is a message as it was stored. TIME is when it arrived or, for a correction, when it was
filed. The file's mtime is when it was kept or last seen in Junk, and its age is counted from then.
MODEL.kept/.last-run is dated at the last listing, and holds its `junk_folders`, one to a line.
MODEL.kept/.rescued has a line `DIGEST TIME` for each rescued message, and when it was last seen.
"""

import contextlib
import hashlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..atomic import replacing
from .corrections import folder_name
from .files import Directory
from .gathering import LastRun
from .left_out import LeftOut, UnreadableError
from .samples import Evidence, Sample
from .shares import beyond_share
from .stored import Stored, read_all

_NAME = re.compile(r"(\d+)\.([0-9a-f]+)\.(spam|ham)\.(filed|untouched|correction)")
_DAY = 86400
_FEWEST_DAYS = 30  # for which a report of spam, or the fact of a rescue, is remembered


class KeptSettings(NamedTuple):
    model: str
    junk_folders: tuple[str, ...]
    keep_spam_days: int
    keep_ham_days: int
    max_kept_bytes: int
    max_message_bytes: int


class Copy(NamedTuple):
    sample: Sample  # not yet `kept` if it is still to be copied
    fingerprint: str
    last_seen: float


def folder_of(model_path: str) -> str:
    return f"{model_path}.kept"


def rescue_digest(mailbox: str, fingerprint: str) -> str:
    return hashlib.sha256(f"{mailbox}\0{fingerprint}".encode(errors="replace")).hexdigest()[:24]


class KeptMail:
    def __init__(self, settings: KeptSettings) -> None:
        self._settings, self._now = settings, time.time()
        self.folder = folder_of(settings.model)
        self._stamp, self._rescued = f"{self.folder}/.last-run", f"{self.folder}/.rescued"
        self._all = list(self._listing())
        self.copies = [copy for copy in self._all if not self._has_expired(copy)]

    def last_run(self) -> LastRun:
        arrivals = defaultdict(set)
        for sample, *_ in self.copies:
            if sample.is_spam:
                arrivals[sample.mailbox].add(int(sample.arrived))
        if not os.path.exists(self._stamp):
            return LastRun(arrivals=arrivals)
        junk_folders = Path(self._stamp).read_text(encoding="utf-8").splitlines()
        listed_at = os.path.getmtime(self._stamp)  # in the future, if the clock has stepped back
        return LastRun(listed_at * (listed_at <= self._now), tuple(junk_folders), arrivals)

    def rescues(self) -> dict[str, int]:
        text = Path(self._rescued).read_text("latin-1") if os.path.exists(self._rescued) else ""
        return {digest: int(seen) for digest, seen in re.findall(r"(\w+) (\d{1,12})\n", text)}

    def update(
        self,
        votes: Iterable[tuple[Sample, str]],
        overruled: Iterable[Sample],
        fingerprints: Mapping[Stored, str],
    ) -> None:
        """Follow each mailbox's latest vote on each fingerprint: keep, refresh or drop its copy.

        `fingerprints` are those of the copies that were read, which a new reader may have changed.
        """
        dropped, held = {sample.stored for sample in overruled}, {}
        for copy in sorted(self._all, key=_worth):
            if copy.sample.stored not in dropped:
                fingerprint = fingerprints.get(copy.sample.stored, copy.fingerprint)
                held[copy.sample.mailbox, fingerprint] = copy._replace(fingerprint=fingerprint)
        for sample, fingerprint in votes:
            if sample.kept or not sample.mailbox or sample.evidence is Evidence.TRAPPED:
                continue
            old = held.pop(key := (sample.mailbox, fingerprint), None)
            if old and _stands_for(old.sample, sample):
                held[key] = old._replace(last_seen=self._now)
            elif sample.evidence is Evidence.CORRECTION or (
                sample.is_spam and self._settings.keep_spam_days
            ):
                held[key] = Copy(sample, fingerprint, self._now)
        self._become(self._within_room(held.values()))

    def drop_expired_corrections(self) -> None:
        """Other copies age only while Junk is being watched."""
        for copy in self._all:
            if copy.sample.evidence is Evidence.CORRECTION and self._has_expired(copy):
                self._drop(copy.sample)

    def note_listing(self, listed_at: float, rescued: Iterable[str]) -> None:
        seen = self.rescues() | dict.fromkeys(rescued, int(listed_at))
        oldest = listed_at - _FEWEST_DAYS * _DAY
        lines = "".join(f"{digest} {when}\n" for digest, when in seen.items() if when > oldest)
        with self._as_owner():
            os.makedirs(self.folder, 0o700, exist_ok=True)
            if seen:
                with replacing(self._rescued, 0o600) as file:
                    file.write(lines.encode())
            with replacing(self._stamp, 0o600) as file:
                file.write("\n".join(self._settings.junk_folders).encode())
            os.utime(self._stamp, (listed_at, listed_at))

    def _listing(self) -> Iterator[Copy]:
        if not os.path.isdir(self.folder):
            return
        root = Directory.named(self.folder)
        try:
            for name in root.subfolders()[0]:
                folder, mailbox = root.child(name), unquote(name)
                for file, status in sorted(folder.files(LeftOut())):
                    if found := _NAME.fullmatch(file):
                        evidence, when = Evidence(found[4]), float(found[1])
                        voted = when + 1 if evidence is Evidence.CORRECTION else 0.0
                        identity = f"{folder.real_path}/{file} {status.st_size}"
                        stored = Stored(folder, file, status.st_size, identity)
                        sample = Sample(
                            stored, found[3] == "spam", mailbox, evidence, when, voted, True
                        )
                        yield Copy(sample, found[2], status.st_mtime)
        except OSError as error:
            error.filename = self.folder
            raise

    def _has_expired(self, copy: Copy) -> bool:
        days = self._settings.keep_spam_days
        if copy.sample.evidence is Evidence.CORRECTION:
            days = max(days, _FEWEST_DAYS) if copy.sample.is_spam else self._settings.keep_ham_days
        return self._now - copy.last_seen >= days * _DAY

    def _within_room(self, copies: Iterable[Copy]) -> list[Copy]:
        """Settled before anything is copied, so that a flood never reaches the disk."""
        fresh = sorted((copy for copy in copies if not self._has_expired(copy)), key=_worth)
        most = self._settings.max_message_bytes + 1
        sizes = [min(most, copy.sample.stored.size) for copy in fresh]
        owners = [copy.sample.mailbox for copy in fresh]
        cut = beyond_share(owners, sizes, self._settings.max_kept_bytes)
        return [copy for place, copy in enumerate(fresh) if place not in cut]

    def _become(self, wanted: list[Copy]) -> None:
        """New copies are written first, so that a failure loses nothing."""
        new = [copy for copy in wanted if not copy.sample.kept]
        new.sort(key=lambda copy: id(copy.sample.stored.shelf))
        raws = read_all((copy.sample.stored for copy in new), self._settings.max_message_bytes)
        paths, has_swollen = set(), False
        for copy, raw in zip(new, raws, strict=True):
            if not isinstance(raw, UnreadableError):  # else it was deleted since it was read
                paths.add(self._write(copy, raw))
                has_swollen |= len(raw) > copy.sample.stored.size
        staying = {copy.sample.stored: copy for copy in wanted if copy.sample.kept}
        with self._as_owner():
            for old in self._all:
                path, now = old.sample.stored.name, staying.get(old.sample.stored)
                with contextlib.suppress(FileNotFoundError):
                    if now and now.last_seen != old.last_seen:
                        os.utime(path, follow_symlinks=False)
                    if now and now.fingerprint != old.fingerprint:
                        os.rename(path, self._path(now))
                    if not now and path not in paths:
                        os.unlink(path)
        if has_swollen:  # compressed mail is kept unpacked
            self._all = list(self._listing())
            self._become(self._within_room(self._all))

    def _path(self, copy: Copy) -> str:
        sample, label = copy.sample, "spam" if copy.sample.is_spam else "ham"
        name = f"{max(0, int(sample.arrived))}.{copy.fingerprint}.{label}.{sample.evidence.value}"
        return f"{self.folder}/{folder_name(sample.mailbox)}/{name}"

    def _write(self, copy: Copy, raw: bytes) -> str:
        path = self._path(copy)
        with self._as_owner():
            if not os.path.isdir(os.path.dirname(path)):
                for folder in self.folder, os.path.dirname(path):
                    os.makedirs(folder, 0o700, exist_ok=True)
            # A correction's original is about to be deleted; Junk can be copied again.
            is_reported = copy.sample.evidence is Evidence.CORRECTION
            with replacing(path, 0o600, durable=is_reported) as file:
                file.write(raw)
        return path

    def _drop(self, sample: Sample) -> None:
        with self._as_owner(), contextlib.suppress(FileNotFoundError):
            os.unlink(sample.stored.name)

    @contextlib.contextmanager
    def _as_owner(self) -> Iterator[None]:
        """A run by root must leave nothing that the mail user's next run cannot open."""
        user = os.geteuid()
        os.seteuid(user or os.stat(os.path.dirname(self.folder) or ".").st_uid)
        try:
            yield
        finally:
            os.seteuid(user)


def _worth(copy: Copy) -> tuple[bool, float]:
    return copy.sample.evidence is Evidence.CORRECTION, copy.sample.arrived


def _stands_for(old: Sample, new: Sample) -> bool:
    return old.is_spam == new.is_spam and old.evidence in (new.evidence, Evidence.CORRECTION)
