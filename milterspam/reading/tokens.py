"""What was read of a message, as hashed tokens, each in its zone."""

from zlib import crc32

import numpy as np

from . import paper
from .bag import FIRST_LINES, FIRST_SCREEN, HEADER, HIDDEN, REST, ZONES, Bag
from .content import Content
from .words import Keys, Words, mark_keys

_FIRST_LINES_WORDS, _FIRST_SCREEN_WORDS = 60, 200  # about 300 and 1,000 characters
# Five stretches of words, then two of marks.
_ZONE_OF_STRETCH = np.array(
    [HEADER, FIRST_LINES, FIRST_SCREEN, REST, HIDDEN, HEADER, HIDDEN], np.uint32
)
_FEW_NAMES = 32  # are found faster one by one
_KEY, _ZONE = (1, 0) if np.little_endian else (0, 1)


class Tokens:
    """`keys` is sorted and distinct, and `zones` runs beside it."""

    def __init__(self, content: Content, as_in_paper: bool) -> None:
        self.has_links, self._sender = content.has_links, content.sender
        text = f"{content.subject}\n{content.body}"
        if as_in_paper:
            self._words, self._marks = None, paper.words(text)
            self._all_keys = mark_keys(self._marks, is_header=False)
            zones = np.full(len(self._marks), REST, np.uint32)
        else:
            fields = ("subject", content.subject), *content.header_passages
            self._words = words = Words([*fields, ("", text), ("", content.hidden)])
            shown = content.header_marks + content.shape_marks
            self._marks = shown + content.hidden_marks
            self._all_keys = np.concatenate([*words.keys, mark_keys(self._marks, is_header=True)])
            zones = _zones(words, len(shown), len(self._marks))
        # Sorted as one wide number, each key comes first with its earliest zone.
        pairs = np.empty((len(zones), 2), np.uint32)
        pairs[:, _KEY], pairs[:, _ZONE] = self._all_keys, zones
        pairs.view(np.uint64).ravel().sort()
        keys, is_edge = pairs[:, _KEY], np.empty(len(zones) + 1, bool)
        is_edge[0] = is_edge[-1] = True
        np.not_equal(keys[1:], keys[:-1], is_edge[1:-1])
        self._edges = is_edge.nonzero()[0]
        firsts = pairs.take(self._edges[:-1], 0)
        self.keys: Keys = firsts[:, _KEY].copy()
        self.zones: Keys = firsts[:, _ZONE]

    def bag(self) -> Bag:
        order = self.zones.astype(np.uint8).argsort(kind="stable")
        repeats = np.minimum(self._edges[1:] - self._edges[:-1] - 1, 255).astype(np.uint8)
        sizes = tuple(np.bincount(self.zones, minlength=ZONES).tolist())
        sender = crc32(self._sender.encode(errors="replace"))
        return Bag(self.keys.take(order), repeats.take(order), sizes, self.has_links, sender)

    def names(self) -> dict[int, str]:
        """The token behind each key."""
        return {key: self._name(place) for place, key in enumerate(self._all_keys.tolist())}

    def names_of(self, keys: Keys) -> list[str]:
        if len(keys) > _FEW_NAMES:
            return list(map(self.names().__getitem__, keys.tolist()))
        return list(map(self._name, (self._all_keys == keys[:, None]).argmax(1).tolist()))

    def _name(self, place: int) -> str:
        mark = place - len(self._all_keys) + len(self._marks)
        return self._words.name(place) if self._words and mark < 0 else self._marks[mark]


def _zones(words: Words, shown_marks: int, marks: int) -> Keys:
    *in_header, shown, hidden = words.counts
    lines, screen = min(shown, _FIRST_LINES_WORDS), min(shown, _FIRST_SCREEN_WORDS)
    sizes = sum(in_header), lines, screen - lines, shown - screen, hidden
    zones = _ZONE_OF_STRETCH.repeat((*sizes, shown_marks, marks - shown_marks))
    count = len(zones) - marks
    return np.concatenate([zones[:count], *words.spread(zones), zones[count:]])
