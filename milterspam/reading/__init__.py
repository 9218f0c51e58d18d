"""Message bytes to tokens. Pure: no I/O and no config file.

Training and serving both call `Reader.read`, and a model names the reader that it was built with.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from ..errors import attempt
from . import disguises, hosts, limits
from .bag import Bag
from .content import Content, in_stages
from .css import colours
from .tokens import Tokens
from .words import Keys

__all__ = ["TOKENIZER_VERSION", "Bag", "Content", "Keys", "Reader", "Tokens", "load_tables"]

# Raise this when a change gives other tokens for the same mail: `status` then asks for retraining.
TOKENIZER_VERSION = 2

_Item = TypeVar("_Item")
_GROUP_MESSAGES, _GROUP_BYTES = 64, 2**20


def load_tables() -> None:
    """Otherwise each is loaded by the first message that needs it, in each process."""
    hosts.site("www.example.org")
    hosts.site("www.example.xn--p1ai")
    disguises.latin_doubles()
    colours.parse("red")


class Reader(NamedTuple):
    as_in_paper: bool = False
    max_bytes: int = limits.MESSAGE_BYTES
    subject_tag: str = ""
    authserv_id: str = ""

    def read(self, raw: bytes) -> Tokens:
        return Tokens(self.content(raw), self.as_in_paper)

    def content(self, raw: bytes) -> Content:
        """The first half of `read`."""
        *_, content = self._stages(raw)
        assert content
        return content

    def in_bulk(self, raws: Iterable[_Item]) -> Iterator[tuple[_Item, Content | None]]:
        """Each with its content. That is None for what is not bytes, and in a group with a fault.

        Each stage runs for a whole group in a row, which keeps its code in the processor's cache.
        """
        for group in _groups(raws):
            stages = [self._stages(raw) for raw in group if isinstance(raw, bytes)]
            rounds = attempt(lambda each: [*zip(*each, strict=True)], stages)
            contents = iter(rounds[-1] if rounds and isinstance(rounds, list) else ())
            for raw in group:
                yield raw, next(contents, None) if isinstance(raw, bytes) else None

    def _stages(self, raw: bytes) -> Iterator[Content | None]:
        return in_stages(raw, self.max_bytes, self.subject_tag, self.authserv_id)


def _groups(raws: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Small enough to hold in memory at once."""
    group, size = [], 0
    for raw in raws:
        group.append(raw)
        size += len(raw) if isinstance(raw, bytes) else 0
        if len(group) == _GROUP_MESSAGES or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    yield group
