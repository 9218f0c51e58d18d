"""Fold the many ways to write a letter into one, so that a disguised word is the plain word.

Invisible characters go, styled and full-width letters become ordinary ones, Latin letters lose
their accents, and Cyrillic or Greek look-alikes inside Latin words become Latin.
"""

import json
import re
import unicodedata
from functools import cache, lru_cache
from string import ascii_letters

from .memo import Memo

# Han, kana and Hangul need no folding, and are passed over for speed.
_UNUSUAL = re.compile(r"[^\x00-\x7f\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff\uac00-\ud7a3]+")
_RUN = re.compile(r"[^\x00-\x7f]{2,32}")
_ASCII = bytes(range(128))
_FEW = 24
_OTHER_ALPHABETS = r"\u0250-\u02af\u0370-\u058f\u13a0-\u13ff\u1d00-\u1d7f"
_FOREIGN_LETTER = re.compile(f"[{_OTHER_ALPHABETS}]")
_MIXED = re.compile(f"[A-Za-z][{_OTHER_ALPHABETS}]|[{_OTHER_ALPHABETS}][A-Za-z]")
_WORD = re.compile(f"[A-Za-z{_OTHER_ALPHABETS}]+")
_FOREIGN_WORD = re.compile(
    f"(?<![A-Za-z])[A-Za-z]*+[{_OTHER_ALPHABETS}][A-Za-z{_OTHER_ALPHABETS}]*+"
)
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u17b4\u17b5"
_INVISIBLE = re.compile(
    rf"[\xad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    rf"\U000e0000-\U000e0fff{_BLANK_LETTERS}]+"
)
_WIDE_BLANKS = re.compile(r"[\x80-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u2800\u3000]+")
_QUOTES = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2800": " "}


def unmask(text: str) -> str:
    """Letter case is kept."""
    if text.isascii():
        return text
    text = _folded(text)
    if text.isascii() or not _FOREIGN_LETTER.search(_beyond_ascii(text)) or not _MIXED.search(text):
        return text
    # Among Latin words, even a word made wholly of look-alikes is a disguise.
    latin = [_AS_LATIN[word] for word in _WORD.findall(text, 0, 2000)]
    mostly_latin = latin.count(None) < len(latin) / 5

    def restore(word: re.Match[str]) -> str:
        is_suspect = mostly_latin or _MIXED.search(word[0])
        return (is_suspect and _AS_LATIN[word[0]]) or word[0]

    return _FOREIGN_WORD.sub(restore, text)


def without_invisibles(text: str) -> str:
    """A first step for a text that is too long to unmask."""
    return text if text.isascii() else _INVISIBLE.sub("", _WIDE_BLANKS.sub(" ", text))


def _beyond_ascii(text: str) -> str:
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def _unusual(text: str) -> set[str]:
    return set("".join(_UNUSUAL.findall(_beyond_ascii(text))))


def _folded(text: str) -> str:
    unusual = _unusual(text)
    if any(map(_may_compose, unusual)):
        # In pieces, because a long run of marks costs quadratic time.
        text = _RUN.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)
        unusual = _unusual(text)
    changes = {char: plain for char in unusual if (plain := _fold(char)) != char}
    if len(changes) > _FEW:
        return text.translate(str.maketrans(changes))
    for char in sorted(changes):  # several times faster than `translate`
        text = text.replace(char, changes[char])
    return text


@lru_cache(2**14)
def _may_compose(char: str) -> bool:
    return bool(unicodedata.combining(char)) or "\u1100" <= char <= "\u11ff"


@lru_cache(2**14)
def _fold(char: str) -> str:
    category = unicodedata.category(char)
    is_accent = "\u0300" <= char <= "\u036f"
    is_selector = "\ufe00" <= char <= "\ufe0f" or char >= "\U000e0000"
    if category == "Cf" or is_accent or is_selector or char in _BLANK_LETTERS:
        return ""
    if category[0] == "Z" or category == "Cc":
        return " "
    base = unicodedata.normalize("NFKD", char)[0]
    if category[0] == "L" and char <= "\u1eff" and base.isascii() and base.isalpha():
        return base
    return _QUOTES.get(char) or unicodedata.normalize("NFKC", char)[:3]  # or a whole phrase


def _as_latin(word: str) -> str | None:
    """None if any letter has no Latin double: the word is then truly Russian or Greek."""
    if word.isascii():
        return word
    letters = list(map(_latin_double, word))
    return "".join(letters) if all(letters) else None


_AS_LATIN = Memo(_as_latin, 2**19)


def _latin_double(letter: str) -> str:
    if letter.isascii():
        return letter
    for form in (letter, letter.upper()):  # a small Cyrillic em or te is a small capital M or T
        if found := latin_doubles().get(form):
            return "I" if found == "l" and form.isupper() else found
    return ""


@cache
def latin_doubles() -> dict[str, str]:
    """From Unicode's table. Its package's own reader takes twice as long, and keeps it all."""
    from pkgutil import get_data

    table = json.loads(get_data("confusable_homoglyphs", "confusables.json") or b"")
    return {
        form: double["c"]
        for form, doubles in table.items()
        for double in reversed(doubles)
        if len(double["c"]) == 1 and double["c"] in ascii_letters
    }
