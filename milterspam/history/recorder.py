"""A worker's way into the history. Judging only queues an entry; a thread does all the I/O."""

import contextlib
import os
import re
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import attempt, describe, log
from ..judgement import Judgement
from ..reading.addresses import only_address
from ..reading.fields import Fields
from . import writing
from .entry import Entry, is_marked
from .file import BLOCK, Fault, HistoryError, for_writing, translating

CLUES = 8
_FLUSH_SECONDS = 0.5
_EXPIRY_SECONDS = 60
_LOCK_SECONDS = 1.0
_STOP_SECONDS = 5.0
_MOST_WAITING = 50_000  # recipients, while the file cannot be written
_SUBJECT_CHARS = 200
_HEADER_BYTES = 2**15
_FROM_OR_END = re.compile(rb"\n(?:(?i:from):(.{0,998}(?:\n[ \t].{0,998}){0,3})|\r?\n)")
_NO_FIELDS = Fields(b"")


class HistorySettings(NamedTuple):
    history_file: str
    history_days: int
    history_subjects: bool
    max_history_bytes: int


class Trouble(NamedTuple):
    fault: Fault
    text: str


class Recorder:
    def __init__(self, settings: HistorySettings, count_loss: Callable[[], None]) -> None:
        self.settings, self._count_loss = settings, count_loss
        self.trouble: Trouble | None = None
        self._queue: deque[Entry] = deque(maxlen=_MOST_WAITING)
        self._unwritten: list[Entry] = []
        self._database: sqlite3.Connection | None = None
        self._opened: object = None
        self._expire_at, self._has_removed, self._has_failed = 0.0, False, False

    def record(self, judgement: Judgement, action: str, shown_score: float, raw: bytes) -> None:
        """Never raises or waits. It may run on any thread."""
        if self.settings.history_file:
            in_full = self.settings.history_subjects
            entry = attempt(entry_of, judgement, action, shown_score, raw, in_full)
            if isinstance(entry, BaseException):
                log(f"could not record a verdict: {describe(entry)}")
            else:
                self._queue.append(entry)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """At the end, what is queued is written."""
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=(stop,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(_STOP_SECONDS)

    def _run(self, stop: threading.Event) -> None:
        has_more = self._step()
        while not stop.wait(_FLUSH_SECONDS / 10 if has_more else _FLUSH_SECONDS):
            has_more = self._step()
        self._step()
        self._close()

    def _step(self) -> bool:
        """Returns whether more may be waiting to be removed."""
        self._unwritten += [self._queue.popleft() for _ in range(len(self._queue))]
        settings, earlier, has_more = self.settings, self.trouble, False
        try:
            with translating(settings.history_file):
                has_more = self._write(settings)
        except Exception as error:
            fault = error.fault if isinstance(error, HistoryError) else Fault.DAMAGED
            # Workers that start together may be refused a lock once, with no wait.
            if fault is not Fault.LOCKED or self._has_failed:
                self.trouble = Trouble(fault, describe(error))
            self._has_failed = True
            self._close()
            self._shed(_MOST_WAITING if isinstance(error, HistoryError) else 0)
        if self.trouble != earlier:
            log(f"{self.trouble.text}; mail goes on" if self.trouble else "the history works again")
        return has_more

    def _write(self, settings: HistorySettings) -> bool:
        if not settings.history_file:
            self._unwritten, self.trouble = [], None
            self._close()
            return False
        database, has_more = self._open(settings), False
        if time.monotonic() >= self._expire_at:
            has_more = writing.expire(database, time.time() - settings.history_days * 86400)
        elif not self._unwritten:
            return False
        while self._unwritten:
            writing.add(database, self._unwritten[:BLOCK])
            del self._unwritten[:BLOCK]
        has_more |= writing.shrink(database, settings.max_history_bytes)
        self.trouble, self._has_failed = None, False
        if has_more:
            self._expire_at, self._has_removed = 0.0, True
        elif time.monotonic() >= self._expire_at:
            self._expire_at = time.monotonic() + _EXPIRY_SECONDS
            self._has_removed = self._has_removed and not writing.empty_log(database)
        return has_more

    def _open(self, settings: HistorySettings) -> sqlite3.Connection:
        """Anew when the settings have changed, or the file has been moved away."""
        if not self._database or self._opened != (settings, _identity(settings.history_file)):
            self._close()
            self._database = for_writing(settings.history_file, _LOCK_SECONDS)
            self._opened, self._expire_at = (settings, _identity(settings.history_file)), 0.0
            writing.bound_log(self._database, settings.max_history_bytes)
        return self._database

    def _close(self) -> None:
        database, self._database = self._database, None
        if database:
            with contextlib.suppress(sqlite3.Error):
                database.close()

    def _shed(self, room: int) -> None:
        """The newest stay, to be written when the file works again."""
        kept = 0
        for entry in reversed(self._unwritten):
            if (room := room - 1 - len(entry.recipients)) < 0:
                break
            kept += 1
        for _ in range(lost := len(self._unwritten) - kept):
            self._count_loss()
        del self._unwritten[:lost]


def entry_of(
    judgement: Judgement, action: str, shown_score: float, raw: bytes, in_full: bool
) -> Entry:
    """Of mail that is not marked as spam, nothing that it says is kept."""
    envelope, fields, verdict = judgement.envelope, judgement.fields, judgement.verdict
    content, subject, clues = judgement.content, None, None
    if in_full and is_marked(verdict.label, action):
        decoder = content.fields if content else _NO_FIELDS  # which knows the body's charset
        subject = decoder.decoded((fields.subject or b"").decode("latin-1"))[:_SUBJECT_CHARS]
        clues = tuple(judgement.clues(CLUES))
    return Entry(
        time.time(),
        envelope.queue_id,
        fields.message_id,
        envelope.client_address,
        envelope.client_name,
        envelope.login,
        envelope.sender,
        content.sender if content else _author(raw),
        tuple(envelope.recipients),
        verdict.label,
        shown_score,
        action,
        verdict.model,
        judgement.reason.value,
        str(judgement.rule or ""),
        subject,
        clues,
    )


def _author(raw: bytes) -> str:
    """Of mail that was not read."""
    found = _FROM_OR_END.search(b"\n" + raw[:_HEADER_BYTES])
    user, domain = only_address(found[1].decode(errors="replace") if found and found[1] else "")
    return user and f"{user}@{domain}"


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
