"""Telling people what happened: errors without tracebacks, and log lines that stay one line."""

import contextlib
import os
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


def log(line: str) -> None:
    """One write to standard error, so workers' lines never mix. A lost log must not stop mail."""
    with contextlib.suppress(OSError):
        os.write(2, printable(line).encode() + b"\n")
