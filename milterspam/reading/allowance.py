"""Share out a limit so that padding, before or after, cannot use it up ahead of the message."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def shares(sizes: Sequence[int], total: int) -> list[int]:
    """The small get all that they ask for, and the large get equal parts of what is left."""
    given = list(sizes)
    if sum(given) > total:
        for served, index in enumerate(sorted(range(len(given)), key=given.__getitem__)):
            given[index] = min(given[index], total // (len(given) - served))
            total -= given[index]
    return given


def ends(items: list[_Item], count: int) -> list[_Item]:
    """The first and the last, `count` in all."""
    if len(items) <= count:
        return items
    return items[: count - count // 2] + items[len(items) - count // 2 :]
