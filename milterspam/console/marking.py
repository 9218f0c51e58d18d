"""A message's text as it was read, cut into pieces at its telling words."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from ..model import Clue
from ..reading import Content
from ..reading.words import Words

_MARKED_WORDS = 16


class Piece(NamedTuple):
    text: str
    share: float = 0.0  # of the clues that this word gives; none if it is not marked
    is_strong: bool = False


def marked(content: Content, clues: Sequence[Clue]) -> dict[str, list[Piece]]:
    """Its subject, its body and its hidden text."""
    shares = {clue.token: clue.share for clue in clues}
    texts = {"subject": content.subject, "body": content.body, "hidden": content.hidden}
    words = {
        name: _words(text, ["", "subject"] if name == "subject" else [""], shares)
        for name, text in texts.items()
    }
    distinct = {abs(share) for each in words.values() for share in each.values()}
    strongest = nlargest(_MARKED_WORDS, distinct) or [0.0]
    return {
        name: _pieces(texts[name], words[name], strongest[-1], strongest[0] / 2) for name in texts
    }


def _words(text: str, fields: list[str], shares: dict[str, float]) -> dict[tuple[int, int], float]:
    """By its span, the sum of each word's clues: itself, its stem, its capitals, and its pair."""
    sums: dict[tuple[int, int], float] = defaultdict(float)
    for field in fields:
        words = Words([(field, text)])
        spans = words.spans()
        by_word = np.arange(len(spans), dtype=np.uint32)
        numbers = np.concatenate([by_word, *words.spread(by_word)])
        for place, number in enumerate(numbers.tolist()):
            if share := shares.get(words.name(place)):
                sums[spans[number]] += share
    return sums


def _pieces(
    text: str, words: dict[tuple[int, int], float], least: float, strong: float
) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for (start, end), share in sorted(words.items()):
        if abs(share) >= least:
            pieces += Piece(text[done:start]), Piece(text[start:end], share, abs(share) >= strong)
            done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]
