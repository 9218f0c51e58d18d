"""The one interface to stored mail. Whatever uses it sees names, and never a path or a socket."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from ..errors import UserError
from .left_out import LeftOut, Reason, UnreadableError
from .roles import Role, Special


class Shelf(Protocol):
    """What holds messages: a folder of files, an mbox, or a folder on a server."""

    def name_of(self, item: Any) -> str: ...

    def fetch(self, messages: Sequence["Stored"], most: int) -> Iterator[bytes | UnreadableError]:
        """Up to `most` bytes of each. Raises UserError if the whole source has failed."""


class Stored(NamedTuple):
    shelf: Shelf
    item: Any  # how the shelf finds it
    size: int = 0
    identity: str = ""  # the same for as long as its bytes are; empty where that is not known

    @property
    def name(self) -> str:
        return self.shelf.name_of(self.item)

    def read(self, most: int) -> bytes:
        """One byte over `most` is returned, so that the reader sees that there was more."""
        try:
            (raw,) = read_all([self], most)
        except UserError as error:
            raise UnreadableError(Reason.UNREADABLE, str(error)) from None
        if isinstance(raw, UnreadableError):
            raise raw
        return raw


def read_all(messages: Iterable[Stored], most: int) -> Iterator[bytes | UnreadableError]:
    """As `Stored.read`, but a server is asked for many at once, and its failure ends the work."""
    for shelf, run in groupby(messages, attrgetter("shelf")):
        yield from shelf.fetch(list(run), most + 1)


class Listed(NamedTuple):
    stored: Stored
    flags: str = "S"  # as in a maildir: Seen, Replied, Flagged, Trashed
    arrived: float = 0.0
    moved: float = 0.0  # when it was put where it is; in a maildir, also when it was last flagged
    label: Role | None = None  # what its keywords say
    filed_as: Role | None = None  # where it lay, in an export of many folders


class Folder(NamedTuple):
    place: str  # for people to read
    levels: tuple[str, ...]  # of its name; a maildir's inbox has none
    messages: Callable[[], list[Listed]]  # may raise UnreadableError
    special: Special | None = None  # where the server tells its use


class Mailbox(Protocol):
    @property
    def name(self) -> str:
        """Whose votes it holds."""

    @property
    def place(self) -> str:
        """The same for two entries in the configuration that lead to it."""

    def folders(self, left_out: LeftOut) -> Iterator[Folder]:
        """Each must be listed before the next is asked for."""
