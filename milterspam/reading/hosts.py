"""Host names, reduced to the parts that stay the same from one message to the next."""

import re
import string
from functools import lru_cache

_CLASSES = str.maketrans(
    string.ascii_lowercase + string.ascii_uppercase + string.digits, "a" * 26 + "A" * 26 + "9" * 10
)
_REPEATS = re.compile(r"(?<=a)a+|(?<=A)A+|(?<=9)9+")


def site(host: str) -> str:
    """The registered domain, near enough: `example.co.uk` for `mail.example.co.uk`."""
    labels = host.rsplit(".", 3)
    under_country = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3
    return ".".join(labels[-3:] if under_country else labels[-2:])


def classes(text: str) -> str:
    """Each letter and digit replaced by its kind: `Aa99` for `Mx17`."""
    return text[:80].translate(_CLASSES)


def shape(text: str) -> str:
    """Like `classes`, with each run counted once: `a9.a` for `mail17.example`."""
    return _runs(classes(text))


@lru_cache(4096)
def _runs(kinds: str) -> str:
    return _REPEATS.sub("", kinds)


def rough(count: int) -> int:
    """Down to a power of two, so that like counts give one token."""
    return 1 << count.bit_length() >> 1
