"""What the pages are about: one installation's settings, model and health."""

import json
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from ..config import Config
from ..model.live import LiveModel
from ..operations.findings import Finding, Level, warning

_FRESH_SECONDS = 60
_LONGEST_CHECK_SECONDS = 120


class Health(NamedTuple):
    time: float
    findings: list[Finding]  # the worst first


class Site:
    def __init__(
        self,
        load_config: Callable[[], Config],
        flags: Sequence[str],
        check: Sequence[str],
        is_demo: bool = False,
    ) -> None:
        """`flags` lead a command to this site's files. `check` is `doctor` and its flags."""
        self.load_config, self._flags, self._check = load_config, flags, check
        self.is_demo = is_demo
        self._live, self._lock = LiveModel(""), threading.Lock()
        self._checker = ThreadPoolExecutor(1)
        self._checking: Future[Health] = self._checker.submit(self._examine)

    def command(self, *words: str) -> str:
        return shlex.join(["milterspam", *words, *self._flags])

    def live_model(self, config: Config) -> LiveModel:
        with self._lock:
            if self._live.path != config.model:
                self._live = LiveModel(config.model)
            self._live.refresh()
            return self._live

    def health(self, patience: float | None) -> Health | None:
        """None while it is being checked, which takes a while where there are many mailboxes."""
        with self._lock:
            checking = self._checking
            if checking.done() and time.time() - checking.result().time > _FRESH_SECONDS:
                self._checking = checking = self._checker.submit(self._examine)
        return checking.result() if wait([checking], patience).done else None

    def _examine(self) -> Health:
        """By the command itself, so the two never differ, and a stuck mail store holds no page."""
        command = [sys.executable, "-P", "-m", "milterspam", *self._check, *self._flags, "--json"]
        try:
            done = subprocess.run(command, capture_output=True, timeout=_LONGEST_CHECK_SECONDS)
            findings = [
                Finding(Level[each["level"].upper()], each["check"], each["text"], each["cure"])
                for each in json.loads(done.stdout)["findings"]
            ]
        except (OSError, ValueError, subprocess.TimeoutExpired):
            cure = f"run `{self.command(*self._check)}` to see why"
            findings = [warning("doctor", "the checks did not finish", cure)]
        return Health(time.time(), sorted(findings, key=lambda finding: -finding.level))
