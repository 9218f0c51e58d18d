"""The daemon's first process: it starts the workers, replaces the dead, and talks to systemd.

It handles no mail, so no message can crash it. It follows the model file as the workers do, so
that a new worker inherits the last good model even while the file is bad.
"""

import contextlib
import gc
import os
import resource
import signal
import socket
import time
from collections.abc import Callable
from functools import partial

from ..errors import UserError, describe, log
from .counters import FIRST_WORKER_ROW, METRICS_ROW
from .listener import listen, listening
from .service import STOP_SECONDS, TICK_SECONDS, Service

_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}
_HUNG_SECONDS = 60
_RESTART_SECONDS = 0.5  # between two starts of one worker, lest a fault make it spin


def serve(service: Service) -> None:
    """Returns after a graceful stop."""
    config = service.config
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    _allow_open_files()
    with contextlib.ExitStack() as stack:
        engine = _engine(service, stack)
        metrics = None
        if config.metrics:
            from . import metrics as exporter

            metrics = partial(exporter.run, service, stack.enter_context(listen(config.metrics)))
        _Supervisor(service, engine, metrics, stack).run()


def _engine(service: Service, stack: contextlib.ExitStack) -> Callable[[], None]:
    config = service.config
    if config.engine == "builtin":
        from . import builtin_engine

        listener = stack.enter_context(listening(config))
        return partial(builtin_engine.run, service, listener)
    try:
        from . import pymilter_engine
    except ImportError:
        raise UserError(
            "the pymilter engine is not installed. It needs a C compiler and libmilter-dev; then, "
            "in milterspam's source folder, install milterspam[pymilter]: pip install '.[pymilter]'"
        ) from None
    if config.workers > 1:
        raise UserError("the pymilter engine runs in one process; set workers to 1")
    stack.enter_context(listening(config)).close()  # libmilter binds it anew, with vaguer errors
    return partial(pymilter_engine.run, service)


class _Supervisor:
    def __init__(
        self,
        service: Service,
        engine: Callable[[], None],
        metrics: Callable[[], None] | None,
        sockets: contextlib.ExitStack,
    ) -> None:
        self._service, self._engine, self._metrics = service, engine, metrics
        self._sockets = sockets
        self._children: dict[int, int] = {}  # process ids, by row of the counters
        self._started_at: dict[int, float] = {}

    def run(self) -> None:
        config, is_ready = self._service.config, False
        try:
            while True:
                if news := self._service.tick():
                    log(news)
                self._bury()
                self._staff()
                if is_ready:
                    _notify("WATCHDOG=1")
                elif is_ready := all(map(self._service.counters.last_beat, self._jobs())):
                    log(f"listening on {config.socket} ({config.engine} engine)")
                    _notify("READY=1")
                received = signal.sigtimedwait(_SIGNALS, TICK_SECONDS if is_ready else 0.01)
                if received and received.si_signo == signal.SIGHUP:
                    self._reload()
                elif received and received.si_signo != signal.SIGCHLD:
                    break
        finally:
            self._stop()

    def _jobs(self) -> dict[int, Callable[[], None]]:
        rows = range(FIRST_WORKER_ROW, FIRST_WORKER_ROW + self._service.config.workers)
        jobs = dict.fromkeys(rows, self._engine)
        return {**jobs, METRICS_ROW: self._metrics} if self._metrics else jobs

    def _staff(self) -> None:
        now = time.monotonic()
        for row, job in self._jobs().items():
            started_at = self._started_at.get(row, -_RESTART_SECONDS)
            if row not in self._children:
                if now - started_at >= _RESTART_SECONDS:
                    self._start(row, job)
            elif now - max(started_at, self._service.counters.last_beat(row)) > _HUNG_SECONDS:
                log(f"worker {self._children[row]} is hung")
                os.kill(self._children[row], signal.SIGKILL)

    def _start(self, row: int, job: Callable[[], None]) -> None:
        self._started_at[row] = time.monotonic()
        gc.freeze()  # the child's collector then leaves our pages shared
        try:
            pid = os.fork()
        except OSError as error:
            log(f"cannot start a worker: {describe(error)}")
            return
        if pid:
            self._children[row] = pid
            return
        try:
            # Sent to the whole process group, these are for the supervisor to act on.
            signal.signal(signal.SIGINT, lambda *_: None)
            signal.signal(signal.SIGHUP, lambda *_: None)
            self._service.counters.write_to(row)
            job()
            os._exit(0)
        except BaseException as error:
            log(f"a worker failed: {describe(error)}")
        finally:
            os._exit(1)

    def _bury(self, expected: bool = False) -> None:
        for row, pid in list(self._children.items()):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                del self._children[row]
                if not expected and row in self._jobs():
                    code = os.waitstatus_to_exitcode(status)
                    how = f"signal {-code}" if code < 0 else f"status {code}"
                    log(f"worker {pid} ended with {how}; starting another")
                    self._service.counters.add("worker_died")

    def _reload(self) -> None:
        if self._service.config.engine != "builtin":
            log("the pymilter engine cannot reload its configuration; restart it")
            return
        log(self._service.reload_config())
        for row, pid in self._children.items():
            os.kill(pid, signal.SIGHUP if row in self._jobs() else signal.SIGTERM)

    def _stop(self) -> None:
        _notify("STOPPING=1")
        for pid in self._children.values():
            os.kill(pid, signal.SIGTERM)
        if self._service.config.engine == "builtin":
            self._sockets.close()  # or new clients would queue on our copy, never to be served
        deadline = time.monotonic() + STOP_SECONDS + 2
        while self._children and time.monotonic() < deadline:
            signal.sigtimedwait({signal.SIGCHLD}, 0.1)
            self._bury(expected=True)
        for pid in self._children.values():
            os.kill(pid, signal.SIGKILL)
        log("stopped")


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 2**16)), hard))


def _notify(state: str) -> None:
    """sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to:
            name = "\0" + address[1:] if address.startswith("@") else address
            to.sendto(state.encode(), socket.MSG_DONTWAIT, name)
