"""Open compressed files, which only their first bytes tell apart."""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from .left_out import Reason, UnreadableError

_DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_LARGEST_LZ4_CHUNK = 2**20
_PIECE = 2**16
ENCRYPTED = b"CRYPTED\x03\x07"
MAGIC = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ\x00", b"\x28\xb5\x2f\xfd", _DOVECOT_LZ4)


def unpack(file: BinaryIO, opening: bytes, most: int) -> bytes:
    """Up to `most` bytes of a file that starts with one of MAGIC."""
    data = bytearray()
    for piece in pieces(file, opening):
        data += piece
        if len(data) >= most:
            break
    if not data:
        raise UnreadableError(Reason.DAMAGED)
    return bytes(data[:most])


def pieces(file: BinaryIO, opening: bytes) -> Iterator[bytes]:
    import bz2
    import gzip
    import lzma

    import zstandard
    from lz4.block import LZ4BlockError

    def open_zstd(source: BinaryIO) -> Any:
        return zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)

    openers: list[Any] = [gzip.open, bz2.open, lzma.open, open_zstd]
    file.seek(0)
    try:
        if opening.startswith(_DOVECOT_LZ4):
            yield from _lz4_blocks(file)
        for magic, opener in zip(MAGIC, openers, strict=False):
            if opening.startswith(magic):
                yield from iter(partial(opener(file).read, _PIECE), b"")
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, LZ4BlockError):
        raise UnreadableError(Reason.DAMAGED) from None


def _lz4_blocks(file: BinaryIO) -> Iterator[bytes]:
    """Not the standard frame: a header, then raw blocks, each after its length."""
    from lz4.block import decompress

    file.seek(len(_DOVECOT_LZ4) + 4)
    while length := int.from_bytes(file.read(4), "big"):
        block = file.read(min(length, 2 * _LARGEST_LZ4_CHUNK))
        yield decompress(block, uncompressed_size=_LARGEST_LZ4_CHUNK)
