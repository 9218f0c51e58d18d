"""The optional engine: Sendmail's libmilter, through pymilter. One process, many threads."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.header import Header
from typing import Any

import Milter
import milter

from ..address import Address
from ..daemon import worker
from ..daemon.listener import BACKLOG, Access, set_access
from ..daemon.service import STOP_SECONDS, Service
from ..policy import Action
from .codec import REPORT_MACRO
from .transaction import Transaction

_open_transactions: set[Transaction] = set()
# pymilter moves a connection's interpreter state between libmilter's threads. An extension that
# asks which state its thread has, as numpy does from Python 3.12 on, would crash there.
_python_threads = ThreadPoolExecutor(4)


class _Callbacks(Milter.Base):  # type: ignore[misc]
    service: Service

    def __init__(self) -> None:
        self._transaction = Transaction(self.service)
        _open_transactions.add(self._transaction)

    @Milter.noreply
    def connect(self, name: str, family: int, peer: Any) -> Any:
        address, port = peer[:2] if isinstance(peer, tuple) else ("", 0)
        self._transaction.connect(name.encode(), address.encode(), port)
        return Milter.CONTINUE

    # Both MTAs send our two macros unasked. pymilter's `symlist` would undo the whole negotiation.
    @Milter.decode("bytes")
    @Milter.noreply
    def envfrom(self, sender: bytes, *options: bytes) -> Any:
        self._transaction.begin(sender, self._login())
        return Milter.CONTINUE

    @Milter.decode("bytes")
    def envrcpt(self, recipient: bytes, *options: bytes) -> Any:
        # Answered, unlike the rest: libmilter cannot hurry an ACK, and an answer carries one.
        self._transaction.recipient(recipient)
        return Milter.CONTINUE

    @Milter.decode("bytes")
    @Milter.noreply
    def header(self, name: str, value: bytes) -> Any:
        self._transaction.header([name.encode(), value])
        return Milter.CONTINUE

    @Milter.noreply
    def body(self, chunk: bytes) -> Any:
        self._transaction.body(chunk)
        return Milter.CONTINUE

    def eom(self) -> Any:
        try:
            if self.getsymval(f"{{{REPORT_MACRO}}}"):
                work = _python_threads.submit(self._transaction.report)
            else:
                queue_id = (self.getsymval("i") or "").encode()
                threads = self.service.slow_lane if self._transaction.is_large else _python_threads
                work = threads.submit(self._transaction.finish, queue_id)
            return self._carry_out(work.result())
        finally:
            self._transaction.reset()

    def abort(self) -> Any:
        self._transaction.reset()
        return Milter.CONTINUE

    def close(self) -> Any:
        _open_transactions.discard(self._transaction)
        return self.abort()

    def _login(self) -> bytes:
        try:
            return (self.getsymval("{auth_authen}") or "").encode()
        except UnicodeDecodeError as error:
            return error.object

    def _carry_out(self, action: Action) -> Any:
        if action.reply:
            self.setreply("550", "5.7.1", action.reply.replace("%", "%%"))
            return Milter.REJECT
        for name, number, value in action.edits:
            if number:
                self.chgheader(name, number, _as_text(value))
            else:
                self.addheader(name, _as_text(value))
        if action.hold_reason:
            self.quarantine(action.hold_reason)
        return Milter.CONTINUE


def _as_text(value: bytes) -> str:
    """pymilter writes only UTF-8, so a tagged Subject in another charset is sent encoded."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        words = value.split()
        plain = next(place for place, word in enumerate(words) if not word.isascii())
        rest = Header(b" ".join(words[plain:]).decode("ascii", "surrogateescape"), "unknown-8bit")
        return f"{b' '.join(words[:plain]).decode()} {rest.encode()}"


def run(service: Service, address: Address, access: Access, others: worker.Listeners) -> None:
    """libmilter runs on other threads, so that this one keeps the signals and serves `others`."""
    _Callbacks.service = service
    Milter.factory = _Callbacks
    Milter.set_flags(Milter.ADDHDRS | Milter.CHGHDRS | Milter.QUARANTINE)
    Milter.set_exception_policy(Milter.CONTINUE)
    milter.setbacklog(BACKLOG)
    os.umask(0o177)
    arguments = "milterspam", address.for_sendmail(), int(service.bounds.idle_seconds)
    listening, main = threading.Event(), milter.main

    def announce_and_serve() -> None:  # `runmilter` has no hook between its bind and its loop
        set_access(address, access)
        listening.set()
        main()

    milter.main = announce_and_serve
    library = threading.Thread(target=Milter.runmilter, args=arguments, daemon=True)
    library.start()
    while library.is_alive() and not listening.wait(0.05):
        pass
    worker.run(service, others, library.is_alive)
    deadline = time.monotonic() + STOP_SECONDS
    while any(open.is_open for open in list(_open_transactions)) and time.monotonic() < deadline:
        service.tick()
        time.sleep(0.01)
    time.sleep(0.05)  # libmilter sends a verdict after our callback has returned
