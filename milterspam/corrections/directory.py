"""Which mailboxes a recipient's mail ends in. Every name is a keyed hash."""

from collections import defaultdict
from collections.abc import Collection

from .parties import Name


class Directory:
    def __init__(self) -> None:
        self._mailboxes: set[int] = set()
        self._by_local: dict[int, list[int]] = defaultdict(list)
        self._aliases: dict[int, set[int]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._mailboxes)

    def add(self, name: Name) -> int:
        self._mailboxes.add(name.whole)
        self._by_local[name.local].append(name.whole)
        return name.whole

    def enter(self, name: Name) -> int:
        """The mailbox of that name, which is added if it is new."""
        return self._named(name) or self.add(name)

    def add_alias(self, address: int, mailbox: int) -> None:
        self._aliases[address].add(mailbox)

    def mailboxes(self, recipient: Name) -> Collection[int]:
        """Its own mailbox comes before any alias, so no user can claim another's address."""
        if mailbox := self._named(recipient):
            return (mailbox,)
        return self._aliases.get(recipient.whole, ())

    def _named(self, name: Name) -> int:
        """Either the name or the mailbox may lack the domain, as long as just one fits."""
        if name.whole in self._mailboxes:
            return name.whole
        if name.local in self._mailboxes:
            return name.local
        alike = self._by_local.get(name.whole, [])
        return alike[0] if len(alike) == 1 else 0
