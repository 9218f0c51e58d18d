"""A message's distinct tokens: all that training needs of it, and no text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .words import Keys

ZONES = 2  # the body, then the header


class Bag(NamedTuple):
    keys: Keys  # zone by zone
    repeats: NDArray[np.uint8]  # occurrences of each key after its first
    sizes: tuple[int, ...]  # of each zone
    has_links: bool

    def pack(self) -> bytes:
        """Bytes cross between processes, and into a cache, much faster than small arrays do."""
        head = np.array([*self.sizes, self.has_links], np.uint32)
        return b"".join((head.tobytes(), self.keys.tobytes(), self.repeats.tobytes()))

    @classmethod
    def unpack(cls, data: bytes) -> "Bag":
        *sizes, has_links = np.frombuffer(data, np.uint32, ZONES + 1).tolist()
        start, count = 4 * (ZONES + 1), sum(sizes)
        keys = np.frombuffer(data, np.uint32, count, start)
        repeats = np.frombuffer(data, np.uint8, count, start + 4 * count)
        return cls(keys, repeats, tuple(sizes), bool(has_links))


def bag_of(keys: Keys, has_links: bool) -> Bag:
    keys, counts = np.unique(keys, return_counts=True)
    order = np.argsort(keys & 1, kind="stable")
    repeats = np.minimum(counts - 1, 255).astype(np.uint8)
    sizes = tuple(np.bincount(keys & 1, minlength=ZONES).tolist())
    return Bag(keys[order], repeats[order], sizes, has_links)
