"""Model-written good mail of many kinds and languages, for a site that has had none of a kind.

It is never learned as ham. It only cancels evidence of spam: see `fit.py`.
"""

import mailbox
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from ...model import Floats
from ...model.index import KeyIndex
from ...reading import Keys, Reader


def messages() -> list[bytes]:
    found: list[bytes] = []
    for path in sorted(Path(__file__).parent.glob("*.mbox")):
        with closing(mailbox.mbox(path, create=False)) as box:
            found += map(box.get_bytes, box.keys())
    return found


def counts(keys: Keys) -> tuple[Floats, int]:
    """For each of the sorted `keys`, how many of these messages hold it; and of how many."""
    places, is_known = KeyIndex(keys).find(np.concatenate(_keys()))
    return np.bincount(places[is_known], minlength=len(keys)).astype(np.float32), len(_keys())


@cache
def _keys() -> list[Keys]:
    return [Reader().read(raw).keys for raw in messages()]
