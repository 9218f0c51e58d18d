"""All that the daemon is told of one correction: hashed tokens and hashed addresses.

    "MSDG", version 1, two flags, the reporter's name (2 hashes), the parties, then the tokens

Anyone who may file corrections can write such a file, so none is taken on trust.
"""

import struct
from typing import NamedTuple

import numpy as np

from ..reading import Bag
from ..reading.bag import HIDDEN, ZONES
from . import folder
from .folder import Entry
from .parties import PACKED_BYTES, Name, Parties

_HEAD = struct.Struct("<4sB2?2Q")
_MAGIC, _VERSION = b"MSDG", 1
_MOST_TOKENS = 2000
_MOST_BYTES = 6 * _MOST_TOKENS


class Digest(NamedTuple):
    is_administrators: bool
    has_mailboxes: bool  # whether the configuration names any
    reporter: Name
    parties: Parties
    bag: Bag

    def encode(self) -> bytes:
        flags = self.is_administrators, self.has_mailboxes
        head = _HEAD.pack(_MAGIC, _VERSION, *flags, *self.reporter)
        return head + self.parties.pack() + _shown(self.bag).pack()


def load(model_path: str, entry: Entry) -> Digest | None:
    """None if it is damaged, has gone, or is of a later release."""
    try:
        data, is_trainers = folder.read(model_path, entry.name, _MOST_BYTES)
        magic, version, claim, has_mailboxes, *reporter = _HEAD.unpack_from(data)
        end = _HEAD.size + PACKED_BYTES
        parties, bag = Parties.unpack(data[_HEAD.size : end]), Bag.unpack(data[end:])
    except (OSError, ValueError, struct.error):
        return None
    if (magic, version) != (_MAGIC, _VERSION):
        return None
    return Digest(claim and is_trainers, has_mailboxes, Name(*reporter), parties, bag)


def _shown(bag: Bag) -> Bag:
    """Its first tokens, without the hidden ones: the user judged what they saw."""
    ends = np.minimum(np.cumsum(bag.sizes), min(sum(bag.sizes[:HIDDEN]), _MOST_TOKENS))
    sizes, count = tuple(np.diff(ends, prepend=0).tolist()), ends[ZONES - 1]
    return Bag(bag.keys[:count], bag.repeats[:count], sizes, bag.has_links, sender=0)
