"""Split passages of text into tokens and hash them, all in a few array operations.

A word is a run of letters and digits. Any other sign, and each character of a script that is
written without spaces, stands alone and also pairs with its neighbours: so `$ 100` is a token,
and Chinese, Japanese, Korean and Thai need no dictionary. A long word also gives its first five
letters, a stem that suits any language, and a word in capitals is counted once more as such.

A token's key is a polynomial hash, 32 bits wide, salted by its field. It is odd in the header.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import sub
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from . import limits

Keys = NDArray[np.uint32]

_STEM_LETTERS = 5
_BASE = 0x9E3779B1
_INVERSE = pow(_BASE, -1, 2**32)
_MOST_CHARS = 2 * limits.TEXT_CHARS + 50 * limits.FIELD_CHARS
# The even constants keep the lowest bit as it is.
# All are arrays, which numpy takes faster than it does numbers.
_FIRST, _SECOND, _STEM, _CAPITALS, _HEADER_BIT, _EIGHT, _DATE_SHIFT = (
    np.array(number, np.uint32)
    for number in (0x85EBCA6B, 0xC2B2AE36, 0x27D4EB2E, 0x165667B2, 1, 8, 18)
)
_SPACE, _SIGN, _LETTER, _CAPITAL = (np.array(bits, np.uint8) for bits in (0, 1, 2, 6))
_STEM_LENGTH = np.array(_STEM_LETTERS, np.intp)
_MARGIN = " " * _STEM_LETTERS
_UNSPACED_SCRIPTS = ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800))  # Thai to Khmer
_FIRST_UNSPACED = chr(_UNSPACED_SCRIPTS[0][0])
_MONTHS = (
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)


def _character_traits() -> Keys:
    """By code point: its kind in the low byte, and above it the distance to its lower case."""
    traits = np.full(2**16, _SIGN, np.uint32)
    traits[0x100:0x2000] = _LETTER
    traits[[code for code in range(0x100) if chr(code).isalnum()]] = _LETTER
    traits[[0x60C, 0x61B, 0x61F, 0x6D4, 0x964]] = _SIGN  # Arabic and Indic punctuation
    for first, end in _UNSPACED_SCRIPTS:
        traits[first:end] = _SIGN
    traits[:0x21] = traits[0x7F:0xA1] = _SPACE
    lower = "".join(map(chr, range(0x590))).replace("\u0130", "I").lower()
    distances = np.frombuffer(lower.encode("utf-32-le"), np.int32) - np.arange(0x590)
    capitals = np.flatnonzero(distances > 0)
    traits[capitals] = distances[capitals] << 8 | _CAPITAL
    return traits


def _powers(first: int, base: int) -> Keys:
    factors = np.full(_MOST_CHARS, base, np.uint32)
    factors[0] = first
    return factors.cumprod(dtype=np.uint32)


_TRAITS = _character_traits()
_POWERS = _powers(1, _BASE)
_INVERSES = _powers(0x632BE5AA * _INVERSE % 2**32, _INVERSE)


def mark_keys(marks: Sequence[str], is_header: bool) -> Keys:
    keys = np.fromiter(map(crc32, map(str.encode, marks)), np.uint32, len(marks))
    return keys | _HEADER_BIT if is_header else keys & ~_HEADER_BIT


@lru_cache(256)
def _salts(fields: tuple[str, ...]) -> Keys:
    return np.where([bool(field) for field in fields], mark_keys(fields, True), 0)


class Words:
    """The tokens of some passages, given as (field, text). The field of the body is empty."""

    def __init__(self, passages: Sequence[tuple[str, str]]) -> None:
        self._fields, texts = zip(*passages, strict=True)
        self._text = f" {' '.join(texts)[: _MOST_CHARS - 1 - len(_MARGIN)]}{_MARGIN}"
        codes = np.frombuffer(self._text.encode("utf-32-le", "surrogatepass"), np.uint32)
        traits = _TRAITS.take(codes, mode="clip")
        kinds = traits.astype(np.uint8)
        # Two characters are in one token only if both are letters. A cut lies after its place.
        cuts = ((kinds[:-1] & kinds[1:]) < _LETTER).nonzero()[0]
        openings = kinds[1:].take(cuts)
        firsts = openings.astype(bool).nonzero()[0]
        self._befores, self._lasts = befores, lasts = cuts.take(firsts), cuts[1:].take(firsts)

        sums = (codes + (traits >> _EIGHT)) * _POWERS[: len(codes)]
        np.add.accumulate(sums, 0, np.uint32, sums)
        earlier, inverses = sums.take(befores), _INVERSES.take(befores)
        self._plain = plain = (sums.take(lasts) - earlier) * inverses
        starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._edges = edges = befores.searchsorted(starts).tolist()
        self.counts: list[int] = [*map(sub, edges[1:], edges)]  # of each passage's words
        salts = _salts(self._fields).repeat(self.counts)
        self._is_date = is_date = _DATES.take(plain >> _DATE_SHIFT) == plain
        words = plain.copy()
        words[is_date] = _STEM
        words += salts

        is_sign = openings.take(firsts) == _SIGN
        is_paired = is_sign[:-1] | is_sign[1:]
        for edge in edges:
            if 0 < edge < len(words):
                is_paired[edge - 1] = False
        self._paired = is_paired.nonzero()[0]
        self._long = ((lasts - befores >= _STEM_LENGTH) > is_date).nonzero()[0]
        self._loud = (kinds.take(lasts) > _LETTER).nonzero()[0]
        stems = (sums[_STEM_LETTERS:].take(befores) - earlier) * inverses + salts
        self.keys: list[Keys] = [
            words,
            (words[:-1] * _FIRST + words[1:] * _SECOND).take(self._paired),
            stems.take(self._long) + _STEM,
            words.take(self._loud) + _CAPITALS,
        ]

    def spans(self) -> list[tuple[int, int]]:
        """Where each word lies in the passages, as joined by blanks."""
        return list(zip(self._befores.tolist(), self._lasts.tolist(), strict=True))

    def spread(self, by_word: Keys) -> list[Keys]:
        """From a value for each word to those of `keys[1:]`. A pair takes its second word's."""
        of_pairs = by_word[1:].take(self._paired)
        return [of_pairs, by_word.take(self._long), by_word.take(self._loud)]

    def name(self, place: int) -> str:
        """What the key at this place stands for, counting through all of `keys`."""
        words, pairs, stems, _ = map(len, self.keys)
        if place < words:
            return "".join(self._word(place))
        if (place := place - words) < pairs:
            field, first = self._word(number := self._paired.item(place))
            second = self._word(number + 1)[1]
            return f"{field}{first}{' ' * (min(first, second) < _FIRST_UNSPACED)}{second}"
        if (place := place - pairs) < stems:
            field, word = self._word(self._long.item(place))
            return f"{field}{word[:_STEM_LETTERS]}*"
        field, word = self._word(self._loud.item(place - stems))
        return f"{field}{word.upper()} (in capitals)"

    def _word(self, number: int) -> tuple[str, str]:
        """Its field, as a prefix, and its text."""
        field = self._fields[bisect_right(self._edges, number) - 1]
        text = self._text[self._befores.item(number) + 1 : self._lasts.item(number) + 1].lower()
        return field and f"{field}:", "(date or small number)" if self._is_date[number] else text


# Days, months and years are all one token: when mail was written says nothing of the next mail.
# Each has a slot of its own here, by the top bits of its hash.
_DATES = np.ones(2 ** (32 - int(_DATE_SHIFT)), np.uint32)
DATE_WORDS = [*map(str, [*range(100), *range(1990, 2050)]), *(f"0{n}" for n in range(10)), _MONTHS]
_hashes = Words([("", " ".join(DATE_WORDS))])._plain
_DATES[_hashes >> _DATE_SHIFT] = _hashes
