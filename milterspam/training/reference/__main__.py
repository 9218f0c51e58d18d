"""Count the reference mail's tokens anew."""

import mailbox
from contextlib import closing
from typing import Any

import numpy as np

from ...reading import Reader
from . import COUNTS


def messages() -> list[bytes]:
    found: list[bytes] = []
    for path in sorted(COUNTS.parent.glob("*.mbox")):
        with closing(mailbox.mbox(path, create=False)) as box:
            found += map(box.get_bytes, box.keys())
    return found


def counted() -> dict[str, Any]:
    each = [Reader().read(raw).keys for raw in messages()]
    keys, holders = np.unique(np.concatenate(each), return_counts=True)
    return {"keys": keys, "holders": holders.astype(np.uint16), "messages": len(each)}


if __name__ == "__main__":
    np.savez(COUNTS, **counted())
