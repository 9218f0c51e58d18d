"""A message's distinct tokens: all that training needs of it, and no text."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .words import Keys

# A token lies in the first of these zones in which it occurs.
HEADER, FIRST_LINES, FIRST_SCREEN, REST, HIDDEN = range(ZONES := 5)

_HEAD = struct.Struct(f"={ZONES + 2}I")


class Bag(NamedTuple):
    keys: Keys  # zone by zone
    repeats: NDArray[np.uint8]  # occurrences of each key after its first
    sizes: tuple[int, ...]  # of each zone
    has_links: bool
    sender: int  # a hash of the From address; 0 if there is none

    @property
    def zones(self) -> Keys:
        return np.arange(ZONES, dtype=np.uint32).repeat(self.sizes)

    def pack(self) -> bytes:
        """Bytes cross between processes, and into a cache, much faster than small arrays do."""
        head = _HEAD.pack(*self.sizes, self.has_links, self.sender)
        return b"".join((head, self.keys.tobytes(), self.repeats.tobytes()))

    @classmethod
    def unpack(cls, data: bytes) -> "Bag":
        *sizes, has_links, sender = _HEAD.unpack_from(data)
        count = sum(sizes)
        keys = np.frombuffer(data, np.uint32, count, _HEAD.size)
        repeats = np.frombuffer(data, np.uint8, count, _HEAD.size + 4 * count)
        return cls(keys, repeats, tuple(sizes), bool(has_links), sender)
