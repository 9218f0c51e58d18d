"""Undo a part's transfer encoding as a forgiving mail client would, and note any damage."""

import binascii
import re

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_NOT_BASE64 = bytes(set(range(256)) - set(_ALPHABET + b"="))
_FOOTER = re.compile(rb"\n\n+(?=[^\n]{0,200}?[ _:-])")
_UUENCODED_LINE = re.compile(rb"^[!-M][ -`]+$", re.M)
_PADDED_RUNS = 50_000


def undo(body: bytes, encoding: str, most_salvaged: int, marks: list[str]) -> bytes:
    if encoding.startswith("quoted-printable"):
        return binascii.a2b_qp(body)
    if encoding.startswith("base64"):
        try:
            return binascii.a2b_base64(body.replace(b"\n", b""), strict_mode=True)
        except binascii.Error:
            marks.append("damage:base64")
            return _salvage_base64(body[:most_salvaged])
    if "uue" in encoding:
        try:
            return b"".join(map(binascii.a2b_uu, _UUENCODED_LINE.findall(body[: 2**18]))) or body
        except binascii.Error:
            marks.append("damage:uuencode")
    return body


def _salvage_base64(body: bytes) -> bytes:
    # Mailing lists add a plain footer after the encoded text.
    encoded, *footer = _FOOTER.split(body.strip(), maxsplit=1)
    if footer and len(encoded) < len(footer[0]) and not _is_prose(footer[0]):
        encoded, footer = body, []
    if _is_prose(encoded):
        return body
    return b"\n".join([loose_base64(encoded), *footer])


def loose_base64(encoded: bytes) -> bytes:
    # Padding in mid-stream starts a new run; a run cut short gives up its last odd character.
    runs = encoded.translate(None, _NOT_BASE64).split(b"=", _PADDED_RUNS)[:_PADDED_RUNS]
    whole, decoded = b"", []
    for run in filter(None, runs):
        whole += run
        if len(whole) % 4 != 1:
            decoded.append(binascii.a2b_base64(whole + b"=" * (-len(whole) % 4)))
            whole = b""
    decoded.append(binascii.a2b_base64(whole[:-1]))
    return b"".join(decoded)


def _is_prose(body: bytes) -> bool:
    """Base64 of any text is about half capitals. Prose that only claims to be base64 is not."""
    sample = body[:4000]
    letters = sample.translate(None, _NOT_BASE64)
    capitals = len(letters) - len(letters.translate(None, _ALPHABET[:26]))
    small = len(letters) - len(letters.translate(None, _ALPHABET[26:52]))
    return len(letters) < 0.4 * len(sample) or min(capitals, small) < 0.18 * len(letters)
