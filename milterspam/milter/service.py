"""What all the connections of one process share."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import __version__
from ..config import Config
from ..errors import UserError, describe
from ..filter import Filter
from .counters import ACTIONS, FAULTS, STATES, VERDICTS, Counters

TICK_SECONDS = 0.5
STOP_SECONDS = 20.0  # how long a stop waits for messages in flight
_FIXED_AT_START = ("socket", "socket_mode", "socket_group", "engine", "metrics")


class Service:
    def __init__(self, load_config: Callable[[], Config]) -> None:
        self._load_config = load_config
        self.filter = Filter(load_config())
        self.counters = Counters()
        self.buffered_bytes = 0
        self._started_at = time.time()

    @property
    def config(self) -> Config:
        return self.filter.config

    def tick(self) -> str:
        """Each process calls this every TICK_SECONDS. Returns any news, for the log."""
        self.counters.beat()
        return self.filter.refresh()

    def reload_config(self) -> str:
        """A bad file changes nothing. Returns a line for the log."""
        try:
            new = self._load_config()
        except (UserError, OSError) as error:
            return f"keeping the old configuration: {describe(error)}"
        fixed = {key: getattr(self.config, key) for key in _FIXED_AT_START}
        self.filter.config = replace(new, **fixed)
        waiting = ", ".join(key for key, value in fixed.items() if getattr(new, key) != value)
        return "reloaded the configuration" + (waiting and f"; restart to change {waiting}")

    def report(self) -> dict[str, Any]:
        """For `status` and `doctor`."""
        names = (*VERDICTS, *STATES, *ACTIONS, *FAULTS, "authenticated")
        return {
            "version": __version__,
            "engine": self.config.engine,
            "workers": self.config.workers,
            "observe": self.config.observe,
            "uptime_seconds": round(time.time() - self._started_at),
            "uid": os.geteuid(),
            "model": self.filter.summary(),
            "model_file": os.path.abspath(self.config.model),
            "model_trouble": self.filter.trouble,
            "counts": {name: int(self.counters.total(name)) for name in names},
        }
