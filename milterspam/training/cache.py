"""`MODEL.cache`: what the last training read, so that the next reads only what is new.

It holds hashes and dates, and no text. Each training writes it anew, with only the messages that it
met. One that is damaged, or was written by another reader, counts as empty.

    stamp (16 bytes), CRC-32 of the rest, count, a row for each message, then each one's tokens
"""

import hashlib
import math
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ..corrections.parties import PACKED_BYTES, Hasher
from ..reading import TOKENIZER_VERSION, Reader

_HEAD = struct.Struct("<16sIQ")
_ROW = struct.Struct(f"<16s24sdB{PACKED_BYTES + 1}pI")  # the key, the facts, but the last's length


class Facts(NamedTuple):
    """All that training needs of a message's bytes."""

    fingerprint: str
    date: float | None
    signs: int
    parties: bytes  # empty where no key was given to hash them
    packed_bag: bytes


class TokenCache:
    def __init__(self, path: str, reader: Reader, hasher: Hasher | None = None) -> None:
        self.path, self._stamp = path, _stamp(reader, hasher)
        self._old: dict[bytes, Facts] = {}
        self._met: dict[bytes, Facts] = {}
        try:
            with open(path, "rb", buffering=2**20) as file:
                self._old = self._load(file)
        except (OSError, ValueError, struct.error):
            pass

    def get(self, identity: str) -> Facts | None:
        if self._old and (facts := self._old.get(key := _key(identity))):
            self._met[key] = facts
            return facts
        return None

    def put(self, identity: str, facts: Facts) -> None:
        if identity:
            self._met[_key(identity)] = facts

    def pieces(self) -> Iterator[bytes]:
        """The file's next content."""
        rows = b"".join(
            _ROW.pack(
                key,
                fingerprint.encode(),
                math.nan if date is None else date,
                signs,
                parties,
                len(bag),
            )
            for key, (fingerprint, date, signs, parties, bag) in self._met.items()
        )
        check = zlib.crc32(rows)
        for facts in self._met.values():
            check = zlib.crc32(facts.packed_bag, check)
        yield _HEAD.pack(self._stamp, check, len(self._met))
        yield rows
        yield from (facts.packed_bag for facts in self._met.values())

    def _load(self, file: BinaryIO) -> dict[bytes, Facts]:
        stamp, expected, count = _HEAD.unpack(file.read(_HEAD.size))
        size = os.fstat(file.fileno()).st_size
        if stamp != self._stamp or count * _ROW.size > size:
            return {}
        rows = file.read(count * _ROW.size)
        check, entries = zlib.crc32(rows), {}
        for key, fingerprint, date, signs, parties, length in _ROW.iter_unpack(rows):
            if (size := size - length) < 0:
                return {}
            check = zlib.crc32(bag := file.read(length), check)
            entries[key] = Facts(
                fingerprint.decode(), None if math.isnan(date) else date, signs, parties, bag
            )
        return entries if check == expected else {}


def _key(identity: str) -> bytes:
    return hashlib.blake2b(identity.encode(errors="surrogatepass"), digest_size=16).digest()


def _stamp(reader: Reader, hasher: Hasher | None) -> bytes:
    """Of all that the facts depend on: the settings, our code, and the libraries' versions."""
    package, libraries = Path(__file__).parents[1], Path(np.__file__).parents[1]
    versions = sorted(path.name for path in libraries.glob("*-info"))
    stamp = hashlib.blake2b(digest_size=16, key=hasher.key if hasher else b"")
    stamp.update(repr((TOKENIZER_VERSION, reader, sys.version, sys.byteorder, versions)).encode())
    code = [*package.glob("reading/**/*.py"), *package.glob("mailboxes/**/*.py")]
    code += package / "training/examples.py", package / "corrections/parties.py", Path(__file__)
    for path in sorted(code):
        stamp.update(path.read_bytes())
    return stamp.digest()
