"""One SMTP client's messages, from the MTA's events to the action. Both engines drive this."""

import json
import re

from ..daemon.service import Service
from ..errors import UserError
from ..judgement import Envelope, KeyFields
from ..policy import OBSERVER_HEADER, SPAM_HEADERS, Action, Edit

SMALL_MESSAGE = 2**16  # is held even when the worker's buffer is full

_WATCHED_NAMES = "|".join((*SPAM_HEADERS, OBSERVER_HEADER, "Subject", "Message-ID")).lower()
_WATCHED = re.compile(rb"\n(%b)[ \t]*(?=\n)" % _WATCHED_NAMES.encode())
_NOT_IN_A_HOST = re.compile(rb"[^\w.:-]")


class Transaction:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.size = 0
        self.connect(b"", b"", 0)

    def connect(self, name: bytes, address: bytes, port: int) -> None:
        is_named = name != b"unknown" and not _NOT_IN_A_HOST.search(name)
        self._client_name = name[:255].decode() if is_named else ""
        self._client_address = _NOT_IN_A_HOST.sub(b"", address[:64]).decode()
        # Postfix presents mail from its `sendmail` command as from localhost, port 0.
        self._is_command_line = port == 0 and address in (b"127.0.0.1", b"::1")
        self.reset()

    def reset(self) -> None:
        self._service.buffered_bytes -= self.size
        self.size = 0
        self.is_open = False
        self._overflowed = False
        self._sender = self._login = ""
        self._recipients: list[str] = []
        self._head = bytearray()
        self._body = bytearray()
        self._ours: dict[str, list[bytes]] = {}
        self._firsts: dict[bytes, bytes] = {}

    def begin(self, sender: bytes, login: bytes) -> None:
        self.reset()
        self.is_open = True
        self._sender, self._login = _mailbox(sender), login[:320].decode(errors="replace")

    def recipient(self, address: bytes) -> None:
        if self._take(len(address) + 64):
            self._recipients.append(_mailbox(address))

    def header(self, words: list[bytes]) -> None:
        """Some fields at once: a name, its value, the next name, and so on."""
        names = b"\n%b\n" % b"\n".join(words[::2]).lower()
        for found in _WATCHED.finditer(names):
            value = words[2 * names.count(b"\n", 0, found.start()) + 1]
            if found[1].startswith(b"x-"):
                self._ours.setdefault(found[1].decode(), []).append(value[:8])
            else:
                self._firsts.setdefault(found[1], value)
        lines = b"%b: %b\n" * (len(words) // 2) % tuple(words)
        if self._take(len(lines)):
            self._head += lines

    def body(self, chunk: bytes) -> None:
        """Line ends become LF as they arrive: 10 MB of them at once would hold up other mail."""
        if self._take(len(chunk := chunk.replace(b"\r\n", b"\n"))):
            if chunk.startswith(b"\n") and self._body.endswith(b"\r"):
                del self._body[-1]
            self._body += chunk

    def finish(self, queue_id: bytes) -> Action:
        """The caller then calls `reset`."""
        envelope = Envelope(
            self._client_address,
            self._sender,
            self._recipients,
            self._client_name,
            self._login,
            _mailbox(queue_id),
            self._is_command_line,
        )
        message_id = _mailbox(self._firsts.get(b"message-id", b""))
        fields = KeyFields(self._firsts.get(b"subject"), message_id, self._ours)
        return self._service.judge(self._message, envelope, fields)[1]

    def report(self) -> Action:
        text = json.dumps(self._service.report())
        return Action("passed", [Edit(OBSERVER_HEADER, 0, text.encode())])

    def _take(self, size: int) -> bool:
        """Whether there is room for so many more bytes of this message."""
        service = self._service
        if self.size > SMALL_MESSAGE:
            bounds = service.bounds
            if self._overflowed or self.size > bounds.max_message_bytes:
                return False
            if service.buffered_bytes > bounds.max_buffered_bytes:
                service.counters.add("buffer_limit")
                self._overflowed = True
                return False
        self.size += size
        service.buffered_bytes += size
        return True

    def _message(self) -> bytes:
        """As it will be stored: the MTA hides its own Received line from a milter."""
        if self._overflowed:
            raise UserError("max_buffered_bytes is reached")
        received = received_line(self._client_name or "unknown", self._client_address)
        return b"".join((received, self._head, b"\n", self._body))


def received_line(client_name: str, client_address: str) -> bytes:
    return f"Received: from client ({client_name} [{client_address}]) by milterspam\n".encode()


def _mailbox(text: bytes) -> str:
    return text[:320].strip(b"<> \t\r\n").decode(errors="replace")
