"""What is loaded and how it is doing: quick enough for monitoring to ask every minute."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .. import __version__
from ..config import Config
from ..daemon.build import installed_build
from ..errors import describe
from ..mailboxes.corrections import pending
from ..milter.client import fetch_report
from ..milter.codec import ProtocolError
from ..model import trainings
from ..model.live import LiveModel, Trouble, TroubleKind
from ..reading import TOKENIZER_VERSION
from .findings import Finding, critical, ok, warning
from .history import history_findings
from .installation import DAEMON_USER
from .slips import slips
from .system import READ, obstacle

_STALE_DAYS = 14
_RETRAIN = "run `systemctl start milterspam-train`, or `milterspam train` as the mail user"
_CURES = {
    TroubleKind.DAMAGED: f"run `milterspam rollback`, or {_RETRAIN}",
    TroubleKind.NEWER: "upgrade milterspam, or run `milterspam train --force`",
    TroubleKind.FOREIGN: "correct `model` in the config",
}


class Status:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._on_disk = LiveModel(config.model)
        self._on_disk.refresh()
        self.daemon: dict[str, Any] | None = None
        self._silence = ""
        try:
            self.daemon = fetch_report(config.socket)
        except (OSError, ProtocolError) as error:
            self._silence = describe(error)
        # A monitoring user may not read the model file, but the daemon can tell of it.
        self.model = self._on_disk.summary() or (self.daemon or {}).get("model")
        self.last_training = next(reversed(trainings.recent(config.model)), None)
        self.pending_corrections: int | None = None
        with suppress(OSError):  # the spool is closed to most users
            self.pending_corrections = len(pending(config.model))

    def findings(self) -> Iterator[Finding]:
        if daemon := self.daemon:
            text = f"{daemon['engine']} engine on {self._config.socket}"
            yield ok("daemon", f"{text}, up {daemon['uptime_seconds'] / 3600:.1f} hours")
            counts = daemon["counts"]
            shown = ("ham", "spam", "unsure", "rejected", "held", "error")
            yield ok("mail", ", ".join(f"{counts[name]:,} {name}" for name in shown))
            yield from _daemon_faults(daemon)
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
        if self.last_training:
            yield _training_finding(self.last_training)
        if self.pending_corrections is not None:
            yield ok("corrections", f"{self.pending_corrections:,} await the next training")
        yield from history_findings(self.daemon)
        yield from slips(self._config)

    def _file_findings(self) -> Iterator[Finding]:
        path, daemon = self._config.model, self.daemon or {}
        trouble = self._on_disk.trouble
        if daemon and os.path.realpath(daemon["model_file"]) != os.path.realpath(path):
            text = f"the daemon follows {daemon['model_file']}, not {path}"
            yield warning("model-path", text, "name its model with --model, or in the config")
            path, trouble = daemon["model_file"], None
        if daemon and (not trouble or trouble.kind is TroubleKind.CLOSED):
            kind = TroubleKind(daemon.get("model_trouble_kind") or TroubleKind.UNREADABLE)
            trouble = Trouble(kind, daemon["model_trouble"]) if daemon["model_trouble"] else None
        blocked = obstacle(daemon.get("uid", DAEMON_USER), path, READ)
        if (trouble and trouble.kind is TroubleKind.CLOSED) or (blocked and not daemon):
            group = self._config.model_group
            cure = f"chgrp {group} {path} && chmod 640 {path}, and put the trainer in that group"
            yield critical(
                "model-access",
                f"the daemon cannot read the model: {blocked or path} is closed to it",
                f"chmod o+x {blocked}" if blocked and blocked.is_dir() else cure,
            )
        elif trouble:
            yield critical("model", trouble.text, _CURES.get(trouble.kind, _RETRAIN))


def _daemon_faults(daemon: dict[str, Any]) -> Iterator[Finding]:
    if daemon.get("build") != installed_build():
        text = f"the daemon ({daemon['version']}) runs other code than is installed ({__version__})"
        yield warning("daemon-version", text, "systemctl restart milterspam")
    if trouble := daemon.get("corrections_trouble"):
        text = f"corrections wait for the next training: {trouble}"
        yield warning("recent-corrections", text, "let the daemon's group read MODEL.recent")
    if dropped := daemon["counts"].get("log_dropped"):
        text = f"{dropped:,} lines were dropped, since nothing was reading the daemon's log"
        yield warning("log", text, "mend the journal or the pipe; a restart clears the count")


def _training_finding(record: trainings.Record) -> Finding:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(record.time))
    reason = " ".join(record.reason.split())
    if record.outcome is trainings.Outcome.REFUSED:
        cure = "mend that; or, if your mail really has changed, run `milterspam train --force` once"
        return warning("training", f"the last training ({when}) was refused: {reason}", cure)
    cure = f"mend that, and {_RETRAIN}"
    if record.outcome is trainings.Outcome.FAILED:
        return warning("training", f"the last training ({when}) failed: {reason}", cure)
    text = f"the last training ({when}) put model {record.model} live"
    return warning("training", f"{text}, but: {reason}", cure) if reason else ok("training", text)
