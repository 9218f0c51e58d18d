"""The settings that say where mail is, and what each folder holds."""

from typing import NamedTuple


class StoreSettings(NamedTuple):
    mailboxes: tuple[str, ...] = ()
    spam_traps: tuple[str, ...] = ()
    junk_folders: tuple[str, ...] = ()
    ham_folders: tuple[str, ...] = ()
    imap_password_file: str = ""
    imap_master_user: str = ""
    imap_users_file: str = ""
    imap_ca_file: str = ""
