"""Write a file so that readers see all of the old one or all of the new one, even after a crash."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str, mode: int, group: int = -1, durable: bool = True) -> Iterator[BinaryIO]:
    """The draft is a dot-file beside `path`. A group that the user is not in is not set."""
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.draft")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with contextlib.suppress(PermissionError):
                os.fchown(file.fileno(), -1, group)
            os.fchmod(file.fileno(), mode)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        if error.filename in (None, draft):  # not that of a file which the caller opened
            error.filename = path
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def make_public_folder(path: str) -> None:
    """Whatever the umask, other users may pass through each folder that this has to make."""
    if not os.path.isdir(path):
        make_public_folder(os.path.dirname(path))
        with contextlib.suppress(FileExistsError):
            os.mkdir(path, 0o755)
            os.chmod(path, stat.S_IMODE(os.stat(path).st_mode) & ~0o777 | 0o755)
