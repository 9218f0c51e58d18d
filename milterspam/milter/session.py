"""The milter's side of the protocol, over one transaction. No I/O."""

from collections.abc import Mapping
from functools import lru_cache

from ..daemon.service import Service
from ..policy import Action
from . import codec
from .codec import Packet, ProtocolError, packet
from .transaction import Transaction

_HEADER, _MACROS = codec.HEADER, codec.MACROS
_CONTINUE = packet(codec.CONTINUE)
_ACTIONS = codec.MAY_ADD | codec.MAY_CHANGE | codec.MAY_QUARANTINE | codec.MAY_REQUEST_MACROS
_FLAGS = sum(codec.UNSENT.values()) | sum(codec.UNANSWERED.values())
# By stage: MAIL, end of message, end of header. Sendmail obeys the second only with the third.
_MACRO_REQUESTS = b"".join(
    stage.to_bytes(4) + codec.strings(names)
    for stage, names in ((2, b"i {auth_authen}"), (5, b"i"), (6, b"i"))
)
_MACRO_STAGES = (b"M", b"E")


@lru_cache(8)
def _terms(version: int, actions: int, flags: int) -> tuple[int, Mapping[int, bytes], bytes]:
    """The actions that we may take, our answer to each command, and our reply to the offer."""
    actions, flags = actions & _ACTIONS, flags & _FLAGS
    answers = {
        **dict.fromkeys((codec.END, codec.ABORT, codec.QUIT, codec.NEXT_CLIENT), b""),
        **dict.fromkeys(codec.UNSENT, _CONTINUE),
        **{name: b"" if flags & flag else _CONTINUE for name, flag in codec.UNANSWERED.items()},
    }
    requests = _MACRO_REQUESTS if actions & codec.MAY_REQUEST_MACROS else b""
    options = codec.OPTIONS.pack(min(version, codec.VERSION), actions, flags)
    return actions, answers, packet(codec.NEGOTIATE, options + requests)


class Session:
    """A `Conversation` of the builtin engine."""

    has_more = False

    def __init__(self, service: Service) -> None:
        self.transaction = Transaction(service)
        self.decoder = codec.Decoder()
        self.at_end = False
        self.has_quit = False
        self._actions = 0
        self._answers: Mapping[int, bytes] = {}  # empty until negotiation
        self._macros: dict[bytes, bytes] = {}  # raw, by stage
        self._waiting: list[Packet] = []

    @property
    def is_busy(self) -> bool:
        return self.transaction.is_open

    @property
    def is_slow(self) -> bool:
        return self.transaction.is_large

    @property
    def unparsed_bytes(self) -> int:
        return len(self.decoder.pending)

    def receive(self, data: bytes) -> bytes:
        """Raises ProtocolError."""
        self.has_quit |= not data
        return self._handle(self.decoder.feed(data))

    def conclude(self) -> bytes:
        macros = {**self._macros_of(b"M"), **self._macros_of(b"E")}
        if codec.REPORT_MACRO.encode() in macros:
            return self._encode(self.transaction.report())
        return self._encode(self.transaction.finish(macros.get(b"i", b"")))

    def resume(self) -> bytes:
        self.at_end = False
        self._forget_message()
        waiting, self._waiting = self._waiting, []
        return self._handle(waiting) if waiting else b""

    def close(self) -> None:
        self.at_end = False
        self.transaction.reset()

    def _handle(self, packets: list[Packet]) -> bytes:
        transaction, replies = self.transaction, []
        fields: list[bytes] = []  # most packets are these, and they are cheaper by the batch
        for place, (command, payload) in enumerate(packets):
            if command == _HEADER:
                fields.append(payload)
                continue
            if command == _MACROS:
                if payload[:1] in _MACRO_STAGES:
                    self._macros[payload[:1]] = payload[:4096]
                continue
            if fields:
                replies.append(self._header(fields))
            if command == codec.NEGOTIATE:
                replies.append(self._negotiate(payload))
                continue
            replies.append(self._answer_to(command))
            if command == codec.BODY:
                transaction.body(payload)
            elif command == codec.END:
                transaction.body(payload)
                self.at_end, self._waiting = True, packets[place + 1 :]
                break
            else:
                self._envelope(command, payload)
        if fields:
            replies.append(self._header(fields))
        return b"".join(replies)

    def _answer_to(self, command: int) -> bytes:
        if (answer := self._answers.get(command)) is None:
            raise ProtocolError(f"unexpected command {bytes([command])!r}")
        return answer

    def _header(self, fields: list[bytes]) -> bytes:
        """Empties `fields`."""
        answers = self._answer_to(_HEADER) * len(fields)
        *words, rest = b"".join(fields).split(b"\0")
        if rest or len(words) != 2 * len(fields):
            raise ProtocolError("a header packet is not one name and one value")
        self.transaction.header(words)
        fields.clear()
        return answers

    def _envelope(self, command: int, payload: bytes) -> None:
        if command == codec.CONNECT:
            self.transaction.connect(*codec.decode_client(payload))
        elif command == codec.MAIL:
            login = self._macros_of(b"M").get(b"auth_authen", b"")
            self.transaction.begin(payload.partition(b"\0")[0], login)
        elif command == codec.RCPT:
            self.transaction.recipient(payload.partition(b"\0")[0])
        elif command == codec.ABORT:
            self._forget_message()
        elif command == codec.NEXT_CLIENT:
            self._forget_message()
            self.transaction.connect(b"", b"", 0)
        elif command == codec.QUIT:
            self.has_quit = True

    def _negotiate(self, payload: bytes) -> bytes:
        if len(payload) < codec.OPTIONS.size:
            raise ProtocolError("the MTA's milter protocol is older than version 2")
        self._actions, self._answers, reply = _terms(*codec.OPTIONS.unpack_from(payload))
        return reply

    def _macros_of(self, stage: bytes) -> dict[bytes, bytes]:
        return codec.decode_macros(self._macros[stage]) if stage in self._macros else {}

    def _forget_message(self) -> None:
        self._macros.clear()
        self.transaction.reset()

    def _encode(self, action: Action) -> bytes:
        if action.reply:
            text = f"550 5.7.1 {action.reply}".replace("%", "%%")
            return packet(codec.REPLY_TEXT, codec.strings(text.encode()))
        packets = [
            codec.encode_edit(edit)
            for edit in action.edits
            if self._actions & (codec.MAY_CHANGE if edit.number else codec.MAY_ADD)
        ]
        if action.hold_reason and self._actions & codec.MAY_QUARANTINE:
            packets.append(packet(codec.QUARANTINE, codec.strings(action.hold_reason.encode())))
        return b"".join((*packets, _CONTINUE))
