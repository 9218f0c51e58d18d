"""`doveadm:USERS`: Dovecot's own `imap` program opens any store of this host, with no password."""

import imaplib
import io
import os
import select
import subprocess
import tempfile
from functools import cache
from typing import IO, Any

from imapclient import IMAPClient

from ...errors import UserError
from ..folders import matches
from ..left_out import LeftOut, Reason
from .session import PATIENCE_SECONDS

_NO_SUCH_USER = 67


class LocalAccount:
    def __init__(self, user: str, options: list[str]) -> None:
        self.user, self.place, self._options = user, f"doveadm:{user}", options

    def connect(self) -> Any:
        command = _doveadm(self._options, "exec", "imap", *self._options, "-u", self.user)
        client = _Client(command, ssl=False, stream=True)
        client._imap.debug = 0
        return client

    def last_words(self) -> str:
        return _complaint(os.pread(_log(os.getpid()).fileno(), 2**16, 0).decode(errors="replace"))


class _Client(IMAPClient):  # type: ignore[misc]
    def _create_IMAP4(self) -> imaplib.IMAP4:
        return _Program(self.host)

    def _set_read_timeout(self) -> None:
        """There is no socket: `_Output` keeps the time."""


class _Program(imaplib.IMAP4_stream):
    """As its base, but with no shell, a limit to its patience, and its complaints kept."""

    def open(self, *_: Any, **__: Any) -> None:
        log = _log(os.getpid())
        log.truncate(log.seek(0))
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=log)
        assert self.process.stdin and self.process.stdout
        self.writefile = self.process.stdin
        self.readfile = io.BufferedReader(_Output(self.process.stdout.fileno()), 2**16)


class _Output(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not select.select([self._descriptor], [], [], PATIENCE_SECONDS)[0]:
            raise TimeoutError("Dovecot gives no answer")
        return os.readv(self._descriptor, [buffer])


@cache
def _log(process: int) -> IO[bytes]:
    """What the program of each process's one session has said."""
    return tempfile.TemporaryFile(buffering=0)


def accounts_at(entry: str, left_out: LeftOut) -> list[LocalAccount]:
    """USERS is a login, a mask such as *@example.org, or a glob of the users' folders."""
    users, _, config = entry.partition(":")[2].partition("?config=")
    options = ["-c", config] if config else []
    if users.startswith("/"):
        names = []
        for name, path in matches(users):
            if _run(options, "user", "-u", "--", name).returncode == _NO_SUCH_USER:
                left_out.add(Reason.NO_SUCH_USER, path)
            else:
                names.append(name)
    elif "*" in users:
        if (listing := _run(options, "user", "--", users)).returncode:
            raise UserError(
                f"{entry}: Dovecot does not list its users ({_complaint(listing.stderr)}); "
                "name their folders instead, as in doveadm:/var/vmail/*/*"
            )
        names = listing.stdout.splitlines()
    else:
        names = [users]
    return [LocalAccount(name, options) for name in names]


def _run(options: list[str], *command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            _doveadm(options, *command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"`doveadm {command[0]}` gave no answer; is Dovecot running?") from None


def _doveadm(options: list[str], *command: str) -> list[str]:
    return ["doveadm", *options, *command]


def _complaint(log: str) -> str:
    """Dovecot always complains that an ordinary user may not send it statistics."""
    lines = [
        line for line in log.splitlines() if "stats-writer" not in line and "Info:" not in line
    ]
    return "; ".join(lines[:2])[:400]
