"""One worker of the default engine: asyncio on uvloop."""

import asyncio
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import uvloop

from ..daemon.listener import BACKLOG
from ..daemon.service import STOP_SECONDS, TICK_SECONDS, Service
from ..errors import describe, log
from .session import Session
from .transaction import SMALL_MESSAGE, Transaction

_LARGE_MESSAGE = 2**18  # is scored on a thread, so that small ones need not wait for it
_QUICKACK = getattr(socket, "TCP_QUICKACK", None)


def run(service: Service, listener: socket.socket) -> None:
    sys.setswitchinterval(0.001)  # how long the thread for large mail may keep the loop waiting
    uvloop.run(_Worker(service).serve(listener))


class _Worker:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.connections: set[_Connection] = set()
        self.thread = ThreadPoolExecutor(1)
        self.stop = asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        loop, supervisor = asyncio.get_running_loop(), os.getppid()
        loop.add_signal_handler(signal.SIGTERM, self.stop.set)
        loop.add_signal_handler(signal.SIGHUP, self.service.reload_config)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        server = await loop.create_server(lambda: _Connection(self), sock=listener, backlog=BACKLOG)
        stopped = asyncio.ensure_future(self.stop.wait())
        while not stopped.done() and os.getppid() == supervisor:
            self.service.tick()
            self._close_idle()
            await asyncio.wait([stopped], timeout=TICK_SECONDS)
        self.stop.set()
        server.close()
        deadline = time.monotonic() + STOP_SECONDS
        while self.connections and time.monotonic() < deadline:
            self.service.tick()
            for connection in list(self.connections):
                if not connection.is_busy and connection.silence > TICK_SECONDS:
                    connection.transport.close()
            await asyncio.sleep(0.05)

    def _close_idle(self) -> None:
        limit = self.service.bounds.idle_seconds
        for connection in list(self.connections):
            if connection.silence > limit:
                connection.drop("idle", f"silent for {limit:g} seconds")


class _Connection(asyncio.Protocol):
    def __init__(self, worker: _Worker) -> None:
        self._worker, self._service = worker, worker.service
        self._session = Session(Transaction(worker.service))
        self._heard_at = time.monotonic()
        self._unparsed_bytes = 0

    @property
    def silence(self) -> float:
        return time.monotonic() - self._heard_at

    @property
    def is_busy(self) -> bool:
        return self._session.transaction.is_open

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        own = transport.get_extra_info("socket")
        self._tcp_socket = None if own.family == socket.AF_UNIX else own
        if len(self._worker.connections) >= self._service.bounds.max_connections:
            self.drop("connection_limit", "max_connections is reached")
        else:
            self._worker.connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._worker.connections.discard(self)
        self._service.buffered_bytes -= self._unparsed_bytes
        self._unparsed_bytes = 0
        if not self._session.at_end:  # or else the thread still reads the message
            self._session.transaction.reset()

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._advance(lambda: self._session.receive(data))
        unparsed = len(self._session.decoder.pending)
        self._service.buffered_bytes += unparsed - self._unparsed_bytes
        self._unparsed_bytes = unparsed
        is_full = self._service.buffered_bytes > self._service.bounds.max_buffered_bytes
        if is_full and unparsed > 2 * SMALL_MESSAGE:
            self.drop("buffer_limit", "max_buffered_bytes is reached")

    def pause_writing(self) -> None:
        """A peer that does not read our answers gets no more of them."""
        self.transport.pause_reading()

    def resume_writing(self) -> None:
        if not self._session.at_end:
            self.transport.resume_reading()

    def drop(self, fault: str, reason: str) -> None:
        log(f"closing a connection: {reason}")
        self._service.counters.add(fault)
        self.transport.abort()

    def _advance(self, step: Callable[[], bytes]) -> None:
        session, has_concluded = self._session, False
        try:
            reply = step()
            while session.at_end and session.transaction.size < _LARGE_MESSAGE:
                reply += session.conclude() + session.resume()
                has_concluded = True
        except Exception as error:
            session.at_end = False
            self.drop("protocol", describe(error))
            return
        if self.transport.is_closing():
            session.at_end = False
            session.transaction.reset()
            return
        if reply:
            self.transport.write(reply)
        elif self._tcp_socket and _QUICKACK and not session.has_quit:
            # With no answer to carry it, a delayed ACK would stall the MTA's next write for 40 ms.
            self._tcp_socket.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
        if session.at_end:
            self.transport.pause_reading()
            loop = asyncio.get_running_loop()
            scoring = loop.run_in_executor(self._worker.thread, session.conclude)
            scoring.add_done_callback(self._scored)
        elif session.has_quit or (
            has_concluded and self._worker.stop.is_set() and not self.is_busy
        ):
            self.transport.close()

    def _scored(self, scoring: "asyncio.Future[bytes]") -> None:
        if not self.transport.is_closing():
            self.transport.resume_reading()
        self._advance(lambda: scoring.result() + self._session.resume())
