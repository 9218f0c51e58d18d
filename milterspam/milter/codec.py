"""The milter wire format, for both ends. No I/O.

A packet is a 4-byte big-endian length, a command byte and a payload. Strings end in NUL.
"""

import struct

from ..errors import UserError
from ..policy import Edit

VERSION = 6
LARGEST_PACKET = 2**20 + 1024  # Postfix sends each header field, 100 KB by default, as one
BODY_CHUNK = 65535

NEGOTIATE, MACROS, CONNECT, HELO, MAIL, RCPT, DATA, HEADER, END_OF_HEADER = b"ODCHMRTLN"
BODY, END, UNKNOWN, ABORT, QUIT, NEXT_CLIENT = b"BEUAQK"
CONTINUE, REPLY_TEXT, ADD_HEADER, CHANGE_HEADER, QUARANTINE = b"cyhmq"

MAY_ADD, MAY_CHANGE, MAY_QUARANTINE, MAY_REQUEST_MACROS = 0x1, 0x10, 0x20, 0x100
# Protocol flags, by the command that the MTA is asked not to send, or not to await an answer to.
UNSENT = {HELO: 0x2, END_OF_HEADER: 0x40, UNKNOWN: 0x100, DATA: 0x200}
UNANSWERED = {HEADER: 0x80, CONNECT: 0x1000, MAIL: 0x4000, RCPT: 0x8000, BODY: 0x80000}

# No MTA sends this macro. `status` does, and gets the daemon's report in place of a verdict.
REPORT_MACRO = "milterspam_report"

OPTIONS = struct.Struct("!III")  # version, actions, protocol flags
_HEAD = struct.Struct("!IB")

Packet = tuple[int, bytes]


class ProtocolError(UserError):
    pass


def packet(command: int, payload: bytes = b"") -> bytes:
    return _HEAD.pack(len(payload) + 1, command) + payload


def strings(*texts: bytes) -> bytes:
    return b"\0".join((*texts, b""))


class Decoder:
    """Takes bytes cut anywhere, and gives whole packets."""

    def __init__(self) -> None:
        self.pending = bytearray()
        self._needed = _HEAD.size

    def feed(self, data: bytes) -> list[Packet]:
        if self.pending:
            self.pending += data
            if len(self.pending) < self._needed:
                return []
            data = bytes(self.pending)
        packets, start, size, head_at = [], 0, len(data), _HEAD.unpack_from
        while start + 5 <= size:
            length, command = head_at(data, start)
            if not 0 < length <= LARGEST_PACKET:
                raise ProtocolError(f"a packet claims {length} bytes; is the peer an MTA?")
            end = start + 4 + length
            if end > size:
                self._needed = end - start
                break
            packets.append((command, data[start + 5 : end]))
            start = end
        else:
            self._needed = _HEAD.size
        self.pending[:] = data[start:]
        return packets


def encode_edit(edit: Edit) -> bytes:
    field = strings(edit.name.encode(), edit.value)
    if edit.number:
        return packet(CHANGE_HEADER, edit.number.to_bytes(4) + field)
    return packet(ADD_HEADER, field)


def decode_edit(command: int, payload: bytes) -> Edit:
    start = 4 if command == CHANGE_HEADER else 0
    name, _, value = payload[start:-1].partition(b"\0")
    return Edit(name.decode("latin-1"), int.from_bytes(payload[:start]), value)


def decode_client(payload: bytes) -> tuple[bytes, bytes, int]:
    """Name, address and port. Only an internet client has the last two."""
    name, ended, rest = payload.partition(b"\0")
    if not ended or not rest:
        raise ProtocolError("a connect packet is cut short")
    if rest[:1] not in b"46":
        return name, b"", 0
    return name, rest[3:].rstrip(b"\0").removeprefix(b"IPv6:"), int.from_bytes(rest[1:3])


def decode_macros(payload: bytes) -> dict[bytes, bytes]:
    """`i` and `{i}` are one name."""
    words = payload[1:].split(b"\0")
    pairs = zip(words[::2], words[1::2], strict=False)
    return {name.strip(b"{}"): value for name, value in pairs}
