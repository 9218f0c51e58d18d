"""Where a message waits for its verdict: in memory while there is room, or else in a file.

Nobody waits for room, so a slow sender holds up no other mail.
"""

import os
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

SMALL_MESSAGE = 2**16  # stays in memory even when that is full
LARGE_MESSAGE = 2**18  # is judged on a thread, one at a time, so that small ones need not wait
_CHUNK = 2**16


class Memory:
    """The bytes of mail that one worker holds."""

    def __init__(self, most: int) -> None:
        self.used, self.most = 0, most


class Spool:
    """Adding never raises: if the file fails, reading does."""

    def __init__(self, memory: Memory) -> None:
        self.size = 0
        self.failure: OSError | None = None
        self._memory = memory
        self._held = bytearray()
        self._file: BinaryIO | None = None

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self._held += data
        memory = self._memory
        memory.used += len(data)
        if self.size > SMALL_MESSAGE and (self._file or self.failure or memory.used > memory.most):
            self._move_to_file()

    def read(self, most: int, start: int = 0) -> bytes:
        if self.failure:
            raise self.failure
        if self._file:
            return os.pread(self._file.fileno(), min(most, self.size), start)
        return bytes(memoryview(self._held)[start : start + most])

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        return (self.read(_CHUNK, place) for place in range(start, self.size, _CHUNK))

    def clear(self) -> None:
        self._release()
        if self._file:
            self._file.close()
        self.size, self._file, self.failure = 0, None, None

    def _move_to_file(self) -> None:
        # /tmp is often memory itself. The file has no name, so no crash can leave mail behind.
        folder = os.environ.get("TMPDIR") or "/var/tmp"
        try:
            if not self.failure:
                self._file = self._file or tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
                written = 0
                while written < len(self._held):
                    written += self._file.write(memoryview(self._held)[written:])
        except OSError as error:
            cause = f"max_buffered_bytes is reached, and {folder} failed: {error.strerror}"
            self.failure = OSError(error.errno, cause)
        self._release()

    def _release(self) -> None:
        self._memory.used -= len(self._held)
        self._held = bytearray()
