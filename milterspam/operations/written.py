"""The files that `setup` writes from templates. One that has been edited is never written over."""

import os
import re
import zlib
from enum import Enum, auto
from pathlib import Path

from ..atomic import replacing
from ..errors import UserError

_TEMPLATES = Path(__file__).parent / "templates"


class State(Enum):
    MISSING = auto()
    CURRENT = auto()
    OUTDATED = auto()
    EDITED = auto()


def fill(template: str, /, **values: object) -> str:
    """Blanks are written {{name}}, since all of these languages have their own use for $."""
    text = (_TEMPLATES / template).read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda blank: str(values[blank[1]]), text)


def state_of(path: Path, text: str) -> State:
    if not path.exists():
        return State.MISSING
    found = path.read_text(encoding="utf-8", errors="replace")
    if found == _signed(text):
        return State.CURRENT
    return State.OUTDATED if found == _signed(found.partition("\n")[2]) else State.EDITED


def refit(path: Path, text: str) -> State:
    """Returns the state in which the file was found."""
    if (state := state_of(path, text)) in (State.MISSING, State.OUTDATED):
        write(path, _signed(text).encode())
    return state


def write(path: Path, content: bytes) -> None:
    """Open to all, whatever the umask: Dovecot's users and the daemon read these."""
    umask = os.umask(0o022)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(str(path), 0o644) as file:
            file.write(content)
    except PermissionError:
        raise UserError(f"cannot write {path}; run as root, or give --config FILE") from None
    finally:
        os.umask(umask)


def _signed(text: str) -> str:
    """The checksum tells a file that may be written again from an edited one."""
    return f"# Written by `milterspam setup` ({zlib.crc32(text.encode()):08x}).\n{text}"
