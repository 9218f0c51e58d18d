"""The hosts that a message passed through.

A milter never sees the MTA's own Received line, only the client's name and address. So just
those two are taken from any Received line, and hops inside a site are passed over.
"""

import re
from functools import lru_cache
from socket import AF_INET6, inet_pton
from typing import NamedTuple

from . import limits
from .hosts import rough, shape, site

_IP = r"(?:IPv6:)?(\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{2,44})"
_CLAIM = re.compile(r"\s*+(?:from|FROM|From)(\s*+\S*+(?:\s++(?!by\s)\S++)*)")
# The greeting before the bracket is the client's own claim, and may itself look like an address.
_CLIENT = re.compile(rf"\((?>(?:[^\s()@]*+@)?)(?:([\w.-]++) ?)?\[{_IP}\]( \(may be forged)?")
_OTHER_CLIENT = re.compile(rf"()[(\[]{_IP}[)\]]()")
_INSIDE = re.compile(r"(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|f[cd]..:|0000:0000:")


class Hop(NamedTuple):
    site: str  # empty when the address has no confirmed name
    name_shape: str
    marks: tuple[str, ...]
    stamp: str = ""  # the time of arrival, as written


def hops(received: list[str]) -> list[Hop]:
    """Newest first."""
    found: list[Hop] = []
    for line in received[: limits.RELAYS * 5]:
        if (claim := _CLAIM.match(line, 0, 600)) and (hop := _hop(claim[1])):
            found.append(hop if found else Hop(*hop[:3], line.partition(";")[2].rpartition(";")[2]))
    return found[: limits.RELAYS]


def marks(route: list[Hop], sender_site: str) -> list[str]:
    if not route:
        return []
    found = [
        f"relays:{rough(len(route))}",
        f"client-name:{route[0].name_shape}",
        f"origin-name:{route[-1].name_shape}",
    ]
    from_sender = False
    for hop in route:
        found += hop.marks
        from_sender |= bool(sender_site) and hop.site == sender_site
    found.append("relay:sender's own" if from_sender else "relay:none of the sender's")
    return found


@lru_cache(2048)
def _hop(claim: str) -> Hop | None:
    """`claim` is the part of a Received line between `from` and `by`."""
    claim = " ".join(claim.split())
    client = _CLIENT.search(claim) or _OTHER_CLIENT.search(claim)
    if not client or not (address := _canonical(client[2])) or _INSIDE.match(address):
        return None
    separator = ":" if ":" in address else "."
    network = address.rpartition(separator)[0]
    found = f"relay:{address}", f"relay:{network}", f"relay:{network.rpartition(separator)[0]}"
    name = client[1].lower().rstrip(".") if client[1] and not client[3] else ""
    if "." not in name:
        return Hop("", "none", found)
    named = f"relay:{site(name)}", f"relay:.{name.rpartition('.')[2]}"
    return Hop(site(name), shape(name), found + named)


def _canonical(address: str) -> str:
    """IPv6 is cut to its /64 and spelt one way, since MTAs differ in how they shorten it."""
    if ":" not in address:
        return address
    try:
        packed = inet_pton(AF_INET6, address)
    except OSError:
        return ""
    if packed.startswith(bytes(10) + b"\xff\xff"):
        return ".".join(map(str, packed[12:]))
    return packed[:8].hex(":", 2)
