"""One SMTP client's messages, from the MTA's events to the action. Both engines drive this."""

import json
import re

from ..daemon.key_fields import KEY_NAMES, KeyFieldPicker, unbracketed
from ..daemon.service import Service
from ..daemon.spool import LARGE_MESSAGE, Spool
from ..judgement import Envelope, Via
from ..policy import OBSERVER_HEADER, Action, Edit

_KEY_NAME = re.compile(rb"\n(%b)[ \t]*(?=\n)" % KEY_NAMES)
_NOT_IN_A_HOST = re.compile(rb"[^\w.:-]")
_MOST_RECIPIENTS = 10_000


class Transaction:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._spool = Spool(service.memory)
        self.connect(b"", b"", 0)

    @property
    def is_large(self) -> bool:
        return self._spool.size >= LARGE_MESSAGE

    def connect(self, name: bytes, address: bytes, port: int) -> None:
        # For a name that DNS does not confirm, Postfix gives "unknown", and Sendmail "[address]".
        is_named = name != b"unknown" and not _NOT_IN_A_HOST.search(name)
        self._client_name = name[:255].decode() if is_named else ""
        self._client_address = _NOT_IN_A_HOST.sub(b"", address[:64]).decode()
        # Postfix presents mail from its `sendmail` command as from localhost, port 0.
        self._is_command_line = port == 0 and address in (b"127.0.0.1", b"::1")
        self.reset()

    def reset(self) -> None:
        if self._spool.size:
            self._spool.clear()
        self.is_open = False
        self._sender = self._login = ""
        self._recipients: list[str] = []
        self._fields = KeyFieldPicker()
        self._before_body = b"\n"  # the blank line at first; later a CR that ended a chunk

    def begin(self, sender: bytes, login: bytes) -> None:
        self.reset()
        self.is_open = True
        self._sender, self._login = unbracketed(sender), login[:320].decode(errors="replace")
        # The message is judged as it will be stored, but the MTA hides its own Received line.
        self._add(received_line(self._client_name or "unknown", self._client_address))

    def recipient(self, address: bytes) -> None:
        if len(self._recipients) < _MOST_RECIPIENTS:
            self._recipients.append(unbracketed(address))

    def header(self, words: list[bytes]) -> None:
        """Some fields at once: a name, its value, the next name, and so on."""
        names, place, start = b"\n%b\n" % b"\n".join(words[::2]).lower(), 0, 0
        for found in _KEY_NAME.finditer(names):
            place, start = place + names.count(b"\n", start, found.start()), found.start()
            self._fields.note(found[1], words[2 * place + 1])
        self._add(b"%b: %b\n" * (len(words) // 2) % tuple(words))

    def body(self, chunk: bytes) -> None:
        """Line ends become LF as they arrive: 10 MB of them at once would hold up other mail."""
        if not chunk:
            return
        before, self._before_body = self._before_body, b"\r" * chunk.endswith(b"\r")
        chunk = chunk.removesuffix(b"\r")
        # Two searches for one byte take half the time of one search for two.
        lines = chunk.replace(b"\r", b"")
        if lines.replace(b"\n", b"\r\n") != chunk:
            lines = chunk.replace(b"\r\n", b"\n")
        self._add(lines if before == b"\r" and chunk.startswith(b"\n") else before + lines)

    def finish(self, queue_id: bytes) -> Action:
        """The caller then calls `reset`."""
        if self._before_body:
            self._add(self._before_body)
        envelope = Envelope(
            self._client_address,
            self._sender,
            self._recipients,
            self._client_name,
            self._login,
            unbracketed(queue_id),
            may_refuse=not self._is_command_line,  # that would bounce it
            via=Via.MILTER,
        )
        return self._service.judge(self._spool, envelope, self._fields.picked()).action

    def report(self) -> Action:
        text = json.dumps(self._service.report())
        return Action("passed", [Edit(OBSERVER_HEADER, 0, text.encode())])

    def _add(self, data: bytes) -> None:
        if self._spool.size <= self._service.bounds.max_message_bytes:
            self._spool.add(data)


def received_line(client_name: str, client_address: str) -> bytes:
    return f"Received: from client ({client_name} [{client_address}]) by milterspam\n".encode()
