"""The spool where `learn` files corrections until the next training takes them.

It is the folder `MODEL.corrections`. Whoever may write there may teach the filter.
"""

import os
import re
import time
from urllib.parse import quote, unquote

from ..atomic import replacing
from ..errors import UserError

_NAME = re.compile(r"(\d+)\.[0-9a-f]+\.(spam|ham)\.(.+)")


def spool(model_path: str) -> str:
    return f"{model_path}.corrections"


def folder_name(mailbox: str) -> str:
    """Any mailbox name, made safe as one part of a path."""
    return quote(mailbox, safe="@+", errors="replace").replace(".", "%2E", mailbox.startswith("."))[
        :180
    ]


def file_correction(model_path: str, raw: bytes, is_spam: bool, mailbox: str) -> None:
    folder = spool(model_path)
    label = "spam" if is_spam else "ham"
    name = f"{time.time_ns()}.{os.urandom(8).hex()}.{label}.{folder_name(mailbox.lower())}"
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.stat(folder)
        if status.st_mode & 0o002:
            raise UserError(f"anyone may write to {folder}; run: chmod o-rwx {folder}")
        with replacing(os.path.join(folder, name), 0o640, status.st_gid) as file:
            file.write(raw)
    except PermissionError:
        raise UserError(
            f"only the mail group may file corrections: {folder} is closed to this user"
        ) from None


def pending(model_path: str) -> list[tuple[str, bool, str, float]]:
    """Path, whether it is spam, mailbox and time of each, oldest first."""
    folder = spool(model_path)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [
        (os.path.join(folder, found[0]), found[2] == "spam", unquote(found[3]), int(found[1]) / 1e9)
        for found in map(_NAME.fullmatch, names)
        if found
    ]
