"""A commented config file, made from the settings' own descriptions."""

import json
import re
import tempfile
import textwrap
from collections.abc import Mapping
from pathlib import Path

from ..address import Address
from ..atomic import replacing
from ..config import SETTINGS, load
from ..errors import UserError

_OPENING = (
    "# milterspam's settings. A line that is commented out shows the default.\n"
    "# After a change, run `systemctl reload milterspam`.\n"
)


def sample_config(values: Mapping[str, object]) -> str:
    paragraphs = [_OPENING]
    for key, setting in SETTINGS.items():
        comment = textwrap.fill(
            setting.metadata["meaning"], 100, initial_indent="# ", subsequent_indent="# "
        )
        if values.get(key):
            line = _line(key, values[key])
        else:
            line = f"#{key}: {default_text(key)}".rstrip()
        paragraphs.append(f"{comment}\n{line}\n")
    return "\n".join(paragraphs)


def fill_in(path: Path, key: str, value: object) -> bool:
    """Adds a setting that the file lacks, and says whether its layout allowed that."""
    old, line = path.read_bytes(), _line(key, value).encode()
    default = re.escape(f"#{key}: {default_text(key)}".encode())
    new, count = re.subn(b"(?m)^" + default, lambda _: line, old, count=1)
    if not count:
        new = b"%s\n%s\n" % (old.rstrip(b"\n"), line)
    with tempfile.NamedTemporaryFile() as draft:
        Path(draft.name).write_bytes(new)
        try:
            load(draft.name)
        except UserError:
            return False
    status = path.stat()
    with replacing(str(path.resolve()), status.st_mode & 0o777, status.st_gid) as file:
        file.write(new)
    return True


def _line(key: str, value: object) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def default_text(key: str) -> str:
    default = SETTINGS[key].default
    if key == "socket_mode":
        return f"{default:04o}"
    if isinstance(default, tuple) and not isinstance(default, Address):
        return json.dumps(list(map(str, default)))
    if isinstance(default, bool | float):
        return str(default).lower().removesuffix(".0")
    return "" if default is None else str(default)
