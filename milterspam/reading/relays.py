"""The hosts that a message passed through.

A milter never sees the MTA's own Received line, only the client's name and address. So just
those two are taken from any Received line, and hops inside a site are passed over.
"""

import re
from socket import AF_INET6, inet_pton
from typing import NamedTuple

from . import limits
from .hosts import rough, shape, site

_IP = r"(?:IPv6:)?(\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{2,44})"
# The greeting before the bracket is the client's own claim, and may itself look like an address.
_CLIENT = re.compile(rf"\((?:[^\s()@]*+@)?+(?:([\w.-]++) ?)?\[{_IP}\]( \(may be forged)?")
_OTHER_CLIENT = re.compile(rf"()[(\[]{_IP}[)\]]()")
_INSIDE = re.compile(r"(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|f[cd]..:|0000:0000:")


class Hop(NamedTuple):
    name: str  # empty when the address has no confirmed name
    address: str
    line: str


def hops(received: list[str]) -> list[Hop]:
    """Newest first."""
    found = []
    for line in received[: limits.RELAYS * 5]:
        if not line.startswith(("from ", "FROM ", "From ")):
            continue
        end = line.find(" by ", 6, 600)
        end = 600 if end < 0 else end
        client = _CLIENT.search(line, 0, end) or _OTHER_CLIENT.search(line, 0, end)
        if client and (address := _canonical(client[2])) and not _INSIDE.match(address):
            name = client[1].lower().rstrip(".") if client[1] and not client[3] else ""
            found.append(Hop(name if "." in name else "", address, line))
    return found[: limits.RELAYS]


def marks(route: list[Hop], sender_site: str) -> list[str]:
    if not route:
        return []
    found = [f"relays:{rough(len(route))}"]
    for name, address, _ in route:
        separator = ":" if ":" in address else "."
        network = address.rpartition(separator)[0]
        found += f"relay:{address}", f"relay:{network}", f"relay:{network.rpartition(separator)[0]}"
        if name:
            found += f"relay:{site(name)}", f"relay:.{name.rpartition('.')[2]}"
    for role, (name, _, _) in ("client", route[0]), ("origin", route[-1]):
        found.append(f"{role}-name:{shape(name) or 'none'}")
    from_sender = any(site(name) == sender_site for name, _, _ in route if name)
    found.append("relay:sender's own" if from_sender else "relay:none of the sender's")
    return found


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
