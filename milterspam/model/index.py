"""Find keys among sorted keys. A binary search for each would cost more than all the scoring."""

import numpy as np
from numpy.typing import NDArray

from ..reading import Keys

_MOST_BITS = 22


class KeyIndex:
    """Keys are hashes, so their top bits nearly always lead straight to the place."""

    def __init__(self, keys: Keys) -> None:
        """`keys` is sorted, and not empty."""
        self._keys = keys
        bits = min(len(keys).bit_length() + 1, _MOST_BITS)
        self._shift = np.array(32 - bits, np.uint32)
        slots = keys >> self._shift
        firsts = np.flatnonzero(np.diff(slots, prepend=-1))
        self._firsts = np.full(2**bits, len(keys) - 1, np.int32)
        self._firsts[slots[firsts]] = firsts

    def find(self, keys: Keys) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """For each key a place, and whether the key is there."""
        places = self._firsts.take(keys >> self._shift)
        later = (self._keys.take(places) < keys).nonzero()[0]
        places[later] = self._keys.searchsorted(keys.take(later))
        return places, self._keys.take(places, mode="clip") == keys
