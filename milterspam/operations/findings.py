"""What a check found. The levels are the exit codes that monitoring systems expect."""

from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2


class Finding(NamedTuple):
    level: Level
    check: str
    text: str
    cure: str = ""


def ok(check: str, text: str) -> Finding:
    return Finding(Level.OK, check, text)


def warning(check: str, text: str, cure: str) -> Finding:
    return Finding(Level.WARNING, check, text, cure)


def critical(check: str, text: str, cure: str) -> Finding:
    return Finding(Level.CRITICAL, check, text, cure)
