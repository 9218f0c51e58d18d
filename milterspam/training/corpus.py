"""Labelled mail as one sparse matrix. Message i has two rows: 2i its body, 2i+1 its header."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..mailboxes.samples import Evidence
from ..model import Floats
from ..model.index import KeyIndex
from ..reading import Keys
from .examples import Example
from .selection import Counts

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]

NOTHING_IN_COMMON = "these messages have no words in common, so there is nothing to learn"
_BATCH = 1000
_SKETCH = 8  # two messages are one campaign when so many tokens, picked by hash, are the same
_SCRAMBLE = np.uint32(0x9E3779B1)


class Corpus:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.samples = [example.sample for example in examples]
        self.is_spam: Mask = np.array([sample.is_spam for sample in self.samples])
        self.is_correction: Mask = self.has(Evidence.CORRECTION)
        self.keys = self._vocabulary(examples)
        if not len(self.keys):
            raise UserError(NOTHING_IN_COMMON)
        self._presence, self._repeats = self._matrices(examples)
        self.campaigns = self._campaigns()  # for each message, the place of its first near copy

    def __len__(self) -> int:
        return len(self.samples)

    def has(self, evidence: Evidence) -> Mask:
        return np.array([sample.evidence is evidence for sample in self.samples])

    def sum_by_zone(self, by_token: Floats) -> Floats:
        """For each message, the sum over its body's tokens and over its header's."""
        sums: Floats = (self._presence @ by_token).reshape(-1, 2)
        return sums

    def sum_by_token(self, by_zone: Floats) -> Floats:
        sums: Floats = by_zone.ravel() @ self._presence
        return sums

    def messages_with(self, weights: Floats | Mask) -> Floats:
        return self.sum_by_token(np.repeat(weights.astype(np.float32), 2))

    def counts(self, weights: Floats) -> Counts:
        spam, ham = weights * self.is_spam, weights * ~self.is_spam
        df_spam, df_ham = self.messages_with(spam), self.messages_with(ham)
        freq_spam = df_spam + np.repeat(spam, 2) @ self._repeats
        freq_ham = df_ham + np.repeat(ham, 2) @ self._repeats
        return Counts(df_spam, df_ham, freq_spam, freq_ham, float(spam.sum()), float(ham.sum()))

    def holders(self, columns: Places) -> list[int]:
        """For each token, one message that holds it."""
        by_column = self._presence[:, columns].tocsc()
        return [int(row) // 2 for row in by_column.indices[by_column.indptr[:-1]]]

    def blocks(self, count: int, weights: Floats | Mask) -> Places:
        """Each message's block: a stretch of time in its class, with an equal part of `weights`."""
        blocks = np.zeros(len(self), np.intp)
        for members in self.is_spam, ~self.is_spam:
            own = weights[members].astype(np.float64)
            blocks[members] = np.minimum((own.cumsum() - own) * count // own.sum(), count - 1)
        return blocks

    def _vocabulary(self, examples: Sequence[Example]) -> Keys:
        """Tokens of two messages or more, and all those of corrections."""
        reported = [examples[i].bag.keys for i in np.flatnonzero(self.is_correction).tolist()]
        keys: Keys = np.concatenate([*(example.bag.keys for example in examples), *reported])
        keys.sort()
        is_second = keys[1:] == keys[:-1]
        is_second[1:] &= ~is_second[:-1]
        vocabulary: Keys = keys[1:][is_second]
        return vocabulary

    def _matrices(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        from scipy.sparse import csr_array, vstack

        index = KeyIndex(self.keys)
        all_columns = np.empty(sum(len(example.bag.keys) for example in examples), np.int32)
        row_ends, repeats, filled = [np.zeros(1, np.int32)], [], 0
        for batch in _batches(examples):
            columns, is_known = index.find(np.concatenate([example.bag.keys for example in batch]))
            sizes = [size for e in batch for size in e.bag.sizes]
            edges = np.cumsum([0, *sizes])
            known = np.flatnonzero(is_known)
            all_columns[filled : filled + len(known)] = columns[known]
            row_ends.append((filled + known.searchsorted(edges[1:])).astype(np.int32))
            filled += len(known)
            extra = np.concatenate([example.bag.repeats for example in batch])
            again = known[extra[known] > 0]
            parts = (
                extra[again].astype(np.float32),
                columns[again],
                again.searchsorted(edges).astype(np.int32),
            )
            repeats.append(csr_array(parts, shape=(len(sizes), len(self.keys))))
        all_repeats = vstack(repeats, "csr")
        del repeats
        parts = np.ones(filled, np.float32), all_columns[:filled], np.concatenate(row_ends)
        return csr_array(parts, shape=all_repeats.shape), all_repeats

    def _campaigns(self) -> Places:
        """A min-hash of each body. Words that occur in one message only are already gone."""
        scrambled = self.keys * _SCRAMBLE
        edges, columns = self._presence.indptr.tolist(), self._presence.indices
        firsts: dict[tuple[bool, bytes], int] = {}
        campaigns = np.arange(len(self))
        for place, sample in enumerate(self.samples):
            hashes = scrambled.take(columns[edges[2 * place] : edges[2 * place + 1]])
            if len(hashes) > 3 * _SKETCH and sample.evidence is not Evidence.CORRECTION:
                hashes.sort()
                sketch = sample.is_spam, hashes[:_SKETCH].tobytes()
                campaigns[place] = firsts.setdefault(sketch, place)
        return campaigns


def _batches(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    return (examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH))
