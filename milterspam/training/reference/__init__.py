"""Model-written good mail of many kinds and languages, for a site that has had none of a kind.

It is never learned as ham, and only cancels evidence of spam: see `fit.py`. Reading it would take
as long as a small site's whole training, so its tokens are counted ahead, in `counts.npz`. After a
change to this mail or to the tokens, run: python -m milterspam.training.reference
"""

from pathlib import Path

import numpy as np

from ...model import Floats
from ...model.index import KeyIndex
from ...reading import Keys

COUNTS = Path(__file__).with_name("counts.npz")


def counts(keys: Keys) -> tuple[Floats, int]:
    """For each of `keys`, how many of these messages hold it; and of how many."""
    with np.load(COUNTS) as stored:
        places, is_known = KeyIndex(stored["keys"]).find(keys)
        holders = stored["holders"].take(places, mode="clip") * is_known
        return holders.astype(np.float32), int(stored["messages"])
