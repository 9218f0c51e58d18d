"""The daemon's manners, through its socket."""

import contextlib
import grp
import os
import pty
import re
import shutil
import signal
import socket
import stat
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from milterspam.daemon.service import TEST_QUEUE_ID
from milterspam.milter import codec
from milterspam.milter.client import Client, Message
from tests.rig import mail
from tests.rig.mail import HAM, SPAM
from tests.rig.processes import Daemon, free_port, is_listening, megabytes, run, wait_for

OFFER = codec.packet(codec.NEGOTIATE, codec.OPTIONS.pack(6, 0x1FF, 0x1FFFFF))
ENVELOPE = (
    codec.packet(codec.CONNECT, b"a\x004\x10\x10192.0.2.1\0")
    + codec.packet(codec.MAIL, b"<>\0")
    + codec.packet(codec.RCPT, b"<a@example.org>\0")
)


def negotiated(daemon):
    connection = socket.create_connection(("127.0.0.1", daemon.address.port), 20)
    connection.sendall(OFFER)
    assert connection.recv(1000)[4:5] == b"O"
    return connection


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return connection.recv(1000) == b""
    return True


def model_ids(daemon):
    with ThreadPoolExecutor(8) as threads:
        statuses = threads.map(lambda _: daemon.status_of(HAM), range(40))
    return {status.partition("model=")[2] for status in statuses}


def test_with_no_model_mail_passes_until_one_appears(tmp_path, shared_model, engine):
    with Daemon(tmp_path, model=tmp_path / "model", engine=engine, reject_score=5) as daemon:
        assert "no model" in daemon.log()
        assert daemon.status_of(SPAM) == "No, score=0.0 required=5.0 state=untrained"
        shutil.copy(shared_model, tmp_path / "model")
        assert wait_for(lambda: daemon.offer(SPAM).refusal).startswith("550 5.7.1")


def test_every_worker_follows_training_and_rollback(tmp_path, model, engine):
    workers = 3 if engine == "builtin" else 1
    with Daemon(tmp_path, model=model, engine=engine, workers=workers) as daemon:
        (first,) = model_ids(daemon)
        run("train", *mail.BUNDLED, "--features", 500, "--model", model)
        wait_for(lambda: first not in model_ids(daemon))
        run("rollback", "--model", model)
        wait_for(lambda: model_ids(daemon) == {first})


def test_the_log_has_one_line_a_message(tmp_path, model, engine):
    raw = b"Message-ID: <a\n verdict=ham\x1b[2J@b>\n" + SPAM
    with Daemon(tmp_path, model=model, engine=engine) as daemon:
        daemon.offer(raw, to=["one@example.org", "two@example.org"])
        line = daemon.log().splitlines()[-1]
    assert re.fullmatch(
        r"QUEUE1: client=client\.example\[192\.0\.2\.1\] from=<a@example\.net> "
        r"to=<one@example\.org>,<two@example\.org> message-id=<a\\n\\x20verdict=ham\\x1b\[2J@b> "
        r"verdict=spam score=[\d.]+ action=tagged time=[\d.]+ms",
        line,
    )


def test_a_broken_packet_closes_that_connection_only(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine) as daemon, Client(daemon.address) as other:
        with negotiated(daemon) as broken:
            broken.sendall(b"\x7f\xff\xff\xffB")
            assert is_closed(broken)
        assert other.offer(Message.parse(SPAM), "", ["a"]).added("X-Spam") == "Yes"


def test_a_stop_finishes_the_message_in_flight(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine) as daemon, negotiated(daemon) as mta:
        mta.sendall(ENVELOPE + codec.packet(codec.BODY, SPAM))
        daemon.report()
        daemon.process.terminate()
        with pytest.raises(Exception, match="timed out"):
            daemon.process.wait(1.5)
        mta.sendall(codec.packet(codec.END))
        with mta.makefile("rb") as answers:
            assert b"X-Spam\0Yes" in answers.read()
        assert daemon.process.wait(20) == 0


def test_a_dead_worker_is_replaced(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine) as daemon:
        os.kill(daemon.workers()[0], signal.SIGKILL)
        wait_for(lambda: "starting another" in daemon.log() and is_listening(daemon.address.port))
        assert daemon.status_of(SPAM).startswith("Yes")
        assert daemon.report()["counts"]["worker_died"] == 1


