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

from ..errors import describe, log, never_wait_for_log
from ..reading import load_tables
from .counters import FIRST_WORKER_ROW, METRICS_ROW
from .listener import listen
from .service import STOP_SECONDS, TICK_SECONDS, Service

_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}
_HUNG_SECONDS = 60
_RESTART_SECONDS = 0.5  # between two starts of one worker, lest a fault make it spin


Job = Callable[[], None]  # what a child process runs until it is told to stop
Engine = Callable[[Service, contextlib.ExitStack], Job]  # opens its sockets on the stack


def serve(service: Service, engine: Engine) -> None:
    """Returns after a graceful stop."""
    config = service.config
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    _allow_open_files()
    load_tables()  # once, so that the workers share them and no message waits for one
    never_wait_for_log(partial(service.counters.add, "log_dropped"))
    with contextlib.ExitStack() as stack:
        worker = engine(service, stack)
        metrics = None
        if config.metrics:
            from . import metrics as exporter

            metrics = partial(exporter.run, service, stack.enter_context(listen(config.metrics)))
        _Supervisor(service, worker, metrics, stack).run()


class _Supervisor:
    def __init__(
        self, service: Service, worker: Job, metrics: Job | None, sockets: contextlib.ExitStack
    ) -> None:
        self._service, self._worker, self._metrics = service, worker, metrics
        self._sockets = sockets
        self._children: dict[int, int] = {}  # process ids, by row of the counters
        self._started_at: dict[int, float] = {}

    def run(self) -> None:
        config, is_ready = self._service.config, False
        try:
            while True:
                if news := self._service.tick():
                    log(news)
                self._collect_ended()
                self._kill_hung()
                self._start_missing()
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

    def _jobs(self) -> dict[int, Job]:
        rows = range(FIRST_WORKER_ROW, FIRST_WORKER_ROW + self._service.config.workers)
        jobs = dict.fromkeys(rows, self._worker)
        return {**jobs, METRICS_ROW: self._metrics} if self._metrics else jobs

    def _kill_hung(self) -> None:
        for row, pid in self._children.items():
            alive_at = max(self._started_at[row], self._service.counters.last_beat(row))
            if time.monotonic() - alive_at > _HUNG_SECONDS:
                log(f"worker {pid} is hung")
                os.kill(pid, signal.SIGKILL)

    def _start_missing(self) -> None:
        for row, job in self._jobs().items():
            rested = time.monotonic() - self._started_at.get(row, -_RESTART_SECONDS)
            if row not in self._children and rested >= _RESTART_SECONDS:
                self._start(row, job)

    def _start(self, row: int, job: Job) -> None:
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
            with (
                self._service.history.running()
                if row >= FIRST_WORKER_ROW
                else contextlib.nullcontext()
            ):
                job()
            os._exit(0)
        except BaseException as error:
            log(f"a worker failed: {describe(error)}")
        finally:
            os._exit(1)

    def _collect_ended(self, expected: bool = False) -> None:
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
        if not self._service.can_reload:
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
            self._collect_ended(expected=True)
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
