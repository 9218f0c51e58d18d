"""A header value's bytes to text (RFC 2047), as forgivingly as mail clients do it.

A word may touch other text, hold blanks or raw bytes, lack its padding or its end, or stop in
the middle of a character.
"""

import binascii
import re

from . import charsets, transfer

_WORD = re.compile(
    rb"=\?([^?\s*]{0,40}+)[^?\s]{0,20}+\?([bq])\?(.*?)(?:\?=|(?==\?[\w-]++\?[bq]\?)|\??\Z)", re.I
)


def decode(value: bytes, label: str) -> str:
    """`value` is unfolded. `label` is the message's charset, which serves for raw bytes."""
    first, *rest = _WORD.split(value)
    runs = [(b"", first)]  # a charset and its bytes; no charset for what was not encoded
    for charset, encoding, text, after in zip(*[iter(rest)] * 4, strict=True):
        if len(runs) > 1 and not runs[-1][1].strip():
            runs.pop()  # blanks between two words are not text
        is_base64 = encoding in b"bB"
        data = transfer.loose_base64(text) if is_base64 else binascii.a2b_qp(text, header=True)
        if runs[-1][0] == (charset := charset.lower() or b"?"):
            data = runs.pop()[1] + data
        runs += (charset, data), (b"", after)
    return "".join(
        charsets.decode(data, charset.decode("latin-1")) if charset else _raw(data, label)
        for charset, data in runs
    )


def _raw(data: bytes, label: str) -> str:
    """RFC 6532 allows UTF-8. Anything else is in the body's charset, if that can be so."""
    try:
        return charsets.decode(data, "") if b"\x1b" in data else data.decode()
    except UnicodeDecodeError:
        return charsets.decode(data, "" if label.lower().startswith("utf") else label)
