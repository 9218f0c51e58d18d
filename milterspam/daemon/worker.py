"""One worker's event loop, on uvloop: connections, their bounds, and a graceful stop."""

import asyncio
import gc
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, cast

import uvloop

from ..errors import describe, log
from .listener import BACKLOG
from .service import STOP_SECONDS, TICK_SECONDS, Service
from .spool import SMALL_MESSAGE

_QUICKACK = getattr(socket, "TCP_QUICKACK", None)


class Conversation(Protocol):
    """One connection's side of a protocol, with no I/O. Methods give the bytes to send.

    Call `receive`, with no bytes at the end of input. While `at_end` of a message, call `conclude`,
    on another thread if it `is_slow`, and then `resume`. An exception closes the connection.
    """

    at_end: bool
    has_quit: bool
    has_more: bool  # of a long answer, which `resume` gives piece by piece

    @property
    def is_busy(self) -> bool: ...
    @property
    def is_slow(self) -> bool: ...
    @property
    def unparsed_bytes(self) -> int: ...
    def receive(self, data: bytes) -> bytes: ...
    def conclude(self) -> bytes: ...
    def resume(self) -> bytes: ...
    def close(self) -> None: ...


Listeners = Mapping[socket.socket, Callable[[Service], Conversation]]


def run(service: Service, listeners: Listeners, goes_on: Callable[[], bool] = lambda: True) -> None:
    """Returns on SIGTERM, when the supervisor has gone, or when `goes_on` no longer holds."""
    gc.set_threshold(10_000)  # reading makes many objects and no cycles
    sys.setswitchinterval(0.001)  # how long the thread for large mail may keep the loop waiting
    uvloop.run(_Worker(service).serve(listeners, goes_on))


class _Worker:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.connections: set[_Connection] = set()
        self.stop = asyncio.Event()

    async def serve(self, listeners: Listeners, goes_on: Callable[[], bool]) -> None:
        loop, supervisor = asyncio.get_running_loop(), os.getppid()
        loop.add_signal_handler(signal.SIGTERM, self.stop.set)
        if self.service.can_reload:
            loop.add_signal_handler(signal.SIGHUP, self.service.reload_config)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        servers = [
            await loop.create_server(partial(_Connection, self, talk), sock=own, backlog=BACKLOG)
            for own, talk in listeners.items()
        ]
        stopped = asyncio.ensure_future(self.stop.wait())
        while not stopped.done() and os.getppid() == supervisor and goes_on():
            self.service.tick()
            self._close_idle()
            await asyncio.wait([stopped], timeout=TICK_SECONDS)
        self.stop.set()
        for server in servers:
            server.close()
        deadline = time.monotonic() + STOP_SECONDS
        while self.connections and time.monotonic() < deadline:
            self.service.tick()
            for connection in list(self.connections):
                if not connection.talk.is_busy and connection.silence > TICK_SECONDS:
                    connection.transport.close()
            await asyncio.sleep(0.05)

    def _close_idle(self) -> None:
        limit = self.service.bounds.idle_seconds
        for connection in list(self.connections):
            if connection.silence > limit and not connection.talk.at_end:
                connection.drop("idle", f"silent for {limit:g} seconds")


class _Connection(asyncio.Protocol):
    def __init__(self, worker: _Worker, talk: Callable[[Service], Conversation]) -> None:
        self._worker, self._service = worker, worker.service
        self.talk = talk(worker.service)
        self._heard_at = time.monotonic()
        self._unparsed_bytes = 0
        self._is_blocked = False

    @property
    def silence(self) -> float:
        return time.monotonic() - self._heard_at

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if len(self._worker.connections) >= self._service.bounds.max_connections:
            self.drop("connection_limit", "max_connections is reached")
        else:
            self._worker.connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._worker.connections.discard(self)
        self._service.memory.used -= self._unparsed_bytes
        self._unparsed_bytes = 0
        if not self.talk.at_end:  # or else the thread still reads the message
            self.talk.close()

    def data_received(self, data: bytes) -> None:
        self._advance(lambda: self.talk.receive(data))
        unparsed, memory = self.talk.unparsed_bytes, self._service.memory
        memory.used += unparsed - self._unparsed_bytes
        self._unparsed_bytes = unparsed
        if unparsed > 2 * SMALL_MESSAGE and memory.used > memory.most:
            self.drop("buffer_limit", "max_buffered_bytes is reached")

    def eof_received(self) -> bool:
        if not self.talk.at_end:
            self.data_received(b"")
        return True  # the peer may still be reading

    def pause_writing(self) -> None:
        """A peer that does not read our answers gets no more of them."""
        self._is_blocked = True
        self.transport.pause_reading()

    def resume_writing(self) -> None:
        self._is_blocked = False
        if self.talk.has_more:
            asyncio.get_running_loop().call_soon(self._advance, bytes)
        elif not self.talk.at_end:
            self.transport.resume_reading()

    def drop(self, fault: str, reason: str) -> None:
        log(f"closing a connection: {reason}")
        self._service.counters.add(fault)
        self.transport.abort()

    def _advance(self, step: Callable[[], bytes]) -> None:
        talk, transport, has_concluded = self.talk, self.transport, False
        self._heard_at = time.monotonic()
        try:
            reply = step()
            while talk.at_end and not talk.is_slow:
                reply += talk.conclude() + talk.resume()
                has_concluded = True
            if reply and not transport.is_closing():
                transport.write(reply)
            while talk.has_more and not self._is_blocked and not transport.is_closing():
                transport.write(talk.resume())
        except Exception as error:
            self.drop("protocol", describe(error))
        if transport.is_closing():
            talk.close()
        elif talk.at_end:
            transport.pause_reading()
            loop = asyncio.get_running_loop()
            scoring = loop.run_in_executor(self._service.slow_lane, talk.conclude)
            scoring.add_done_callback(self._concluded)
        elif talk.has_quit or (has_concluded and self._worker.stop.is_set() and not talk.is_busy):
            transport.close()
        elif not reply:
            self._acknowledge()

    def _acknowledge(self) -> None:
        """With no answer to carry it, a delayed ACK would stall the peer's next write for 40 ms."""
        own = self.transport.get_extra_info("socket")
        if _QUICKACK and own.family != socket.AF_UNIX:
            own.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)

    def _concluded(self, scoring: "asyncio.Future[bytes]") -> None:
        if not self.transport.is_closing():
            self.transport.resume_reading()
        self._advance(lambda: scoring.result() + self.talk.resume())
