"""How much a message is like each of many others, from 0 to 1.

Each token weighs its IDF, and likeness is the cosine of two messages' tokens. It is taken once over
the header and the first lines, and once over all that is shown; the result is their geometric mean.
So neither a borrowed opening nor borrowed text further down is enough, and hidden text is nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Floats, Model
from ..model.index import KeyIndex
from ..reading import Bag, Keys, Tokens
from ..reading.bag import FIRST_LINES, HEADER, HIDDEN

Numbers = NDArray[np.float64]

# A token that one message in so many holds has a row of a matrix: quicker than a list of holders.
_COMMON = 32
_NEARLY_ALL, _MORE = 0.9, 1.05


class Likeness:
    def __init__(self, model: Model, bags: Sequence[Bag]) -> None:
        self._features, self._count = KeyIndex(model.keys), len(bags)
        messages = 1 + model.provenance.spam + model.provenance.ham
        self._idf = np.log(messages / (1 + model.spam_counts + model.ham_counts), dtype=np.float32)
        self._of_unknown = np.float32(np.log(messages))

        keys = np.concatenate([bag.keys for bag in bags])
        zones = np.concatenate([bag.zones for bag in bags])
        # A slot is twice a message's number, plus one for a token of its opening.
        slots = 2 * np.arange(len(bags)).repeat([len(bag.keys) for bag in bags])
        slots += zones <= FIRST_LINES
        weights = self._weights(keys, zones)
        rest, openings = np.bincount(slots, weights, 2 * len(bags)).reshape(-1, 2).T
        self._sizes = np.sqrt(openings * (rest + openings))
        self._texts = np.bincount(slots >> 1, weights * (zones != HEADER), len(bags))
        pairs = (keys.astype(np.uint64) << np.uint64(32) | slots.astype(np.uint64))[weights > 0]
        pairs.sort()
        slots, keys = pairs.astype(np.int32), (pairs >> np.uint64(32)).astype(np.uint32)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        self._index = KeyIndex(keys[starts]) if len(keys) else None

        holders = np.diff(starts, append=len(keys))
        is_common = holders * _COMMON > max(len(bags), _COMMON**2)
        self._rows = np.where(is_common, is_common.cumsum() - 1, -1).astype(np.int32)
        rows = self._rows.repeat(holders)
        self._slots, self._edges = slots[rows < 0], np.append(0, (holders * ~is_common).cumsum())
        rows, slots = rows[rows >= 0], slots[rows >= 0]
        self._in_whole, self._in_opening = np.zeros((2, is_common.sum(), len(bags)), np.uint8)
        self._in_whole[rows, slots >> 1], self._in_opening[rows, slots >> 1] = 1, slots & 1

    def of(self, tokens: Tokens | Bag) -> Numbers:
        keys, zones = tokens.keys, tokens.zones
        weights = self._weights(keys, zones)
        early = weights * (zones <= FIRST_LINES)
        whole, opening = self._shared(keys, weights, early)
        size = float(np.sqrt(early.sum() * weights.sum()))
        likeness: Numbers = np.sqrt(opening * whole / (self._sizes * size + 1e-9))
        return likeness

    def quoting(self, tokens: Tokens | Bag) -> NDArray[np.bool_]:
        """Which of the others hold nearly all of its text, and more besides."""
        keys, zones = tokens.keys, tokens.zones
        weights = self._weights(keys, zones) * (zones != HEADER)
        shared, _ = self._shared(keys, weights, 0 * weights)
        quoting: NDArray[np.bool_] = (shared > _NEARLY_ALL * weights.sum()) & (
            self._texts > _MORE * weights.sum()
        )
        return quoting

    def _shared(self, keys: Keys, weights: Floats, early: Floats) -> tuple[Numbers, Numbers]:
        """For each other message, the sum of `weights` that it holds; of `early`, its opening."""
        if self._index is None:
            return np.zeros(self._count), np.zeros(self._count)
        places, is_shared = self._index.find(keys)
        places, weights, early = places[is_shared], weights[is_shared], early[is_shared]
        starts, ends = self._edges[places], self._edges[places + 1]
        lengths = ends - starts
        slots = self._slots[np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)]
        whole: NDArray[Any] = np.bincount(slots >> 1, weights.repeat(lengths), self._count)
        opening: NDArray[Any] = np.bincount(slots, early.repeat(lengths), 2 * self._count)[1::2]
        if len(self._in_whole):
            rows = self._rows[places]
            whole = whole + _sums(self._in_whole, rows, weights)
            opening = opening + _sums(self._in_opening, rows, early)
        return whole, opening

    def _weights(self, keys: Keys, zones: Keys) -> Floats:
        places, is_known = self._features.find(keys)
        weights = np.where(is_known, self._idf.take(places, mode="clip"), self._of_unknown)
        shown: Floats = weights * (zones != HIDDEN)
        return shown


def _sums(matrix: NDArray[np.uint8], rows: NDArray[np.int32], weights: Floats) -> Floats:
    used = (rows >= 0) & (weights > 0)
    sums: Floats = weights[used] @ matrix.take(rows[used], 0).astype(np.float32)
    return sums
