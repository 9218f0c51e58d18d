"""This copy of milterspam: how it was installed, and the command that runs it."""

import sys
from pathlib import Path

from ..config import DEFAULT_FILE

DAEMON_USER = "milterspam"
IS_PACKAGE = sys.prefix == "/usr/lib/milterspam"


def program() -> list[str]:
    script = Path("/usr/bin" if IS_PACKAGE else Path(sys.executable).parent, "milterspam")
    return [str(script)] if script.exists() else [sys.executable, "-m", "milterspam"]


def command(name: str, config_file: Path) -> list[str]:
    is_usual = config_file == Path(DEFAULT_FILE)
    return [*program(), name, *([] if is_usual else ["--config", str(config_file)])]
