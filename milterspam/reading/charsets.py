"""Bytes to text, under the charset labels that mail clients accept."""

from functools import lru_cache

import webencodings

# Mail clients decode these. The web's label table refuses or lacks them.
_MAIL_ONLY = {
    "utf-7": "utf-7",
    "utf-16": "utf-16",
    "utf-32": "utf-32",
    "hz-gb-2312": "hz",
    "iso-2022-kr": "iso2022_kr",
    "cp936": "gb18030",
    "cp932": "cp932",
    "cp949": "cp949",
    "cp950": "cp950",
    "cp850": "cp850",
    "ibm850": "cp850",
}


def decode(data: bytes, label: str) -> str:
    """An absent or unknown label means UTF-8. Bytes that do not fit become U+FFFD."""
    codec = _codec(label.lower())
    if codec in ("utf-16", "utf-32") and not data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0")):
        codec += "-be" if data.startswith(b"\0") else "-le"  # these codecs insist on a BOM
    return data.decode(codec, "replace")


@lru_cache(256)
def _codec(label: str) -> str:
    if label in _MAIL_ONLY:
        return _MAIL_ONLY[label]
    encoding = webencodings.lookup(label)
    if not encoding or label in ("us-ascii", "ascii"):
        return "utf-8"
    # The web's GBK decoder is GB18030's, and its two pseudo-encodings have no Python codec.
    renamed = {"gbk": "gb18030", "replacement": "utf-8", "x-user-defined": "utf-8"}
    return renamed.get(encoding.name, str(encoding.codec_info.name))
