"""The one connection that a process holds, and what its failure means."""

import contextlib
import imaplib
import os
import ssl
from collections.abc import Iterator
from typing import Any, Protocol

from ...errors import UserError, describe
from ..left_out import Reason, UnreadableError

PATIENCE_SECONDS = 120


class Account(Protocol):
    @property
    def user(self) -> str: ...

    @property
    def place(self) -> str: ...

    def connect(self) -> Any:
        """An IMAPClient that is logged in."""

    def last_words(self) -> str:
        """Anything more that is known of a failure."""


class Session:
    def __init__(self, account: Account) -> None:
        self.account, self.client = account, account.connect()
        self._folder: str | None = None
        self._state: dict[bytes, Any] = {}

    def examine(self, folder: str) -> tuple[int, int]:
        """Open it read-only, so no flag changes. Gives its UIDVALIDITY, and how much it holds."""
        if folder != self._folder:
            self._folder = None
            with _refusal():
                self._state = self.client.select_folder(folder, readonly=True)
            self._folder = folder
        return self._state[b"UIDVALIDITY"], self._state[b"EXISTS"]

    def fetch(self, uids: str, items: str) -> list[Any]:
        """As imaplib gives them: IMAPClient's parser would cost more than reading the mail does."""
        with _refusal():
            outcome, answers = self.client._imap.uid("FETCH", uids, f"({items})")
        if outcome != "OK":
            self.client._imap.response("FETCH")  # what came before the refusal
            raise UnreadableError(Reason.UNREADABLE, answers[-1].decode(errors="replace"))
        return list(filter(None, answers))


_sessions: dict[int, Session] = {}  # by process, since a forked one must leave its parent's alone


@contextlib.contextmanager
def session_of(account: Account) -> Iterator[Session]:
    """Raises UserError if the connection fails, since a part of the mail must not pass for all."""
    process = os.getpid()
    if process in _sessions and _sessions[process].account != account:
        hang_up()
    try:
        if process not in _sessions:
            _sessions[process] = Session(account)
        yield _sessions[process]
    except ssl.SSLCertVerificationError as error:
        raise UserError(
            f"{account.place}: the server's certificate is not trusted ({error.verify_message}); "
            "if your own authority signed it, set `imap_ca_file`"
        ) from None
    except (OSError, imaplib.IMAP4.error) as error:
        was_open = _sessions.pop(process, None)
        cause = describe(error) if isinstance(error, OSError) else str(error)
        what = "the connection was lost" if was_open else "cannot connect"
        raise UserError(f"{account.place}: {what}: {account.last_words() or cause}") from None


def hang_up() -> None:
    if session := _sessions.pop(os.getpid(), None):
        with contextlib.suppress(OSError, imaplib.IMAP4.error):
            session.client.logout()


@contextlib.contextmanager
def _refusal() -> Iterator[None]:
    try:
        yield
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        raise UnreadableError(Reason.UNREADABLE, str(error)) from None
