"""The MTA's side of the protocol, for `smtp`, `status` and `doctor`."""

import json
import re
import socket
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..address import Address
from ..policy import Edit
from . import codec
from .codec import Packet, ProtocolError, packet, strings

REMOTE_NAME, REMOTE_ADDRESS = "client.example", "192.0.2.1"  # set aside for documentation

_FIELD = re.compile(rb"([!-9;-~]++)[ \t]*+: ?(.*+(?>(?:\n[ \t].*+)*))\n?")
_OFFER = codec.OPTIONS.pack(codec.VERSION, 0x1FF, 0x1FFFFF)

Field = tuple[bytes, bytes]


class Answer(NamedTuple):
    edits: list[Edit]
    refusal: str = ""  # the whole SMTP reply
    hold_reason: str = ""

    def added(self, name: str) -> str:
        values = (edit.value for edit in self.edits if edit.name == name and not edit.number)
        return next(values, b"").decode(errors="replace")


class Message(NamedTuple):
    """With LF line endings."""

    fields: list[Field]
    body: bytes

    @classmethod
    def parse(cls, raw: bytes) -> "Message":
        raw, fields, start = raw.replace(b"\r\n", b"\n"), [], 0
        if raw.startswith(b"From "):
            start = raw.find(b"\n") + 1
        while field := _FIELD.match(raw, start):
            fields.append((field[1], field[2].replace(b"\0", b"")))
            start = field.end()
        return cls(fields, raw[start:].removeprefix(b"\n"))

    def edited(self, edits: Sequence[Edit]) -> bytes:
        changes = {(e.name.lower().encode(), e.number): e.value for e in edits if e.number}
        seen: dict[bytes, int] = {}
        lines = []
        for name, value in self.fields:
            seen[name.lower()] = number = seen.get(name.lower(), 0) + 1
            if (change := changes.get((name.lower(), number))) != b"":
                lines.append(b"%b: %b\n" % (name, change or value))
        lines += [b"%b: %b\n" % (e.name.encode(), e.value) for e in edits if not e.number]
        return b"".join((*lines, b"\n", self.body))


class Client:
    """One connection, on behalf of one remote SMTP client. Raises OSError or ProtocolError."""

    def __init__(self, address: Address, timeout: float = 30, origin: str = REMOTE_ADDRESS) -> None:
        self._socket = _connect(address, timeout)
        self._decoder = codec.Decoder()
        self._outgoing: list[bytes] = [packet(codec.NEGOTIATE, _OFFER)]
        self._incoming: list[Packet] = []
        try:
            command, payload = self._receive()
            if command != codec.NEGOTIATE or len(payload) < codec.OPTIONS.size:
                raise ProtocolError("what answers there is not a milter")
            self._flags = codec.OPTIONS.unpack_from(payload)[2]
            peer = (b"6" if ":" in origin else b"4") + (25).to_bytes(2) + origin.encode()
            self._step(codec.CONNECT, strings(REMOTE_NAME.encode(), peer))
        except BaseException:
            self._socket.close()
            raise

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        with self._socket:
            if error[0] is None:
                self._socket.sendall(packet(codec.QUIT))

    def offer(
        self, message: Message, sender: str, recipients: Sequence[str], **macros: str
    ) -> Answer:
        self._step(codec.MAIL, _path(sender))
        for recipient in recipients:
            self._step(codec.RCPT, _path(recipient))
        for name, value in message.fields:
            self._step(codec.HEADER, strings(name, value[: codec.BODY_CHUNK - 1024]))
        body = message.body.replace(b"\n", b"\r\n")
        for start in range(0, len(body), codec.BODY_CHUNK):
            self._step(codec.BODY, body[start : start + codec.BODY_CHUNK])
        pairs = [word.encode() for name, text in macros.items() for word in (f"{{{name}}}", text)]
        self._outgoing += packet(codec.MACROS, b"E" + strings(*pairs)), packet(codec.END)
        answer = Answer([])
        while True:
            command, payload = self._receive()
            text = payload[:-1].decode(errors="replace")
            if command in (codec.ADD_HEADER, codec.CHANGE_HEADER):
                answer.edits.append(codec.decode_edit(command, payload))
            elif command == codec.QUARANTINE:
                answer = answer._replace(hold_reason=text)
            else:
                return answer._replace(refusal=text.replace("%%", "%"))

    def _step(self, command: int, payload: bytes) -> None:
        self._outgoing.append(packet(command, payload))
        if not self._flags & codec.UNANSWERED[command] and self._receive()[0] != codec.CONTINUE:
            raise ProtocolError("what answers there is not milterspam")

    def _receive(self) -> Packet:
        if self._outgoing:
            self._socket.sendall(b"".join(self._outgoing))
            self._outgoing.clear()
        while not self._incoming:
            if not (data := self._socket.recv(2**16)):
                raise ProtocolError("the milter hung up")
            self._incoming = self._decoder.feed(data)[::-1]
        return self._incoming.pop()


def fetch_report(address: Address) -> dict[str, Any]:
    with Client(address, timeout=5) as client:
        answer = client.offer(Message([], b""), "", ["postmaster"], **{codec.REPORT_MACRO: "1"})
    try:
        report: dict[str, Any] = json.loads(answer.edits[0].value)
    except (IndexError, ValueError):
        raise ProtocolError("what answers there is not milterspam") from None
    return report


def _connect(address: Address, timeout: float) -> socket.socket:
    if not address.path:
        connection = socket.create_connection((address.host, address.port), timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout)
    try:
        connection.connect(address.path)
    except OSError:
        connection.close()
        raise
    return connection


def _path(address: str) -> bytes:
    return strings(f"<{address}>".encode(errors="surrogateescape"))
