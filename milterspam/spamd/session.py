"""The server's side of one request: a `Conversation`, with no I/O of its own."""

import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from ..config import SPAM_SCORE
from ..daemon.service import Outcome, Service
from ..daemon.spool import LARGE_MESSAGE, Spool
from ..errors import UserError, describe, log, printable
from ..judgement import SPAM, Reason
from ..policy import status_text
from .header import Header
from .request import (
    EX_DATAERR,
    EX_IOERR,
    EX_PROTOCOL,
    EX_UNAVAILABLE,
    LONGEST_HEAD,
    Request,
    RequestError,
    check_size,
    envelope_of,
    parse_request,
)

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_OK = b"SPAMD/1.1 0 EX_OK\r\n"


class Corrections(Protocol):
    """Where TELL leaves its reports. Both raise UserError or OSError."""

    def file(self, raw: bytes, is_spam: bool, mailbox: str) -> None: ...
    def withdraw(self, raw: bytes, mailbox: str) -> None: ...


class Session:
    def __init__(self, corrections: Corrections, service: Service) -> None:
        self._corrections, self._service = corrections, service
        self.at_end = self.has_quit = self.has_more = False
        self._head = b""
        self._request: Request | None = None
        self._received = 0
        self._message, self._new_header = Spool(service.memory), Spool(service.memory)
        self._rest: Iterator[bytes] = iter(())  # of the answer

    @property
    def is_busy(self) -> bool:
        return bool(self._head)

    @property
    def is_slow(self) -> bool:
        request = self._request
        may_wait = request and (request.is_compressed or request.command == "TELL")
        return bool(may_wait) or self._message.size >= LARGE_MESSAGE

    @property
    def unparsed_bytes(self) -> int:
        return len(self._head)

    def receive(self, data: bytes) -> bytes:
        if self.has_quit or self.has_more:
            return b""
        try:
            return self._receive(data, is_last=not data)
        except RequestError as error:
            self.has_quit = True
            return self._refusal(error)

    def conclude(self) -> bytes:
        request = self._request
        assert request
        try:
            if request.is_compressed:
                self._inflate()
            return self._tell(request) if request.command == "TELL" else self._judge(request)
        except RequestError as error:
            return self._refusal(error)
        except (UserError, OSError) as error:
            code = EX_IOERR if isinstance(error, OSError) else EX_UNAVAILABLE
            return self._refusal(RequestError(code, describe(error)))

    def resume(self) -> bytes:
        piece = next(self._rest, b"")
        self.at_end, self.has_more, self.has_quit = False, bool(piece), not piece
        return piece

    def close(self) -> None:
        self.at_end = self.has_more = False
        self._message.clear()
        self._new_header.clear()

    def _receive(self, data: bytes, is_last: bool) -> bytes:
        if self._request is None:
            data = self._head + data
            self._head = data[:LONGEST_HEAD]
            if not data:
                self.has_quit = True
                return b""
            if not (end := _END_OF_HEAD.search(self._head)):
                if not is_last and len(data) < LONGEST_HEAD:
                    if b"\n" in data:  # a stranger to the protocol may never send a blank line
                        parse_request(data.partition(b"\n")[0])
                    return b""
                if not is_last or not data.startswith((b"PING", b"SKIP")):
                    raise RequestError(EX_PROTOCOL, "the request's header does not end")
            start = end.end() if end else len(data)
            self._request, data = parse_request(data[:start]), data[start:]
        request = self._request
        if request.command in ("PING", "SKIP"):
            self.has_quit = True
            return b"SPAMD/1.5 0 PONG\r\n" * (request.command == "PING")
        self._received += len(data)
        check_size(self._received)
        if request.length is not None and (self._received > request.length or is_last):
            counts = f"{request.length} bytes were announced, but {self._received} came"
            raise RequestError(EX_PROTOCOL, f"Content-length mismatch: {counts}")
        # Only PROCESS sends back the part that is not read.
        most = self._service.bounds.max_message_bytes
        if request.command == "PROCESS" or self._message.size <= most:
            self._message.add(data)
        self.at_end = is_last or self._received == request.length
        return b""

    def _inflate(self) -> None:
        most, inflater = self._service.bounds.max_message_bytes, zlib.decompressobj()
        try:
            raw = inflater.decompress(self._message.read(most), most + 1)
        except zlib.error:
            raise RequestError(EX_DATAERR, "the message is not a zlib stream") from None
        if not inflater.eof or len(raw) > most:
            raise RequestError(EX_DATAERR, "the zlib stream is cut, or over max_message_bytes")
        self._message.clear()
        self._message.add(raw)

    def _judge(self, request: Request) -> bytes:
        service, message = self._service, self._message
        is_echoed = request.command in ("PROCESS", "HEADERS")
        # A lost message cannot be sent back, but it can pass: an error would make Exim defer it.
        passes_unread = message.failure and not is_echoed
        opening = b"" if passes_unread else message.read(service.bounds.max_message_bytes)
        header = Header(opening)
        outcome = service.judge(message, envelope_of(request, opening), header.key_fields())
        if request.command == "CHECK":
            return b"%b%b\r\n" % (_OK, _spam_line(outcome))
        if is_echoed:
            self._new_header.add(header.edited(outcome.action.edits))
            if self._new_header.failure:
                raise self._new_header.failure
            start = header.size if request.command == "PROCESS" else message.size
            self._rest = chain(self._new_header.chunks(), message.chunks(start))
            text, size = b"", self._new_header.size + message.size - start
        else:
            text = self._summary(request.command, outcome).encode()
            size = len(text)
        # Exim defers the mail if this line comes before the verdict.
        has_length = request.version >= "1.3" or is_echoed
        length = b"Content-length: %d\r\n" % size if has_length else b""
        return b"%b%b%b\r\n%b" % (_OK, length, _spam_line(outcome), text)

    def _summary(self, command: str, outcome: Outcome) -> str:
        """No clue words: clients copy this into headers."""
        verdict = outcome.judgement.verdict
        if command == "SYMBOLS":
            is_test = outcome.judgement.reason is Reason.GTUBE
            return "GTUBE" if is_test else f"MILTERSPAM_{(verdict.state or verdict.label).upper()}"
        if command == "REPORT_IFSPAM" and verdict.label != SPAM:
            return ""
        return f"milterspam: {status_text(verdict, self._service.policy)}\n"

    def _tell(self, request: Request) -> bytes:
        if not self._service.config.spamd_tell:
            raise RequestError(EX_UNAVAILABLE, "TELL is off; the setting spamd_tell turns it on")
        sets, removes = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
        label = request.headers.get("message-class", "").lower()
        if sets and (removes or label not in ("spam", "ham")):
            raise RequestError(EX_PROTOCOL, "Set needs Message-class: spam or ham, and no Remove")
        raw = self._message.read(self._service.bounds.max_message_bytes)
        if sets:
            self._corrections.file(raw, label == "spam", request.user or "spamd")
        elif removes:
            self._corrections.withdraw(raw, request.user or "spamd")
        return b"%b%b\r\n" % (_OK, b"DidSet: local\r\n" * sets + b"DidRemove: local\r\n" * removes)

    def _refusal(self, error: RequestError) -> bytes:
        log(f"refusing a spamd request: {error}")
        self._service.counters.add("protocol")
        return f"SPAMD/1.0 {error.code} {printable(str(error))}\r\n".encode()


def _spam_line(outcome: Outcome) -> bytes:
    """The client acts on this line, so it claims no more than the milter would act on."""
    is_spam, score = outcome.judgement.verdict.label == SPAM, outcome.shown_score
    if outcome.action.name == "observed":
        is_spam, score = False, 0.0
    elif outcome.judgement.tag_only:
        score = min(score, SPAM_SCORE)
    elif outcome.judgement.extra_clues:
        score = min(score, max(outcome.judgement.firm_score, SPAM_SCORE))
    return f"Spam: {is_spam} ; {score:.1f} / {SPAM_SCORE}\r\n".encode()
