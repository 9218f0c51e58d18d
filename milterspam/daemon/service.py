"""What all the connections of one process share, and the one call that judges and records."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from .. import __version__
from ..config import Config
from ..corrections.live import LiveCorrections
from ..errors import UserError, attempt, describe, log
from ..filter import Filter, FilterSettings
from ..history.recorder import HistorySettings, Recorder
from ..judgement import Envelope, Judgement, KeyFields
from ..model.live import LiveModel
from ..policy import Action, Policy, decide, shown_score
from .build import installed_build
from .counters import ACTIONS, FAULTS, STATES, VERDICTS, Counters
from .log_line import log_line
from .spool import Memory, Spool

TICK_SECONDS = 0.5
STOP_SECONDS = 20.0  # how long a stop waits for messages in flight
TEST_QUEUE_ID = "DOCTOR"  # no MTA gives it; such a message is logged, but not counted or kept
_FIXED_AT_START = ("socket", "socket_mode", "socket_group", "spamd_socket", "engine", "metrics")


class Bounds(NamedTuple):
    max_connections: int
    idle_seconds: float
    max_message_bytes: int


class Outcome(NamedTuple):
    judgement: Judgement
    action: Action
    shown_score: float


class Service:
    filter: Filter

    def __init__(self, load_config: Callable[[], Config]) -> None:
        self._load_config = load_config
        config = load_config()
        self.live = LiveModel(config.model)
        self.corrections = LiveCorrections()
        self.counters = Counters()
        self.memory = Memory(config.max_buffered_bytes)
        self.slow_lane = ThreadPoolExecutor(1)  # so one large message at a time is being read
        self.can_reload = config.engine == "builtin"
        self._judging_since: dict[int, float] = {}  # by thread
        self._started_at, self._build = time.time(), installed_build()
        lost = partial(self.counters.add, "history_dropped")
        self.history = Recorder(config.part(HistorySettings), lost)
        self._configure(config)

    def judge(self, message: Spool, envelope: Envelope, fields: KeyFields) -> Outcome:
        """Judge, decide and record. It may run on any thread."""
        judge, policy, thread = self.filter, self.policy, threading.get_ident()
        self._judging_since[thread] = started = time.monotonic()
        # One byte more than is read tells the reader that the message was cut.
        raw = attempt(message.read, self.bounds.max_message_bytes + 1)
        if isinstance(raw, BaseException):
            self.counters.add("buffer_limit")
            judgement = judge.failed(raw, envelope, fields)
        else:
            judgement = judge.judgement_on(raw, envelope, fields)
        del self._judging_since[thread]
        action, score = decide(judgement, policy), shown_score(judgement.verdict.score, policy)
        seconds = time.monotonic() - started
        if envelope.queue_id != TEST_QUEUE_ID:
            self.counters.record(judgement, action.name, seconds)
            self.history.record(judgement, action.name, score, raw if type(raw) is bytes else b"")
        log(log_line(judgement, score, action.name, seconds))
        return Outcome(judgement, action, score)

    def tick(self) -> str:
        """Each process calls this every TICK_SECONDS. Returns any news, for the log."""
        # A thread that is stuck on a message holds the heartbeat back.
        self.counters.beat(min(self._judging_since.copy().values(), default=time.monotonic()))
        news = self.live.refresh(), self.corrections.refresh(self.live.path, self.live.model)
        model, corrections = self.live.model, self.corrections.current
        if model is not self.filter.model or corrections is not self.filter.corrections:
            self.filter = Filter(self.filter.settings, model, corrections)
        return "; ".join(filter(None, news))

    def reload_config(self) -> str:
        """A bad file changes nothing. Returns a line for the log."""
        try:
            new = self._load_config()
        except (UserError, OSError) as error:
            return f"keeping the old configuration: {describe(error)}"
        fixed = {key: getattr(self.config, key) for key in _FIXED_AT_START}
        self._configure(replace(new, **fixed))
        waiting = ", ".join(key for key, value in fixed.items() if getattr(new, key) != value)
        return "reloaded the configuration" + (waiting and f"; restart to change {waiting}")

    def report(self) -> dict[str, Any]:
        """For `status` and `doctor`."""
        names = (*VERDICTS, *STATES, *ACTIONS, *FAULTS, "authenticated")
        trouble, history, unkept = self.live.trouble, self.config.history_file, self.history.trouble
        return {
            "version": __version__,
            "build": self._build,
            "engine": self.config.engine,
            "spamd_socket": self.config.spamd_socket and str(self.config.spamd_socket),
            "workers": self.config.workers,
            "observe": self.config.observe,
            "uptime_seconds": round(time.time() - self._started_at),
            "uid": os.geteuid(),
            "model": self.live.summary(),
            "model_file": os.path.abspath(self.config.model),
            "model_trouble": trouble.text if trouble else "",
            "model_trouble_kind": trouble.kind if trouble else None,
            "corrections_trouble": self.corrections.trouble,
            "history_file": history and os.path.abspath(history),
            "history_trouble": unkept.text if unkept else "",
            "history_trouble_kind": unkept.fault if unkept else None,
            "counts": {name: int(self.counters.total(name)) for name in names},
        }

    def _configure(self, config: Config) -> None:
        self.config, self.live.path = config, config.model
        self.filter = Filter(config.part(FilterSettings), self.live.model, self.corrections.current)
        self.history.settings = config.part(HistorySettings)
        self.memory.most = config.max_buffered_bytes
        self.policy, self.bounds = config.part(Policy), config.part(Bounds)
