"""Host names, reduced to the parts that stay the same from one message to the next."""

import re
import string
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_CLASSES = bytes.maketrans(
    (string.ascii_letters + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"9" * 10
)
_REPEATS = re.compile(rb"a(?<=aa)a*|A(?<=AA)A*|9(?<=99)9*")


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


def shape(text: str) -> str:
    """Each run of small letters, capitals or digits as one of its kind: `a9.a` for `mail17.org`."""
    return _runs(text[:80].encode(errors="surrogatepass").translate(_CLASSES))


@lru_cache(4096)
def _runs(kinds: bytes) -> str:
    return _REPEATS.sub(b"", kinds).decode(errors="surrogatepass")


def rough(count: int) -> int:
    """Down to a power of two, so that like counts give one token."""
    return 1 << count.bit_length() >> 1
