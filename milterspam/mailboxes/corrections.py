"""The spool where `learn` files corrections until the next training takes them.

It is the folder `MODEL.corrections`. Whoever may write there may teach the filter.
"""

import contextlib
import os
import re
import time
from functools import cache
from urllib.parse import quote, unquote

from ..atomic import make_public_folder, replacing
from ..errors import UserError
from .files import Directory
from .samples import Evidence, Sample
from .stored import Stored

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
    # Names sort as they were filed, even if the clock has stepped back.
    when = max(time.time_ns(), _latest(model_path) + 10**6)
    name = f"{when}.{os.urandom(8).hex()}.{label}.{folder_name(mailbox.lower())}"
    try:
        make_public_folder(os.path.dirname(os.path.abspath(folder)))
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


def pending_samples(model_path: str) -> list[Sample]:
    """Each under the login that filed it."""
    folder, samples = Directory.named(spool(model_path)), []
    for path, is_spam, login, when in pending(model_path):
        with contextlib.suppress(FileNotFoundError):
            stored = Stored(folder, os.path.basename(path), os.lstat(path).st_size)
            samples.append(Sample(stored, is_spam, login, Evidence.CORRECTION, when, when))
    return samples


def remove(samples: list[Sample]) -> None:
    """One that this user could not read stays for a run that can."""
    for path in (sample.stored.name for sample in samples):
        with contextlib.suppress(FileNotFoundError):
            if os.access(path, os.R_OK):
                os.unlink(path)


@cache
def _latest(model_path: str) -> int:
    try:
        return int(max((when for *_, when in pending(model_path)), default=0) * 1e9)
    except PermissionError:
        return 0
