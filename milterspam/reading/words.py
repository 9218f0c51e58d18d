"""Split passages of text into tokens and hash them, all in a few array operations.

A word is a run of letters and digits. Any other sign, and each character of a script that is
written without spaces, stands alone and also pairs with its neighbours: so `$ 100` is a token,
and Chinese, Japanese, Korean and Thai need no dictionary. A long word also gives its first five
letters, a stem that suits any language, and a word in capitals is counted once more as such.

A token's key is a polynomial hash, 32 bits wide, salted by its field. Its lowest bit is its zone.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from . import limits

Keys = NDArray[np.uint32]

BODY, HEADER = 0, 1
_STEM_LETTERS = 5
_BASE = 0x9E3779B1
_MOST_CHARS = limits.TEXT_CHARS + 50 * limits.FIELD_CHARS
# The even constants keep the zone bit as it is.
_FIRST, _SECOND = np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE36)
_STEM, _CAPITALS = np.uint32(0x27D4EB2E), np.uint32(0x165667B2)
_SPACE, _SIGN, _LETTER = 0, 1, 2
_UNSPACED_SCRIPTS = ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800))  # Thai to Khmer
_MONTHS = (
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)


def _character_tables() -> tuple[Keys, NDArray[np.uint8]]:
    lower = np.arange(2**16, dtype=np.uint32)
    cased = "".join(map(chr, range(0x590))).replace("\u0130", "I").lower()
    lower[:0x590] = np.frombuffer(cased.encode("utf-32-le"), np.uint32)
    kinds = np.full(2**16, _SIGN, np.uint8)
    kinds[0x100:0x2000] = _LETTER
    kinds[[code for code in range(0x100) if chr(code).isalnum()]] = _LETTER
    kinds[[0x60C, 0x61B, 0x61F, 0x6D4, 0x964]] = _SIGN  # Arabic and Indic punctuation
    for first, end in _UNSPACED_SCRIPTS:
        kinds[first:end] = _SIGN
    kinds[:0x21] = kinds[0x7F:0xA1] = _SPACE
    return lower, kinds


def _powers(first: int, base: int) -> Keys:
    factors = np.full(_MOST_CHARS, base, np.uint32)
    factors[0] = first
    return factors.cumprod(dtype=np.uint32)


_LOWER, _KINDS = _character_tables()
_POWERS = _powers(1, _BASE)
_INVERSES = _powers(0x632BE5AA, pow(_BASE, -1, 2**32))


def mark_keys(marks: Sequence[str], zone: int) -> list[int]:
    return [crc32(mark.encode()) & ~1 | zone for mark in marks]


@lru_cache(64)
def _salt(field: str) -> int:
    return mark_keys([field], HEADER)[0] if field else 0


class Words:
    """The tokens of some passages, given as (field, text). The field of the body is empty."""

    def __init__(self, passages: Sequence[tuple[str, str]]) -> None:
        self._fields = [field for field, _ in passages]
        self._text = f" {' '.join([text for _, text in passages])[: _MOST_CHARS - 2]} "
        codes = np.frombuffer(self._text.encode("utf-32-le", "surrogatepass"), np.uint32)
        kinds = _KINDS.take(codes, mode="clip")
        # Two characters are in one token only if both are letters.
        cuts = ((kinds[:-1] & kinds[1:]) != _LETTER).nonzero()[0] + 1
        firsts = kinds.take(cuts).nonzero()[0]
        self._starts, self._ends = starts, ends = cuts.take(firsts), cuts.take(firsts + 1)

        lower = _LOWER.take(codes, mode="wrap")
        sums = (lower * _POWERS[: len(codes)]).cumsum(dtype=np.uint32)
        before, inverses = sums.take(starts - 1), _INVERSES.take(starts)
        self._plain = (sums.take(ends - 1) - before) * inverses
        self._owners = np.cumsum([len(text) + 1 for _, text in passages]).searchsorted(starts)
        salts = np.array([_salt(field) for field in self._fields], np.uint32).take(self._owners)
        is_date = _DATES.take(_DATES.searchsorted(self._plain), mode="clip") == self._plain
        words = np.where(is_date, _STEM, self._plain) + salts

        is_sign = kinds.take(starts) == _SIGN
        self._paired = ((is_sign[:-1] | is_sign[1:]) & (salts[:-1] == salts[1:])).nonzero()[0]
        pairs = words.take(self._paired) * _FIRST + words[1:].take(self._paired) * _SECOND
        self._long = ((ends - starts >= _STEM_LETTERS) & ~is_date).nonzero()[0]
        stems = (sums.take(starts + (_STEM_LETTERS - 1), mode="clip") - before) * inverses + salts
        self._loud = (lower != codes).take(ends - 1).nonzero()[0]
        self.keys: list[Keys] = [
            words,
            pairs,
            stems.take(self._long) + _STEM,
            words.take(self._loud) + _CAPITALS,
        ]
        self._is_date = is_date

    def names(self) -> Iterator[str]:
        """What each of `keys` stands for, in the same order."""
        spans = zip(self._starts.tolist(), self._ends.tolist(), self._is_date, strict=True)
        words = [
            "(date or small number)" if date else self._text[a:b].lower() for a, b, date in spans
        ]
        prefixes = [(field := self._fields[owner]) and f"{field}:" for owner in self._owners]
        yield from map(str.__add__, prefixes, words)
        for i in self._paired:
            gap = "" if min(words[i], words[i + 1]) >= "\u0e00" else " "
            yield f"{prefixes[i]}{words[i]}{gap}{words[i + 1]}"
        yield from (f"{prefixes[i]}{words[i][:_STEM_LETTERS]}*" for i in self._long)
        yield from (f"{prefixes[i]}{words[i].upper()} (in capitals)" for i in self._loud)


# Days, months and years are all one token: when mail was written says nothing of the next mail.
_DATES = np.zeros(1, np.uint32)
_date_words = [*map(str, [*range(100), *range(1990, 2050)]), *(f"0{n}" for n in range(10)), _MONTHS]
_DATES = np.sort(Words([("", " ".join(_date_words))])._plain)
