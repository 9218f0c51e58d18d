"""Host names, reduced to the parts that stay the same from one message to the next."""

import re
import string
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_CLASSES = str.maketrans(
    string.ascii_lowercase + string.ascii_uppercase + string.digits, "a" * 26 + "A" * 26 + "9" * 10
)
_REPEATS = re.compile(r"(?<=a)a+|(?<=A)A+|(?<=9)9+")


@lru_cache(4096)
def site(host: str) -> str:
    """The registered domain, by the public suffix list: `example.co.uk` for `a.example.co.uk`.

    `host` is in lower case. An IP address, or a name that is itself a suffix, is its own site.
    """
    host = host.rstrip(".")
    if host.count(".") < 2 or host[-1].isdigit():
        return host
    return _suffixes("xn--" in host).privatesuffix(host) or host


@cache
def _suffixes(in_punycode_too: bool) -> PublicSuffixList:
    """Punycode is most of the time that the list takes to load, and few hosts need it."""
    return PublicSuffixList(accept_encoded_idn=in_punycode_too)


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
