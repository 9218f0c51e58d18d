"""Run milterspam's commands and daemon as a user would."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from milterspam.address import parse_address
from milterspam.milter.client import Client, Message, fetch_report

PROGRAM = [str(Path(sys.executable).with_name("milterspam"))]
REPO = Path(__file__).parents[2]
# Below the ports that the kernel hands to clients, and apart for each process of a test run.
_PORTS = itertools.cycle(range(start := 10_000 + os.getpid() % 40 * 500, start + 500))


def free_port():
    for port in _PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {condition}")
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(*arguments, expect=0, input=b"", **options):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)], input=input, capture_output=True, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert expect is None or done.returncode == expect, done.stdout + done.stderr
    return done


def check(model, *paths, **options):
    lines = run("check", "--json", "--model", model, *paths, **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def family(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return [pid, *(descendant for child in children for descendant in family(child))]


def megabytes(pid, field):
    """A field of /proc/PID/status, such as VmHWM."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


@contextlib.contextmanager
def running(command, is_ready, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, f"{command[0]} ended with status {process.returncode}"
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


class Daemon:
    """`milterspam serve`, with the given settings in a config file of its own."""

    def __init__(self, folder, popen=None, program=PROGRAM, **settings):
        self.settings = {"socket": f"inet:127.0.0.1:{free_port()}", **settings}
        self.spec = self.settings["socket"]
        self.address = parse_address(self.spec)
        self.config = Path(folder) / f"daemon-{free_port()}.yaml"
        self._log, self._popen = self.config.with_suffix(".log"), popen or {}
        self._program = program
        self.configure()

    def configure(self, **settings):
        self.settings |= settings
        self.config.write_text(json.dumps(self.settings, default=str))

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        command = [*self._program, "serve", "--config", self.config]
        with self._log.open("w") as log:
            options = {"stderr": log, "start_new_session": True, **self._popen}
            started = running(command, self._is_ready, **options)
            try:
                self.process = self._stack.enter_context(started)
            except AssertionError as error:
                raise AssertionError(self.log()) from error
        return self

    def __exit__(self, *error):
        self._stack.close()

    def _is_ready(self):
        if "stderr" in self._popen:
            return is_listening(self.address.port)
        return "listening on" in self.log()

    def log(self):
        return self._log.read_text()

    def workers(self):
        return family(self.process.pid)[1:]

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)

    def report(self):
        return fetch_report(self.address)

    def offer(self, raw, sender="a@example.net", to=("user@example.org",), origin="192.0.2.1"):
        with Client(self.address, origin=origin) as client:
            return client.offer(Message.parse(raw), sender, to, i="QUEUE1")

    def status_of(self, raw, **envelope):
        return self.offer(raw, **envelope).added("X-Spam-Status")
