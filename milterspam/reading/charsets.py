"""Bytes to text, under the charset labels that mail clients accept."""

from functools import lru_cache

import webencodings
from chardetng_py import EncodingDetector

# Mail clients decode these. The web's label table refuses or lacks them.
_MAIL_ONLY = {
    "utf-7": "utf-7",
    "utf-16": "utf-16",
    "utf-32": "utf-32",
    "hz-gb-2312": "hz",
    "iso-2022-kr": "iso2022_kr",
    "iso-2022-jp": "iso2022_jp_ext",  # with the half-width kana that Japanese clients write
    "csiso2022jp": "iso2022_jp_ext",
    "cp50220": "iso2022_jp_ext",
    "cp50221": "iso2022_jp_ext",
    "cp936": "gb18030",
    "cp932": "cp932",
    "cp949": "cp949",
    "cp950": "cp950",
    "cp850": "cp850",
    "ibm850": "cp850",
}
# Detection is slow, so it sees only the words from the first that is not plain ASCII.
_PLAIN = bytes(range(128)).replace(b"\x1b", b"")
_SAMPLE_BYTES = 512


def decode(data: bytes, label: str) -> str:
    """With no label that says more than ASCII, the charset is Firefox's guess.

    Bytes that do not fit become U+FFFD.
    """
    codec = _codec(label[:40].lower()) or _codec(_guess(data)) or "utf-8"
    if codec in ("utf-16", "utf-32") and not data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0")):
        codec += "-be" if data.startswith(b"\0") else "-le"  # these codecs insist on a BOM
    text = data.decode(codec, "replace")
    return text.encode(errors="replace").decode() if codec == "utf-7" else text  # half a pair


def _guess(data: bytes) -> str:
    if data.isascii() and b"\x1b" not in data:
        return ""
    start = max(0, len(data) - len(data.lstrip(_PLAIN)) - 20)
    detector = EncodingDetector()
    detector.feed(data[start : start + _SAMPLE_BYTES], last=False)
    return str(detector.guess(tld=None, allow_utf8=True)).lower()


@lru_cache(256)
def _codec(label: str) -> str:
    if label in _MAIL_ONLY:
        return _MAIL_ONLY[label]
    encoding = webencodings.lookup(label)
    if not encoding or label in ("us-ascii", "ascii"):
        return ""
    # The web's GBK decoder is GB18030's, and its two pseudo-encodings have no Python codec.
    renamed = {"gbk": "gb18030", "replacement": "utf-8", "x-user-defined": "utf-8"}
    return renamed.get(encoding.name, str(encoding.codec_info.name))
