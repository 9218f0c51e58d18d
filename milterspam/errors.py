"""Telling people what happened: errors without tracebacks, and log lines that stay one line."""

import contextlib
import os
import stat
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_WIDE_SPACES = str.maketrans("\u00a0\u3000", "  ")


class UserError(Exception):
    """Trouble that the administrator can mend. The text names the cause and, if known, the cure."""


def attempt(stage: Callable[..., T], *given: object) -> T | BaseException:
    """The failure policy of scoring and training: a fault on one message stops no other."""
    try:
        return stage(*given)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        return error


def describe(error: BaseException) -> str:
    """One plain line, without Python's `[Errno 2]` dressing."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


def printable(text: str) -> str:
    """Keep text from a message or a file name from steering a terminal or forging a log line."""
    if text.isprintable():
        return text
    spaced = text.translate(_WIDE_SPACES)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in spaced)


class _Log:
    def __init__(self) -> None:
        self.count_loss: Callable[[], None] = lambda: None
        self._is_mid_line = False

    def __call__(self, line: str) -> None:
        """One write to standard error, so workers' lines never mix. It never raises."""
        data = b"%b%b\n" % (b"\n" * self._is_mid_line, printable(line).encode())
        try:
            self._is_mid_line = is_lost = os.write(2, data) < len(data)
        except OSError:
            is_lost = True
        if is_lost:
            self.count_loss()


log = _Log()


def never_wait_for_log(count_loss: Callable[[], None]) -> None:
    """From now on, a line that a pipe, socket or terminal has no room for is dropped."""
    log.count_loss = count_loss
    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.fstat(2).st_mode):
            return
        # Opened anew where that can be done, it still blocks for the others who write to it.
        with contextlib.suppress(OSError):
            own = os.open("/proc/self/fd/2", os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
            os.dup2(own, 2)
            os.close(own)
        os.set_blocking(2, False)