def test_workers_end_with_a_killed_supervisor(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine) as daemon:
        daemon.process.kill()
        wait_for(lambda: not is_listening(daemon.address.port))


def test_sighup_takes_a_good_config_and_not_a_bad_one(tmp_path, model):
    with Daemon(tmp_path, model=model) as daemon:
        daemon.configure(reject_score=5, workers=2)
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(daemon.workers()) == 2 and daemon.offer(SPAM).refusal)
        daemon.configure(reject_score="never")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "keeping the old configuration" in daemon.log())
        assert daemon.offer(SPAM).refusal


@pytest.mark.parametrize("umask", [0, 0o077])
def test_a_unix_socket_replaces_a_stale_one_and_gets_its_mode(public, model, engine, umask):
    path = public / "milter"
    socket.create_server(str(path), family=socket.AF_UNIX).close()
    group = grp.getgrnam("mail") if not os.geteuid() else grp.getgrgid(os.getgid())
    settings = {"socket": f"unix:{path}", "socket_group": group.gr_name, "engine": engine}
    with Daemon(public, {"umask": umask}, model=model, **settings) as daemon:
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_gid) == (0o660, group.gr_gid)
        assert "already in use" in run("serve", "--config", daemon.config, expect=1).stderr
        assert daemon.status_of(SPAM).startswith("Yes")
    assert not path.exists()


def test_systemd_hears_of_readiness_life_and_stop(public, model, engine):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(public / "notify"))
        systemd.settimeout(20)
        environment = {"env": os.environ | {"NOTIFY_SOCKET": str(public / "notify")}}
        with Daemon(public, environment, model=model, engine=engine):
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        assert b"STOPPING=1" in iter(lambda: systemd.recv(99), b"")


def test_the_bound_on_connections(tmp_path, model):
    with Daemon(tmp_path, model=model, max_connections=2) as daemon:
        with negotiated(daemon), negotiated(daemon), pytest.raises((AssertionError, OSError)):
            negotiated(daemon)
        assert "max_connections" in daemon.log()


def test_the_bound_on_silence(tmp_path, model, engine):
    with Daemon(tmp_path, model=model, engine=engine, idle_seconds=1) as daemon:
        with negotiated(daemon) as stalled:
            stalled.sendall(b"\0\0\0\x09B")
            assert is_closed(stalled)
        assert daemon.status_of(SPAM).startswith("Yes")


