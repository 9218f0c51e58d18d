"""From an entry of `mailboxes`, or a PATH, to the mail behind it.

IMAP is imported only where it is used, since it is slow to load.
"""

import sys
from collections.abc import Iterable, Sequence

from ..config import is_server
from ..errors import UserError
from .folders import find_mailboxes
from .left_out import LeftOut
from .listing import list_path, without_deleted
from .settings import StoreSettings
from .stored import Listed, Mailbox

__all__ = [
    "StoreSettings",
    "hang_up",
    "mailbox_of",
    "mailboxes_at",
    "messages_at",
    "needs_dovecot",
    "needs_network",
]


def needs_dovecot(entries: Iterable[str]) -> bool:
    return any(entry.startswith("doveadm:") for entry in entries)


def needs_network(entries: Iterable[str]) -> bool:
    return any(is_server(entry) and not needs_dovecot([entry]) for entry in entries)


def mailboxes_at(entry: str, settings: StoreSettings, left_out: LeftOut) -> Sequence[Mailbox]:
    if not is_server(entry):
        return find_mailboxes((entry,), left_out)
    from .imap import accounts, doveadm
    from .imap.mailbox import ImapMailbox

    if needs_dovecot([entry]):
        return list(map(ImapMailbox, doveadm.accounts_at(entry, left_out)))
    found, folder = accounts.accounts_at(entry, settings)
    if folder:
        raise UserError(
            f"{entry} names a folder; a mailbox is the whole account, so drop /{folder}"
        )
    return list(map(ImapMailbox, found))


def messages_at(path: str, settings: StoreSettings, left_out: LeftOut) -> list[Listed]:
    if not is_server(path):
        return list_path(path, left_out)
    from .imap.accounts import accounts_at
    from .imap.mailbox import ImapMailbox

    accounts, folder = accounts_at(path, settings)
    listed = [each for one in accounts for each in ImapMailbox(one).list_folder(folder or "INBOX")]
    return without_deleted(listed, left_out)


def hang_up() -> None:
    """A connection left idle through a long fit would be dropped. Reading opens another."""
    if session := sys.modules.get(f"{__package__}.imap.session"):
        session.hang_up()


def mailbox_of(login: str, names: Sequence[str]) -> str:
    """Dovecot's login and the mailbox's folder may differ in whether they hold the domain."""
    if login in names:
        return login
    local = login.partition("@")[0]
    alike = [name for name in names if local == name or login == name.partition("@")[0]]
    return alike[0] if len(alike) == 1 else login
