"""A commented config file, made from the settings' own descriptions."""

import json
import textwrap
from collections.abc import Mapping

from ..address import Address
from ..config import SETTINGS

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
            line = f"{key}: {json.dumps(values[key], ensure_ascii=False)}"
        else:
            line = f"#{key}: {default_text(key)}".rstrip()
        paragraphs.append(f"{comment}\n{line}\n")
    return "\n".join(paragraphs)


def default_text(key: str) -> str:
    default = SETTINGS[key].default
    if key == "socket_mode":
        return f"{default:04o}"
    if isinstance(default, tuple) and not isinstance(default, Address):
        return json.dumps(list(map(str, default)))
    if isinstance(default, bool | float):
        return str(default).lower().removesuffix(".0")
    return "" if default is None else str(default)
