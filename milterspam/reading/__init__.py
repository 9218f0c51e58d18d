"""Message bytes to tokens. Pure: no I/O and no config file.

Training and serving both call `Reader.read`, and a model names the reader that it was built with.
"""

from typing import NamedTuple

import numpy as np

from . import limits, paper
from .bag import Bag, bag_of
from .content import Content, extract
from .words import BODY, HEADER, Keys, Words, mark_keys

__all__ = ["BODY", "HEADER", "TOKENIZER_VERSION", "Bag", "Content", "Keys", "Reader", "Tokens"]

# Raise this when a change gives other tokens for the same mail: `status` then asks for retraining.
TOKENIZER_VERSION = 1


class Tokens:
    """`keys` holds one key for each occurrence of a token, in no useful order."""

    def __init__(self, content: Content, as_in_paper: bool) -> None:
        text = f"{content.subject}\n{content.body}"
        if as_in_paper:
            passages, self._marks = [("", "")], paper.words(text)
        else:
            passages = [("subject", content.subject), *content.header_passages, ("", text)]
            self._marks = content.header_marks + content.shape_marks
        self._words = Words(passages)
        marks = mark_keys(self._marks, BODY if as_in_paper else HEADER)
        self.keys: Keys = np.concatenate([*self._words.keys, marks])
        self.has_links = content.has_links

    def bag(self) -> Bag:
        return bag_of(self.keys, self.has_links)

    def names(self) -> dict[int, str]:
        """The token behind each key."""
        return dict(zip(self.keys.tolist(), [*self._words.names(), *self._marks], strict=True))


class Reader(NamedTuple):
    as_in_paper: bool = False
    max_bytes: int = limits.MESSAGE_BYTES
    subject_tag: str = ""

    def read(self, raw: bytes) -> Tokens:
        return Tokens(self.content(raw), self.as_in_paper)

    def content(self, raw: bytes) -> Content:
        """The first half of `read`. In bulk, it is faster to do each half for many in a row."""
        return extract(raw, self.max_bytes, self.subject_tag)
