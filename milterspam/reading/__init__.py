"""Message bytes to tokens. Pure: no I/O and no config file.

Training and serving both call `Reader.read`, and a model names the reader that it was built with.
"""

from typing import NamedTuple

from . import disguises, hosts, limits
from .bag import Bag
from .content import Content, extract
from .css import colours
from .tokens import Tokens
from .words import Keys

__all__ = ["TOKENIZER_VERSION", "Bag", "Content", "Keys", "Reader", "Tokens", "load_tables"]

# Raise this when a change gives other tokens for the same mail: `status` then asks for retraining.
TOKENIZER_VERSION = 2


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
        """The first half of `read`. In bulk, it is faster to do each half for many in a row."""
        return extract(raw, self.max_bytes, self.subject_tag, self.authserv_id)
