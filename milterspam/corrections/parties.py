"""Who wrote a message and to whom it was delivered, as keyed hashes."""

import re
import struct
from hashlib import blake2b
from typing import NamedTuple

from ..reading import Content, relays

_MOST_ALIASES = 3
_PACKED = struct.Struct(f"<3Q2?{_MOST_ALIASES}Q")
PACKED_BYTES = _PACKED.size
_DELIVERY_FIELDS = ("x-original-to", "envelope-to", "delivered-to")
_FOR = re.compile(r"\sfor\s++<?([^\s<>,;]++)")


class Name(NamedTuple):
    """Of a mailbox or a recipient. The two are equal where it has no domain."""

    whole: int
    local: int


class Parties(NamedTuple):
    """A hash of 0 stands for nothing."""

    sender: int
    client: int  # the registered domain of the host that brought it
    message: int  # the same for each copy
    is_proven: bool
    has_failed: bool
    aliases: tuple[int, ...]  # under which it was delivered

    def pack(self) -> bytes:
        return _PACKED.pack(*self[:-1], *(*self.aliases, *[0] * _MOST_ALIASES)[:_MOST_ALIASES])

    @classmethod
    def unpack(cls, data: bytes) -> "Parties":
        values = _PACKED.unpack(data)
        return cls._make((*values[:5], tuple(filter(None, values[5:]))))


class Hasher(NamedTuple):
    key: bytes

    def of(self, text: str) -> int:
        data = text.encode(errors="replace")
        return int.from_bytes(blake2b(data, digest_size=8, key=self.key).digest()) if text else 0

    def address(self, address: str) -> int:
        """`ann+shop@example.org` is `ann@example.org`."""
        return self.of("".join(_parts(address)))

    def name(self, address: str) -> Name:
        return Name(self.address(address), self.of(_parts(address)[0]))

    def parties(self, content: Content, fingerprint: str) -> Parties:
        origin = content.origin
        return Parties(
            self.address(origin.address),
            self.of(origin.client_site),
            self.of(f"{content.message_id} {fingerprint}"),
            origin.is_proven,
            origin.has_failed,
            tuple(map(self.address, _delivered_to(content)[:_MOST_ALIASES])),
        )


def _parts(address: str) -> tuple[str, str, str]:
    local, at, domain = address.strip("<> ").rstrip(".").lower().partition("@")
    return local.partition("+")[0] or local, at, domain


def _delivered_to(content: Content) -> list[str]:
    """By the site's own lines: those that stand above the last Received line that it wrote."""
    fields = content.fields
    received = fields.all_raw("received")
    own_lines, end = relays.route(received).own_lines, len(fields.names)
    if own_lines:
        end = -1
        for _ in range(own_lines):
            end = fields.names.index("received", end + 1)
    found = [fields.raw(name) for name in _DELIVERY_FIELDS if name in fields.names[:end]]
    found += [named[1] for line in received[:own_lines][::-1] if (named := _FOR.search(line))]
    return list(dict.fromkeys(each.partition(",")[0].strip()[:320] for each in found))
