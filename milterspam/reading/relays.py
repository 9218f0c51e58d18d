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
_CLIENT = re.compile(
    rf"\((?![HE][EH]LO )(?>(?:[^\s()@]*+@)?)(?:([\w.-]++) ?)?\[{_IP}\]( \(may be forged)?"
)
# Exim puts the confirmed name first, or else the address, and the greeting after `helo=`.
_EXIM_CLIENT = re.compile(rf"(?:([\w.-]++) \()?\[{_IP}\]()")
# Exchange and qmail confirm no name.
_BARE_CLIENT = re.compile(rf"()\({_IP}(?:%\d+)?\)()")
_OTHER_CLIENT = re.compile(rf"()\[{_IP}\]()")
_INSIDE = re.compile(
    r"(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\."
    r"|f[cd]..:|fe[89ab].:|0000:0000:"
    r"|2603:10[9a-d]6:"  # between the servers of Exchange Online
)


class Hop(NamedTuple):
    site: str  # empty when the address has no confirmed name
    name_shape: str
    marks: tuple[str, ...]


class Route(NamedTuple):
    hops: list[Hop]  # newest first
    own_lines: int  # how many Received lines, from the top, the site wrote itself
    arrival: str  # the time, as written


def route(received: list[str]) -> Route:
    hops: list[Hop] = []
    own_lines, arrival = len(received), ""
    for number, line in enumerate(received[: limits.RELAYS * 5], 1):
        if (claim := _CLAIM.match(line, 0, 600)) and (hop := _hop(claim[1], "(Exim " in line)):
            if not hops:
                own_lines, arrival = number, line.partition(";")[2].rpartition(";")[2]
            hops.append(hop)
    return Route(hops[: limits.RELAYS], own_lines, arrival)


def marks(hops: list[Hop], sender_site: str) -> list[str]:
    if not hops:
        return []
    found = [
        f"relays:{rough(len(hops))}",
        f"client-name:{hops[0].name_shape}",
        f"origin-name:{hops[-1].name_shape}",
    ]
    from_sender = False
    for hop in hops:
        found += hop.marks
        from_sender |= bool(sender_site) and hop.site == sender_site
    found.append("relay:sender's own" if from_sender else "relay:none of the sender's")
    return found


@lru_cache(2048)
def _hop(claim: str, by_exim: bool) -> Hop | None:
    """`claim` is the part of a Received line between `from` and `by`."""
    claim = " ".join(claim.split())
    client = (
        (by_exim and _EXIM_CLIENT.match(claim))
        or _CLIENT.search(claim)
        or _BARE_CLIENT.search(claim)
        or _OTHER_CLIENT.search(claim)
    )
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
