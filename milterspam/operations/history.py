"""Whether the daemon can keep its history. It knows best, so it is asked."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

from ..history.file import Fault
from .findings import Finding, ok, warning

_SET_ASIDE = "set it aside, and the daemon starts a new one: mv {file} {file}.old"
_CURES = {
    Fault.CLOSED: "run `milterspam setup` and the steps that it prints: the daemon's user must own "
    "{folder} and all in it, and the unit must grant it; or set `history: none`",
    Fault.FULL: "free some room on the disk of {folder}, or lower `max_history_bytes`",
    Fault.LOCKED: "close the program that is writing to it; `fuser -v {file}` names it",
    Fault.DAMAGED: _SET_ASIDE,
    Fault.NEWER: f"upgrade milterspam, or {_SET_ASIDE}",
    Fault.FOREIGN: "name another file in `history`",
}


def history_findings(daemon: dict[str, Any] | None) -> Iterator[Finding]:
    """`daemon` is its report."""
    if not daemon or "history_file" not in daemon:
        return
    if not (path := daemon["history_file"]):
        yield ok("history", "none is kept")
    elif trouble := daemon["history_trouble"]:
        cure = _CURES.get(daemon["history_trouble_kind"], _SET_ASIDE)
        cure = cure.format(file=shlex.quote(path), folder=os.path.dirname(path))
        yield warning("history", f"{trouble}; mail is judged, but not recorded", cure)
    elif os.access(path, os.F_OK) and os.stat(path).st_mode & 0o006:
        text = "any user may open the history, which names who writes to whom"
        yield warning("history", text, f"chmod 600 {shlex.quote(path)}*")
    else:
        yield ok("history", f"verdicts are recorded in {path}")
