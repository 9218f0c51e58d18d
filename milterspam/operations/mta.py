"""What `setup` and `doctor` need to know of any MTA."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..address import Address, parse_address
from ..config import Config
from .findings import Finding, warning

# By name, or by the port that each listens on unless told otherwise.
_SPAM_FILTER = re.compile(
    r"rspamd|:1133[23]\b|spamass|spamc\b|spampd|amavis|:10024\b|mimedefang|bogofilter|dspam", re.I
)
_THIS_HOST = ("localhost", "127.0.0.1", "0.0.0.0", "::")


class Milter(NamedTuple):
    spec: str
    root: str  # under which the MTA resolves its path
    may_be_skipped: bool  # mail goes on without it while it is down


class Mta(ABC):
    name: str

    @abstractmethod
    def filters(self) -> list[str]:
        """Every milter and content filter that mail passes through."""

    @abstractmethod
    def milters(self) -> list[Milter]:
        """In the order in which they see mail."""

    @abstractmethod
    def host_name(self) -> str: ...

    @abstractmethod
    def neighbours_folder(self) -> Path:
        """Where other programs' settings are: the folder that holds its own, as /etc does."""

    @abstractmethod
    def own_networks(self) -> list[str]: ...

    @abstractmethod
    def steps(self, socket: Address) -> list[str]:
        """The commands that attach the milter; none if it is attached."""

    @abstractmethod
    def findings(self, config: Config) -> Iterator[Finding]: ...

    def bypasses(self, config: Config) -> Iterator[Finding]:
        """Settings that lead mail past the milter, although it is attached."""
        return iter(())

    def mail_store(self) -> str:
        """The folder under which it delivers, if it names one."""
        return ""

    def may_deliver_to_dovecot(self) -> bool:
        return True

    def spam_filters(self) -> list[str]:
        return list(filter(_SPAM_FILTER.search, self.filters()))

    def clashes(self, config: Config) -> Iterator[Finding]:
        if (others := self.spam_filters()) and not config.observe:
            yield warning(
                "clash",
                f"another spam filter ({others[0]}) writes the same X-Spam headers",
                "set `observe: true` while both run, or remove the other filter",
            )


def leads_to(spec: str, socket: Address, root: str = "/") -> bool:
    """Whether an MTA that resolves paths under `root` reaches `socket` by `spec`."""
    try:
        named = parse_address(spec)
    except ValueError:
        return False
    if named.path:
        full = os.path.join(root, named.path.lstrip("/"))
        return bool(socket.path) and os.path.realpath(full) == os.path.realpath(socket.path)
    is_same_host = named.host == socket.host or socket.host in ("0.0.0.0", "::")
    is_this_host = named.host in _THIS_HOST and socket.host in _THIS_HOST
    return named.port == socket.port and (is_same_host or is_this_host)
