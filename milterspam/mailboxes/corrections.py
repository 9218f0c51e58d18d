"""The spool where `learn` files corrections until the next training takes them.

It is the folder `MODEL.corrections`. Whoever may write there may teach the filter. Each file is a
message, named `TIME.RANDOM.LABEL.MAILBOX`, with `.admin` before LABEL if no mailbox was named.
"""

import contextlib
import os
import re
import time
from functools import cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..atomic import make_public_folder, replacing
from ..errors import UserError
from .files import Directory
from .left_out import UnreadableError
from .samples import Evidence, Sample
from .stored import Stored

_NAME = re.compile(r"(\d{1,19})\.[0-9a-f]+(?:\.admin)?\.(spam|ham)\.(.+)", re.A)


class Filed(NamedTuple):
    path: str
    is_spam: bool
    mailbox: str
    time: float

    @property
    def claims_authority(self) -> bool:
        """Anyone can so name a file: its owner must be checked too."""
        return os.path.basename(self.path).split(".")[2] == "admin"

    @property
    def id(self) -> str:
        return id_of(self.path)

    def read(self, most: int) -> bytes:
        try:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(self.path, flags), "rb") as file:
                return file.read(most + 1) or b""
        except OSError as error:
            raise UnreadableError.of(error) from None

    def holds(self, raw: bytes) -> bool:
        with contextlib.suppress(UnreadableError):
            return self.read(len(raw)) == raw
        return False


def id_of(path: str) -> str:
    return blake2b(os.fsencode(os.path.basename(path)), digest_size=5).hexdigest()


def spool(model_path: str) -> str:
    return f"{model_path}.corrections"


def folder_name(mailbox: str) -> str:
    """Any mailbox name, made safe as one part of a path."""
    return quote(mailbox, safe="@+", errors="replace").replace(".", "%2E", mailbox.startswith("."))[
        :180
    ]


def file_correction(
    model_path: str, raw: bytes, is_spam: bool, mailbox: str, claims_authority: bool = False
) -> Filed:
    folder = spool(model_path)
    label = "admin." * claims_authority + ("spam" if is_spam else "ham")
    # Names sort as they were filed, even if the clock has stepped back.
    when = max(time.time_ns(), min(_latest(model_path) + 10**6, 10**19 - 1))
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
            f"{folder} is closed to this user; corrections are filed by the user who trains, "
            "and besides by only the mail group, where the folder is opened to it"
        ) from None
    return Filed(os.path.join(folder, name), is_spam, mailbox.lower(), when / 1e9)


def pending(model_path: str) -> list[Filed]:
    """Oldest first."""
    folder = spool(model_path)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [
        Filed(
            os.path.join(folder, found[0]),
            found[2] == "spam",
            unquote(found[3]),
            int(found[1]) / 1e9,
        )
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
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            if os.access(path, os.R_OK):
                os.unlink(path)


@cache
def _latest(model_path: str) -> int:
    try:
        return int(max((filed.time for filed in pending(model_path)), default=0) * 1e9)
    except PermissionError:
        return 0
