"""One SMTP client's messages, from the MTA's events to the action. Both engines drive this."""

import json
import re
import time

from ..errors import log
from ..filter import unsure
from ..policy import (
    OBSERVER_HEADER,
    SPAM_HEADERS,
    Action,
    Edit,
    Envelope,
    Verdict,
    decide,
    shown_score,
)
from .service import Service

SMALL_MESSAGE = 2**16  # is held even when the worker's buffer is full

_WATCHED_NAMES = "|".join((*SPAM_HEADERS, OBSERVER_HEADER, "Subject", "Message-ID")).lower()
_WATCHED = re.compile(rb"\n(%b)[ \t]*(?=\n)" % _WATCHED_NAMES.encode())
_NOT_IN_A_HOST = re.compile(rb"[^\w.:-]")
_LOGGED_RECIPIENTS = 10


class Transaction:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.size = 0
        self.connect(b"", b"", 0)

    def connect(self, name: bytes, address: bytes, port: int) -> None:
        is_named = name and not _NOT_IN_A_HOST.search(name)
        self._client_name = name[:255].decode() if is_named else "unknown"
        self._client_address = _NOT_IN_A_HOST.sub(b"", address[:64]).decode()
        # Postfix presents mail from its `sendmail` command as from localhost, port 0.
        self._is_command_line = port == 0 and address in (b"127.0.0.1", b"::1")
        self.reset()

    def reset(self) -> None:
        self._service.buffered_bytes -= self.size
        self.size = 0
        self.is_open = False
        self._overflowed = self._authenticated = False
        self._sender = ""
        self._recipients: list[str] = []
        self._head = bytearray()
        self._body = bytearray()
        self._present: dict[str, int] = {}
        self._firsts: dict[bytes, bytes] = {}

    def begin(self, sender: bytes, authenticated: bool) -> None:
        self.reset()
        self.is_open = True
        self._sender, self._authenticated = _mailbox(sender), authenticated

    def recipient(self, address: bytes) -> None:
        if self._take(len(address) + 64):
            self._recipients.append(_mailbox(address))

    def header(self, words: list[bytes]) -> None:
        """Some fields at once: a name, its value, the next name, and so on."""
        names = b"\n%b\n" % b"\n".join(words[::2]).lower()
        for found in _WATCHED.finditer(names):
            if found[1].startswith(b"x-"):
                self._present[found[1].decode()] = self._present.get(found[1].decode(), 0) + 1
            elif found[1] not in self._firsts:
                self._firsts[found[1]] = words[2 * names.count(b"\n", 0, found.start()) + 1]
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
        started, service = time.perf_counter(), self._service
        envelope = Envelope(
            self._client_address,
            self._sender,
            self._recipients,
            self._authenticated,
            self._is_command_line,
        )
        if self._overflowed:
            verdict = unsure("error", service.filter.model)
        else:
            verdict = service.filter.judge(self._message(), envelope)
        subject = self._firsts.get(b"subject")
        action = decide(verdict, envelope, self._present, subject, service.config)
        seconds = time.perf_counter() - started
        service.counters.record(verdict, action.name, seconds)
        if self._authenticated:
            service.counters.add("authenticated")
        self._log(queue_id, verdict, action, seconds)
        return action

    def report(self) -> Action:
        text = json.dumps(self._service.report())
        return Action("passed", [Edit(OBSERVER_HEADER, 0, text.encode())])

    def _take(self, size: int) -> bool:
        """Whether there is room for so many more bytes of this message."""
        service = self._service
        if self.size > SMALL_MESSAGE:
            config = service.config
            if self._overflowed or self.size > config.max_message_bytes:
                return False
            if service.buffered_bytes > config.max_buffered_bytes:
                log("max_buffered_bytes is reached: a large message passes unscored")
                service.counters.add("buffer_limit")
                self._overflowed = True
                return False
        self.size += size
        service.buffered_bytes += size
        return True

    def _message(self) -> bytes:
        """As it will be stored: the MTA hides its own Received line from a milter."""
        received = received_line(self._client_name, self._client_address)
        return b"".join((received, self._head, b"\n", self._body))

    def _log(self, queue_id: bytes, verdict: Verdict, action: Action, seconds: float) -> None:
        recipients = [f"<{_word(to)}>" for to in self._recipients[:_LOGGED_RECIPIENTS]]
        if (more := len(self._recipients) - _LOGGED_RECIPIENTS) > 0:
            recipients.append(f"+{more}")
        identifier = _word(_mailbox(self._firsts.get(b"message-id", b"")))
        log(
            f"{_word(_mailbox(queue_id)) or 'NOQUEUE'}:"
            f" client={self._client_name}[{self._client_address}]"
            f" from=<{_word(self._sender)}> to={','.join(recipients)} message-id=<{identifier}>"
            f" verdict={verdict.label}{verdict.state and ' state='}{verdict.state}"
            f" score={shown_score(verdict.score, self._service.config):.1f}"
            f" action={action.name} time={seconds * 1000:.1f}ms"
        )


def received_line(client_name: str, client_address: str) -> bytes:
    return f"Received: from client ({client_name} [{client_address}]) by milterspam\n".encode()


def _mailbox(text: bytes) -> str:
    return text[:320].strip(b"<> \t\r\n").decode(errors="replace")


def _word(text: str) -> str:
    """With no space in it, a sender's text cannot pose as another field of the log line."""
    return text.replace(" ", "\\x20")
