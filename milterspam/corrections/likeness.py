"""How much a message is like each of many others, from 0 to 1.

Each token weighs its IDF, and likeness is the cosine of two messages' tokens. It is taken once over
the header and the first lines, and once over all that is shown; the result is their geometric mean.
So neither a borrowed opening nor borrowed text further down is enough, and hidden text is nothing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model import Model
from ..model.index import KeyIndex
from ..reading import Bag, Keys, Tokens
from ..reading.bag import FIRST_LINES, HIDDEN

Numbers = NDArray[np.float64]

# Tokens of a larger share of all mail are left out: they say little, and would be most of the work.
_COMMONEST = 0.1


class Likeness:
    def __init__(self, model: Model, bags: Sequence[Bag]) -> None:
        self._features, self._count = KeyIndex(model.keys), len(bags)
        messages = model.provenance.spam + model.provenance.ham
        shares = (1 + model.spam_counts + model.ham_counts) / (1 + messages)
        self._idf = np.where(shares > _COMMONEST, 0, -np.log(shares)).astype(np.float32)
        self._of_unknown = np.float32(np.log(1 + messages))

        keys = np.concatenate([bag.keys for bag in bags])
        zones = np.concatenate([bag.zones for bag in bags])
        # A slot is twice a message's number, plus one for a token of its opening.
        slots = 2 * np.arange(len(bags)).repeat([len(bag.keys) for bag in bags])
        slots += zones <= FIRST_LINES
        weights = self._weights(keys, zones)
        rest, self._openings = np.bincount(slots, weights, 2 * len(bags)).reshape(-1, 2).T
        self._wholes = rest + self._openings
        pairs = (keys.astype(np.uint64) << np.uint64(32) | slots.astype(np.uint64))[weights > 0]
        pairs.sort()
        self._slots, keys = pairs.astype(np.int32), (pairs >> np.uint64(32)).astype(np.uint32)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        self._index = KeyIndex(keys[starts]) if len(keys) else None
        self._edges = np.append(starts, len(keys))

    def of(self, tokens: Tokens | Bag) -> Numbers:
        if self._index is None:
            return np.zeros(self._count)
        keys, zones = tokens.keys, tokens.zones
        weights = self._weights(keys, zones)
        in_opening = weights * (zones <= FIRST_LINES)
        places, is_shared = self._index.find(keys)
        places = places[is_shared]
        starts, ends = self._edges[places], self._edges[places + 1]
        lengths = ends - starts
        slots = self._slots[np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)]
        whole = np.bincount(slots >> 1, weights[is_shared].repeat(lengths), self._count)
        opening = np.bincount(slots, in_opening[is_shared].repeat(lengths), 2 * self._count)[1::2]
        sizes = self._openings * self._wholes * float(in_opening.sum() * weights.sum())
        likeness: Numbers = np.sqrt(opening * whole / np.sqrt(sizes + 1e-9))
        return likeness

    def _weights(self, keys: Keys, zones: Keys) -> NDArray[np.float32]:
        places, is_known = self._features.find(keys)
        weights = np.where(is_known, self._idf.take(places, mode="clip"), self._of_unknown)
        shown: NDArray[np.float32] = weights * (zones != HIDDEN)
        return shown
