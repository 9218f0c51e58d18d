"""Fit a message's texts into their limits, unmasked, with one blank between words."""

import numpy as np

from . import allowance, limits
from .disguises import unmask, without_invisibles

_BLANK = ord(" ")
_TO_BLANKS = bytes(_BLANK if code < _BLANK or code == 0x7F else code for code in range(256))
_SIFTED_CHARS = 2**18  # from each end of a text that is past its limit


def shown(texts: list[str]) -> tuple[str, list[str]]:
    """As one text, and the pieces for which there was no room."""
    if len(body := squeezed(" ".join(texts).replace("\xa0", " "))) <= limits.PART_CHARS:
        return _unmasked(body)[: limits.TEXT_CHARS], []
    texts = [text for text in map(squeezed, map(without_invisibles, texts)) if text]
    sizes = [min(len(text), limits.PART_CHARS) for text in texts]
    cuts = list(zip(texts, allowance.shares(sizes, limits.TEXT_CHARS - len(texts)), strict=True))
    body = _unmasked(" ".join(text[:room] for text, room in cuts))
    return body[: limits.TEXT_CHARS], [text[room:] for text, room in cuts if len(text) > room]


def hidden(texts: list[str]) -> str:
    if not any(texts):
        return ""
    rooms = allowance.shares(list(map(len, texts)), limits.HIDDEN_CHARS - len(texts))
    return squeezed(unmask(" ".join(map(_gist, texts, rooms))))[: limits.HIDDEN_CHARS]


def squeezed(text: str) -> str:
    """Each run of ASCII blanks and controls as one blank. Several times faster than `split`."""
    data = text.encode(errors="replace").translate(_TO_BLANKS).strip()
    if b"  " not in data:
        return data.decode()
    codes = np.frombuffer(data, np.uint8)
    is_kept = codes != _BLANK
    is_kept[1:] |= is_kept[:-1]
    return str(codes[is_kept].data, "utf-8")


def _unmasked(text: str) -> str:
    plain = unmask(text)
    return squeezed(plain) if plain is not text and "  " in plain else plain.strip(" ")


def _gist(text: str, room: int) -> str:
    """Of too long a text, each word once; and if that is still too long, its start and end."""
    if len(text) > 2 * _SIFTED_CHARS:
        text = _ends(squeezed(without_invisibles(text)), 2 * _SIFTED_CHARS)
    if len(text) > room:
        text = " ".join(dict.fromkeys(text.split()))
    if len(text) > room and not text.isascii():
        text = squeezed(without_invisibles(text))
    return _ends(text, room)


def _ends(text: str, room: int) -> str:
    half = room // 2
    return text if len(text) <= room else f"{text[:half]} {text[len(text) - half + 1 :]}"
