"""Which tokens each message holds, as one sparse matrix with a row for each zone of a message."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import Floats
from ..model.index import KeyIndex
from ..reading import Bag, Keys
from ..reading.bag import ZONES

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]

_BATCH = 1000


class Matrix(NamedTuple):
    rows: Any  # a SciPy array in CSR form
    sizes: Floats  # of each message's zones, counting tokens that have no column too

    def sum_by_zone(self, by_token: Floats) -> Floats:
        sums: Floats = (self.rows @ by_token).reshape(-1, ZONES)
        return sums

    def sum_by_token(self, by_zone: Floats) -> Floats:
        sums: Floats = by_zone.ravel() @ self.rows
        return sums

    def messages_with(self, weights: Floats | Mask) -> Floats:
        return self.sum_by_token(np.repeat(weights.astype(np.float32), ZONES))

    def of(self, places: Places) -> "Matrix":
        if len(places) == len(self.sizes):
            return self
        rows = (places[:, None] * ZONES + np.arange(ZONES)).ravel()
        return Matrix(self.rows[rows], self.sizes[places])


def matrices(bags: Sequence[Bag], keys: Keys) -> tuple[Matrix, Matrix]:
    """With a column for each of `keys`: a token's presence, and its occurrences after the first."""
    from scipy.sparse import csr_array, vstack

    index, sizes = KeyIndex(keys), np.array([bag.sizes for bag in bags])
    all_columns = np.empty(sizes.sum(), np.int32)
    row_ends, repeats, filled = [np.zeros(1, np.int32)], [], 0
    for start in range(0, len(bags), _BATCH):
        batch = bags[start : start + _BATCH]
        columns, is_known = index.find(np.concatenate([bag.keys for bag in batch]))
        edges = np.append(0, sizes[start : start + _BATCH].cumsum())
        known = np.flatnonzero(is_known)
        all_columns[filled : filled + len(known)] = columns[known]
        row_ends.append((filled + known.searchsorted(edges[1:])).astype(np.int32))
        filled += len(known)
        extra = np.concatenate([bag.repeats for bag in batch])
        again = np.flatnonzero(is_known & (extra > 0))
        ends = again.searchsorted(edges).astype(np.int32)
        parts = extra[again].astype(np.float32), columns[again], ends
        repeats.append(csr_array(parts, shape=(len(edges) - 1, len(keys))))
    all_repeats = vstack(repeats, "csr")
    del repeats
    parts = np.ones(filled, np.float32), all_columns[:filled], np.concatenate(row_ends)
    presence, sizes = csr_array(parts, shape=all_repeats.shape), sizes.astype(np.float32)
    return Matrix(presence, sizes), Matrix(all_repeats, sizes)
