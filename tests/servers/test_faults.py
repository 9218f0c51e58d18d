"""Faults under steady mail through real Postfix. No message may be lost or wrongly refused."""

import contextlib
import fcntl
import os
import re
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from milterspam.milter.client import Client, Message
from milterspam.model.file import load
from tests.rig import mail
from tests.rig.mail import HAM, SPAM
from tests.rig.mtas import Postfix
from tests.rig.needs import need
from tests.rig.processes import (
    PROGRAM,
    REPO,
    Daemon,
    free_port,
    is_listening,
    run,
    running,
    wait_for,
)


@contextlib.contextmanager
def steady_mail(milter, all_scored=True):
    """Sends ham on three connections for as long as the block runs, then accounts for it all."""
    stop, sent = threading.Event(), []

    def send():
        while not stop.wait(0.02):
            name = os.urandom(8).hex().encode()
            assert postfix.send(b"X-Name: %b\n%b" % (name, HAM))[0] == 250
            sent.append(name)

    with Postfix(f"{{ {milter}, default_action=accept }}") as postfix, ThreadPoolExecutor() as pool:
        senders = [pool.submit(send) for _ in range(3)]
        try:
            wait_for(lambda: len(sent) > 5)
            yield
            count = len(sent)
            wait_for(lambda: len(sent) > count + 5)
        finally:
            stop.set()
            for sender in senders:
                sender.result()
        stored = [path.read_bytes() for path in postfix.delivered(len(sent))]
        assert sorted(re.search(rb"X-Name: (\w+)", raw)[1] for raw in stored) == sorted(sent)
        assert not all_scored or all(re.search(rb"Status: No.*model=\w+\n", raw) for raw in stored)
        assert postfix.send(SPAM)[0] == 550


@pytest.fixture
def daemon(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine, reject_score=5) as daemon:
        yield daemon


@pytest.fixture
def busy(tmp_path, model):
    with Daemon(tmp_path, model=model, reject_score=5) as daemon, steady_mail(daemon.spec):
        yield daemon


def training(model, features=500):
    return [
        "train",
        *mail.BUNDLED,
        "--ham-budget",
        "1",
        "--features",
        str(features),
        "--model",
        model,
    ]


def test_a_worker_is_killed(daemon):
    with steady_mail(daemon.spec, all_scored=False):
        os.kill(daemon.workers()[0], signal.SIGKILL)
        wait_for(lambda: "starting another" in daemon.log() and is_listening(daemon.address.port))


def test_a_daemon_behind_haproxy_is_killed(tmp_path, model):
    need("haproxy")
    one, two = (Daemon(tmp_path, model=model, reject_score=5) for _ in range(2))
    port, config = free_port(), (REPO / "etc/haproxy.cfg").read_text()
    for old, new in (8894, port), (8895, one.address.port), (8896, two.address.port):
        config = config.replace(f":{old}", f":{new}")
    (tmp_path / "haproxy.cfg").write_text(config)
    command, log = ["haproxy", "-db", "-f", tmp_path / "haproxy.cfg"], tmp_path / "haproxy.log"
    with (
        one,
        two,
        log.open("w") as errors,
        running(command, lambda: is_listening(port), stderr=errors),
        steady_mail(f"inet:127.0.0.1:{port}", all_scored=False),
    ):
        wait_for(lambda: "verdict=" in one.log() and "verdict=" in two.log())
        assert "closing a connection" not in one.log()
        one.kill()
        wait_for(lambda: "daemons/one is DOWN" in log.read_text())
        assert "two is DOWN" not in log.read_text()


def test_models_change(daemon, model):
    with steady_mail(daemon.spec):
        for features in 500, 600:
            run(*training(model, features))
            wait_for(lambda features=features: daemon.report()["model"]["features"] == features)


def test_the_trainer_is_killed_at_each_change_that_it_makes(busy, model):
    need("strace")
    for call in "flock", "fchmod", "write", "fsync", "rename":
        for nth in 1, 2:
            injection = f"inject=/^{call}:signal=KILL:when={nth}"
            tracer = ["strace", "-o", "/dev/null", "-e", f"trace=/^{call}", "-e", injection]
            subprocess.run([*tracer, *PROGRAM, *training(model, 500 + nth)], capture_output=True)
            assert load(str(model)).provenance.spam == 90
    run(*training(model, 700))
    run("rollback", "--model", model)
    assert not list(model.parent.glob(".*.draft"))


def test_the_disk_is_full(tmp_path, shared_model):
    disk = tmp_path / "disk"
    disk.mkdir()
    size = shared_model.stat().st_size * 3 // 2
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "none", disk], check=True)
    try:
        model = disk / "model"
        model.write_bytes(shared_model.read_bytes())
        with Daemon(tmp_path, model=model, reject_score=5) as daemon, steady_mail(daemon.spec):
            assert "No space left" in run(*training(model, 3000), expect=1).stderr
        assert model.read_bytes() == shared_model.read_bytes()
        assert set(os.listdir(disk)) <= {"model", "model.lock", "model.trainings", "model.history"}
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_truncated_model_and_a_newer_one(daemon, model):
    good = model.read_bytes()
    with steady_mail(daemon.spec):
        for data, news in (good[:999], "damaged"), (good[:17] + b"\x63" + good[18:], "newer"):
            model.write_bytes(data)
            wait_for(lambda news=news: news in daemon.log())


def test_two_trainers_at_once(busy, model):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda size: run(*training(model, size), expect=None), (500, 600)))
    assert all(not done.returncode or "another training" in done.stderr for done in runs)
    assert len(load(str(model)).keys) in (500, 600)
    with open(f"{model}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another training" in run(*training(model), expect=1).stderr


def test_swapped_folders_and_an_unmounted_store(busy, model, tmp_path):
    before = model.read_bytes()
    swapped = "--ham", mail.BUNDLED[1], "--spam", mail.BUNDLED[3]
    assert "swapped" in run("train", *swapped, "--model", model, expect=1).stderr
    busy.configure(mailboxes=[f"{tmp_path}/unmounted/*"])
    assert "mounted" in run("train", "--config", busy.config, expect=1).stderr
    assert model.read_bytes() == before


def test_clients_stall_and_hang_up_in_mid_packet(daemon):
    with steady_mail(daemon.spec), contextlib.ExitStack() as stalled:
        for number in range(20):
            client = socket.create_connection(("127.0.0.1", daemon.address.port))
            client.sendall(b"\0\0\0\x0dO\0\0\0\x06"[: number // 2])
            stalled.enter_context(client) if number % 2 else client.close()
        assert daemon.offer(SPAM).refusal
        time.sleep(0.3)


def test_500_connections_at_once(daemon):
    with steady_mail(daemon.spec), contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Client(daemon.address)) for _ in range(500)]
        assert all(client.offer(Message.parse(SPAM), "", ["a@b"]).refusal for client in clients)
