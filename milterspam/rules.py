"""The administrator's rules on senders and recipients, and which of them applies.

The most specific rule wins. A recipient's own rules come before those of their domain, and those
before the site's. Within each, an address comes before its domain, and that before those above.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .config import RecipientRules, one_spelling

ALLOWED, BLOCKED = "allowed_senders", "blocked_senders"
_LONGEST_ADDRESS = 320


class Rule(NamedTuple):
    key: str  # ALLOWED or BLOCKED
    pattern: str
    recipient: str = ""  # the entry of `recipients` that holds it; empty for the site's own

    @property
    def allows(self) -> bool:
        return self.key == ALLOWED

    @property
    def label(self) -> str:
        """One word for a header, which must not tell one recipient of another."""
        pattern = re.sub(r"[^!-~]", "?", self.pattern)
        return f"{'recipients.' * bool(self.recipient)}{self.key}:{pattern}"

    def __str__(self) -> str:
        return f"{self.key}: {self.pattern}{self.recipient and ' for '}{self.recipient}"


class Suspect(NamedTuple):
    """The patterns that would match one message, ranked: the lowest is the most specific."""

    to_allow: dict[str, int]
    to_block: dict[str, int]

    @classmethod
    def of(cls, vouched_for: Iterable[str], claimed: Iterable[str]) -> "Suspect":
        return cls(_ranked(vouched_for), _ranked(claimed))


class SenderRules:
    def __init__(self, site: RecipientRules, entries: Mapping[str, RecipientRules]) -> None:
        self._site, self._entries = site, entries
        self._lists = {
            entry.name: (set(entry.blocked_senders), set(entry.allowed_senders))
            for entry in (site, *entries.values())
        }
        self.are_set = any(map(any, self._lists.values()))

    def rule_for(self, suspect: Suspect, recipient: str) -> Rule | None:
        """With no recipient, the site's rule. Of two that are as specific, the block wins."""
        for entry in *entries_for(recipient, self._entries), self._site:
            blocked, allowed = self._lists[entry.name]
            found = [(suspect.to_block[p], 0, p) for p in blocked.intersection(suspect.to_block)]
            found += [(suspect.to_allow[p], 1, p) for p in allowed.intersection(suspect.to_allow)]
            if found:
                _, allows, pattern = min(found)
                return Rule(ALLOWED if allows else BLOCKED, pattern, entry.name)
        return None


def entries_for(recipient: str, entries: Mapping[str, RecipientRules]) -> list[RecipientRules]:
    """Most specific first."""
    return [entries[name] for name in _patterns(recipient) if name in entries] if entries else []


def is_listed(address: str, patterns: tuple[str, ...]) -> bool:
    """For a list of recipients, which may also name local parts."""
    if not patterns:
        return False
    local, at, domain = one_spelling(address).rpartition("@")
    if not at:
        local, domain = domain, ""
    users = {local, local.partition("+")[0]}
    return not {f"@{domain}", *users, *(f"{user}@{domain}" for user in users)}.isdisjoint(patterns)


def _ranked(addresses: Iterable[str]) -> dict[str, int]:
    return {pattern: rank for each in addresses for pattern, rank in _patterns(each).items()}


def _patterns(address: str) -> dict[str, int]:
    """Those that match it, most specific first."""
    local, at, domain = one_spelling(address[-_LONGEST_ADDRESS:]).rpartition("@")
    if not at:
        return {}
    labels = domain.split(".")
    ranks = {
        f"{local}@{domain}": -_LONGEST_ADDRESS - 2 - ("+" in local),
        f"{local.partition('+')[0]}@{domain}": -_LONGEST_ADDRESS - 2,
        f"@{domain}": -_LONGEST_ADDRESS - 1,
    }
    return ranks | {"." + ".".join(labels[n:]): n - len(labels) for n in range(len(labels))}
