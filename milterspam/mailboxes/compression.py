"""Open the compressed files that Dovecot writes, which only their first bytes tell apart."""

import io
import zlib
from typing import Any, BinaryIO

_DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_LARGEST_LZ4_CHUNK = 2**20
ENCRYPTED = b"CRYPTED\x03\x07"
MAGIC = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ\x00", b"\x28\xb5\x2f\xfd", _DOVECOT_LZ4)


def unpack(file: BinaryIO, opening: bytes, most: int) -> bytes:
    """Up to `most` bytes of a file that starts with one of MAGIC. Raises ValueError if damaged."""
    import bz2
    import gzip
    import lzma

    import zstandard
    from lz4.block import LZ4BlockError

    def open_zstd(source: BinaryIO) -> Any:
        return zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)

    def open_lz4(source: BinaryIO) -> BinaryIO:
        return _unpack_lz4(source, most)

    openers: list[Any] = [gzip.open, bz2.open, lzma.open, open_zstd, open_lz4]
    opener = next(
        way for magic, way in zip(MAGIC, openers, strict=True) if opening.startswith(magic)
    )
    file.seek(0)
    try:
        data: bytes = opener(file).read(most)
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zstandard.ZstdError,
        LZ4BlockError,
    ) as error:
        raise ValueError(str(error)) from error
    if not data:
        raise ValueError("nothing in it")
    return data


def _unpack_lz4(file: BinaryIO, most: int) -> BinaryIO:
    """Not the standard frame: a header, then raw blocks, each after its length."""
    from lz4.block import decompress

    file.seek(len(_DOVECOT_LZ4) + 4)
    plain = io.BytesIO()
    while plain.tell() < most and (length := int.from_bytes(file.read(4), "big")):
        block = file.read(min(length, 2 * _LARGEST_LZ4_CHUNK))
        plain.write(decompress(block, uncompressed_size=_LARGEST_LZ4_CHUNK))
    plain.seek(0)
    return plain
