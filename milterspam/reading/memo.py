"""A cache for what senders write, who also choose how long it is."""

from collections.abc import Callable
from typing import TypeVar

_Value = TypeVar("_Value")
_ENTRY_CHARS = 100  # what an entry costs beside its key


class Memo(dict[str, _Value]):
    """`memo[text]` is `compute(text)`. It starts afresh when it holds `most_chars`."""

    def __init__(self, compute: Callable[[str], _Value], most_chars: int = 2**22) -> None:
        self._compute, self._most_chars, self._chars = compute, most_chars, 0

    def __missing__(self, text: str) -> _Value:
        self._chars += len(text) + _ENTRY_CHARS
        if self._chars > self._most_chars:
            self.clear()
            self._chars = len(text)
        self[text] = value = self._compute(text)
        return value