def large(size):
    attachment = b"Content-Type: application/pdf\n\n" + (b"x" * 75 + b"\n") * (size // 76)
    return mail.multipart(attachment, mail.part(mail.SPAM_TEXT))


def unfinished(daemon, raw):
    """A connection on which all of a message has been sent, but not its end."""
    connection, (fields, body) = negotiated(daemon), Message.parse(raw)
    connection.sendall(
        ENVELOPE + b"".join(codec.packet(codec.HEADER, codec.strings(*f)) for f in fields)
    )
    for start in range(0, len(body), codec.BODY_CHUNK):
        connection.sendall(codec.packet(codec.BODY, body[start : start + codec.BODY_CHUNK]))
    return connection


@pytest.mark.parametrize("count", [10, 40])
def test_large_messages_that_end_together_are_all_judged_in_bounded_memory(
    tmp_path, model, engine, count
):
    raw = large(9_000_000)
    with Daemon(tmp_path, model=model, engine=engine) as daemon, contextlib.ExitStack() as stack:
        status, (worker,) = daemon.status_of(raw), daemon.workers()
        before = megabytes(worker, "VmHWM")
        mtas = [stack.enter_context(unfinished(daemon, raw)) for _ in range(count)]
        # While they dawdle, other mail is judged, large or small.
        assert daemon.status_of(raw) == status and daemon.status_of(SPAM).startswith("Yes")
        for mta in mtas:
            mta.sendall(codec.packet(codec.END))
        wait_for(lambda: daemon.log().count("verdict=") == count + 3, 120)
        assert daemon.log().count("verdict=spam") == count + 3
        assert megabytes(worker, "VmHWM") - before < 64 + 50


def test_with_no_room_in_memory_or_on_disk_large_mail_passes(tmp_path, model, engine):
    raw, options = b"X-Spam: Yes\n" + large(400_000), {"env": os.environ | {"TMPDIR": "/absent"}}
    with Daemon(tmp_path, options, model=model, engine=engine, max_buffered_bytes=2**19) as daemon:
        with unfinished(daemon, raw):
            wait_for(lambda: daemon.status_of(raw).endswith("state=error"))
            assert ("X-Spam", 1, b"") in daemon.offer(raw).edits
            assert daemon.status_of(SPAM).startswith("Yes")
        wait_for(lambda: daemon.status_of(raw).startswith("Yes"))
        assert "/absent failed" in daemon.log()


@pytest.mark.parametrize(
    "channel",
    [os.pipe, lambda: [end.detach() for end in socket.socketpair()], pty.openpty],
    ids=["pipe", "socket", "terminal"],
)
def test_mail_flows_while_nobody_reads_the_log(tmp_path, model, engine, channel):
    reader, writer = channel()
    crowd = [f"{'x' * 300}@example.org"] * 10
    with Daemon(tmp_path, {"stderr": writer}, model=model, engine=engine) as daemon:
        for _ in range(150):
            assert daemon.status_of(SPAM, to=crowd).startswith("Yes")
        dropped = daemon.report()["counts"]["log_dropped"]
        os.set_blocking(reader, False)
        heard = bytearray()

        def hears_the_next_line():
            with contextlib.suppress(BlockingIOError):
                while True:
                    heard.extend(os.read(reader, 2**16))
            daemon.offer(HAM)
            return re.search(rb"\nQUEUE1: [^\n]* verdict=ham", heard)

        wait_for(hears_the_next_line)
        assert 0 < dropped == 150 - len(re.findall(rb"action=tagged time=\S+ms\r?\n", heard))
    os.close(reader), os.close(writer)


IMPATIENT = """
import time
from milterspam import cli, filter
from milterspam.daemon import supervisor
supervisor._HUNG_SECONDS, read = 3, filter.Filter._read
filter.Filter._read = lambda *given: time.sleep(999) if b"Hang: " in given[1] else read(*given)
cli.run()
"""


@pytest.mark.parametrize("raw", [SPAM, large(400_000)], ids=["small", "large"])
def test_a_hung_worker_is_killed_and_replaced(tmp_path, model, engine, raw):
    program = [sys.executable, "-c", IMPATIENT]
    with Daemon(tmp_path, program=program, model=model, engine=engine) as daemon:
        with unfinished(daemon, b"Hang: yes\n" + raw) as mta:
            mta.sendall(codec.packet(codec.END))
            wait_for(lambda: is_closed(mta))
        wait_for(lambda: "starting another" in daemon.log() and is_listening(daemon.address.port))
        assert "is hung" in daemon.log()
        assert daemon.status_of(SPAM).startswith("Yes")


def test_metrics_are_summed_over_workers(tmp_path, model):
    port = free_port()
    with Daemon(tmp_path, model=model, workers=2, metrics=f"inet:{port}") as daemon:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(daemon.offer, [SPAM] * 30 + [HAM] * 20))
        scores = sum(map(float, re.findall(r"score=(\S+)", daemon.log())))
        with Client(daemon.address) as doctor:
            doctor.offer(Message.parse(mail.TEST_SPAM), "", ["postmaster"], i=TEST_QUEUE_ID)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page = opener.open(f"http://127.0.0.1:{port}/metrics").read().decode()
    for line in (
        'milterspam_messages_total{verdict="spam"} 30.0',
        'milterspam_score_bucket{le="5.0"} 20.0',
        "milterspam_score_count 50.0",
        "milterspam_login_score_count 0.0",
        'milterspam_by_sender_total{state="blocked"} 0.0',
        "milterspam_latency_seconds_count 50.0",
        'milterspam_errors_total{kind="protocol"} 0.0',
        "milterspam_model_age_seconds ",
    ):
        assert f"\n{line}" in page
    assert float(re.search(r"score_sum (.*)", page)[1]) == pytest.approx(scores, abs=5)


def test_without_pymilter_the_error_says_how_to_get_it(tmp_path):
    (tmp_path / "Milter.py").write_text("raise ImportError")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run("serve", "--engine", "pymilter", expect=1, env=environment)
    assert "milterspam[pymilter]" in done.stderr
