"""What is loaded and how it is doing: quick enough for monitoring to ask every minute."""

import os
from collections.abc import Iterator
from typing import Any

from ..config import Config
from ..errors import describe
from ..filter import Filter
from ..milter.client import fetch_report
from ..milter.codec import ProtocolError
from ..reading import TOKENIZER_VERSION
from .findings import Finding, critical, ok, warning
from .setup import DAEMON_USER
from .system import READ, obstacle

_STALE_DAYS = 14
_RETRAIN = "run `milterspam train` as the mail user"


class Status:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._on_disk = Filter(config)
        self._on_disk.refresh()
        self.daemon: dict[str, Any] | None = None
        self._silence = ""
        try:
            self.daemon = fetch_report(config.socket)
        except (OSError, ProtocolError) as error:
            self._silence = describe(error)
        # A monitoring user may not read the model file, but the daemon can tell of it.
        self.model = self._on_disk.summary() or (self.daemon or {}).get("model")

    def findings(self) -> Iterator[Finding]:
        if daemon := self.daemon:
            text = f"{daemon['engine']} engine on {self._config.socket}"
            yield ok("daemon", f"{text}, up {daemon['uptime_seconds'] / 3600:.1f} hours")
            counts = daemon["counts"]
            shown = ("ham", "spam", "unsure", "rejected", "held", "error")
            yield ok("mail", ", ".join(f"{counts[name]:,} {name}" for name in shown))
        else:
            yield critical(
                "daemon",
                f"no milter answers on {self._config.socket}: {self._silence}",
                "start it with `systemctl start milterspam` or `milterspam serve`; "
                "if it is running, ask as a user who may open its socket",
            )
        yield from self._file_findings()
        if model := self.model:
            days = model["age_seconds"] / 86400
            learned = f"{model['features']:,} features from {model['spam']:,} spam"
            yield ok(
                "model", f"{model['id']}: {learned} and {model['ham']:,} ham, {days:.1f} days old"
            )
            if days > _STALE_DAYS:
                cure = (
                    f"{_RETRAIN}, and see `journalctl -u milterspam-train` for why it has not run"
                )
                yield warning("model-age", f"the model is stale: {days:.0f} days old", cure)
            if model["tokenizer_version"] != TOKENIZER_VERSION:
                text = "the model was built by another version's tokenizer, and needs retraining"
                yield warning("tokenizer", text, _RETRAIN)

    def _file_findings(self) -> Iterator[Finding]:
        path, daemon = self._config.model, self.daemon or {}
        trouble = self._on_disk.trouble
        if daemon and os.path.realpath(daemon["model_file"]) != os.path.realpath(path):
            text = f"the daemon follows {daemon['model_file']}, not {path}"
            yield warning("model-path", text, "name its model with --model, or in the config")
            path, trouble = daemon["model_file"], ""
        if trouble.endswith("Permission denied") and daemon:
            trouble = ""
        trouble = trouble or daemon.get("model_trouble", "")
        blocked = obstacle(daemon.get("uid", DAEMON_USER), path, READ)
        if trouble.endswith("Permission denied") or (blocked and not daemon):
            group = self._config.model_group
            cure = f"chgrp {group} {path} && chmod 640 {path}, and put the trainer in that group"
            yield critical(
                "model-access",
                f"the daemon cannot read the model: {blocked or path} is closed to it",
                f"chmod o+x {blocked}" if blocked and blocked.is_dir() else cure,
            )
        elif trouble:
            problem, _, cure = trouble.partition("; ")
            yield critical("model", problem, cure or _RETRAIN)
