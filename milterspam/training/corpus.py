"""Labelled mail as arrays: its tokens, and who said what of each message."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from ..errors import UserError
from ..mailboxes.samples import Evidence
from ..model import Floats
from ..reading import Bag, Keys
from ..reading.bag import FIRST_LINES, HIDDEN, ZONES
from . import reference
from .examples import Example
from .matrix import Mask, Places, matrices
from .selection import Counts

NOTHING_IN_COMMON = "these messages have no words in common, so there is nothing to learn"
_SKETCH = 8  # two messages are one campaign when so many tokens, picked by hash, are the same
_SCRAMBLE = np.uint32(0x9E3779B1)


class Corpus:
    def __init__(self, examples: Sequence[Example], administrators: Collection[str] = ()) -> None:
        self.samples = [example.sample for example in examples]
        bags = [example.bag for example in examples]
        self.is_spam: Mask = np.array([sample.is_spam for sample in self.samples])
        self._evidence = np.array([sample.evidence for sample in self.samples])
        self.is_correction: Mask = self.has(Evidence.CORRECTION)
        self.is_vouched: Mask = self.has(Evidence.VOUCHED) | self.is_correction
        owners = [sample.owner for sample in self.samples]
        self.owner_names, self.owners = np.unique(owners, return_inverse=True)
        # Paths on the command line have no owner's name.
        self.is_user: Mask = ~np.isin(self.owner_names, ["", *administrators])  # of each owner
        self.keys = self._vocabulary(bags)
        if not len(self.keys):
            raise UserError(NOTHING_IN_COMMON)
        self.presence, self._repeats = matrices(bags, self.keys)
        # For each message, the place of the first of its class that is a near copy, and of the
        # first that has its sender.
        self.campaigns = self._firsts(self._sketches())
        self.senders = self._firsts([bag.sender for bag in bags])

    def __len__(self) -> int:
        return len(self.samples)

    def has(self, evidence: Evidence) -> Mask:
        found: Mask = self._evidence == evidence
        return found

    @cached_property
    def in_reference(self) -> tuple[Floats, int]:
        """For each token, how many of the bundled good messages hold it; and of how many."""
        return reference.counts(self.keys)

    def counts(self, weights: Floats) -> Counts:
        places = np.flatnonzero(weights)
        presence, repeats = self.presence.of(places), self._repeats.of(places)
        spam, ham = (weights * self.is_spam)[places], (weights * ~self.is_spam)[places]
        df_spam, df_ham = presence.messages_with(spam), presence.messages_with(ham)
        freq_spam = df_spam + repeats.messages_with(spam)
        freq_ham = df_ham + repeats.messages_with(ham)
        return Counts(df_spam, df_ham, freq_spam, freq_ham, float(spam.sum()), float(ham.sum()))

    def holders(self, columns: Places) -> list[int]:
        """For each token, one message that holds it."""
        by_column = self.presence.rows[:, columns].tocsc()
        return [int(row) // ZONES for row in by_column.indices[by_column.indptr[:-1]]]

    def _vocabulary(self, bags: Sequence[Bag]) -> Keys:
        """Tokens of two messages or more, and all those of corrections."""
        reported = [bags[i].keys for i in np.flatnonzero(self.is_correction).tolist()]
        keys: Keys = np.concatenate([*(bag.keys for bag in bags), *reported])
        keys.sort()
        is_second = keys[1:] == keys[:-1]
        is_second[1:] &= ~is_second[:-1]
        vocabulary: Keys = keys[1:][is_second]
        return vocabulary

    def _sketches(self) -> list[bytes]:
        """A min-hash of each shown text. Words that occur in one message only are already gone."""
        scrambled, rows = self.keys * _SCRAMBLE, self.presence.rows
        starts, ends = (rows.indptr[zone::ZONES].tolist() for zone in (FIRST_LINES, HIDDEN))
        sketches = []
        for start, end in zip(starts, ends, strict=True):
            hashes = scrambled.take(rows.indices[start:end])
            hashes.sort()
            sketches.append(hashes[:_SKETCH].tobytes() if len(hashes) > 3 * _SKETCH else b"")
        return sketches

    def _firsts(self, marks: Sequence[object]) -> Places:
        """A correction, and a message with no mark, stands alone."""
        firsts: dict[tuple[bool, object], int] = {}
        facts = zip(self.is_spam.tolist(), self.is_correction.tolist(), marks, strict=True)
        return np.array([
            firsts.setdefault((is_spam, mark), place) if mark and not is_correction else place
            for place, (is_spam, is_correction, mark) in enumerate(facts)
        ])  # fmt: skip
