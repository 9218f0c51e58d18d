"""The spamd protocol, through real spamc and through its socket."""

import contextlib
import os
import re
import socket
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from milterspam.mailboxes.corrections import pending
from tests.rig import mail
from tests.rig.mail import HAM, SPAM, TEST_SPAM
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, check, free_port, megabytes

FORGED = b"x-spam: No\nX-SPAM-FLAG : NO\n\tfolded\nX-Spam-Status: No\nX-Spam: No\n"
FRIEND = b"From a@friend.example Mon Jan  4 10:00:00 2027\nX-Envelope-From: a@friend.example\n"


@contextlib.contextmanager
def serving(folder, **settings):
    port = free_port()
    with Daemon(folder, spamd_socket=f"inet:127.0.0.1:{port}", **settings) as daemon:
        daemon.spamd_port = port
        yield daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, shared_model, engine):
    settings = {"allowed_senders": ["@friend.example"], "reject_score": 5, "engine": engine}
    with serving(tmp_path_factory.mktemp("spamd"), model=shared_model, **settings) as daemon:
        yield daemon


def spamc(daemon, raw, *flags):
    need("spamc")
    command = ["spamc", "-x", "-s", "99000000", "-d", "127.0.0.1", "-p", str(daemon.spamd_port)]
    done = subprocess.run([*command, *flags], input=raw, capture_output=True)
    return done.returncode, done.stdout


def request(raw, line=b"CHECK SPAMC/1.5", headers=b""):
    return b"%b\r\n%bContent-length: %d\r\n\r\n%b" % (line, headers, len(raw), raw)


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.spamd_port), 60)


def ask(daemon, *pieces):
    with connect(daemon) as client, client.makefile("rb") as answer:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            client.sendall(piece)
        client.shutdown(socket.SHUT_WR)
        return answer.read()


def without_ours(raw):
    return re.sub(rb"(?m)(^X-Spam(-\w+)?: .*\n)+", b"", raw, count=1)


def test_the_score_is_the_one_that_check_gives(daemon, shared_model):
    for raw, code in (SPAM, 1), (HAM, 0):
        score = pytest.approx(check(shared_model, "-", input=raw)[0]["score"], abs=0.1)
        status, printed = spamc(daemon, raw, "-c", "-u", "b@example.org")
        assert (status, float(printed.removesuffix(b"/5.0\n"))) == (code, score)
    assert " to=<b@example.org> " in daemon.log().splitlines()[-1]


@pytest.mark.parametrize("flags", [(), ("--headers",)])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("mbox_line", [b"", b"From a@example.net Mon Jan  4 10:00:00 2027\n"])
def test_forged_fields_go_and_nothing_else_changes(daemon, flags, line_end, mbox_line):
    raw = (SPAM + b"X-Spam: quoted\n\xff \r no line end").replace(b"\n", line_end)
    raw += b"" if flags else b"\0 and more"  # with --headers, spamc itself loses what follows a NUL
    status, edited = spamc(daemon, mbox_line + FORGED.replace(b"\n", line_end) + raw, *flags)
    assert status == 0 and edited.startswith(mbox_line + b"X-Spam: Yes" + line_end)
    assert without_ours(edited) == mbox_line + raw


@pytest.mark.parametrize("raw", [b"Subject: no body", b"no header\n", b"\nX-Spam: body\n\nmore\n"])
def test_odd_mail_comes_back_whole(daemon, raw):
    assert without_ours(spamc(daemon, raw)[1]) == raw


@pytest.mark.parametrize("line", [b"not a field\n", b"\r\n"])
def test_a_malformed_line_shelters_no_forged_field(daemon, line):
    assert b"X-Spam: No" not in spamc(daemon, b"To: a@b\n" + line + b"X-Spam: No\n" + TEST_SPAM)[1]


def test_reports_symbols_and_ping(daemon):
    assert re.fullmatch(rb"\S+/5.0\nmilterspam: Yes, score=.*\n", spamc(daemon, SPAM, "-r")[1])
    assert b"milterspam: No" in spamc(daemon, HAM, "-R")[1]
    assert spamc(daemon, HAM, "-r") == (0, b"")
    symbols = [spamc(daemon, raw, "-y")[1] for raw in (SPAM, HAM, TEST_SPAM)]
    assert symbols == [b"MILTERSPAM_SPAM", b"MILTERSPAM_HAM", b"GTUBE"]
    assert spamc(daemon, b"", "-K") == (0, b"SPAMD/1.5 0\n")
    assert ask(daemon, b"SKIP SPAMC/1.5\r\n\r\n") == ask(daemon) == b""


def test_every_way_of_sending_gives_one_answer(daemon):
    whole = request(SPAM, line := b"PROCESS SPAMC/1.5")
    answer = ask(daemon, whole)
    assert answer.startswith(b"SPAMD/1.1 0 EX_OK\r\nContent-length: ")
    assert ask(daemon, *(bytes([byte]) for byte in whole)) == answer
    assert ask(daemon, request(zlib.compress(SPAM), line, b"Compress: zlib\r\n")) == answer
    assert ask(daemon, line + b"\nUnknown: x\n\n" + SPAM) == answer


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"GET / HTTP/1.0\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nUser: a", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: 999999999999\r\n\r\n", 65),
        (b"x" * 2**13, 76),
        (request(SPAM)[:-1], 76),
        (request(SPAM) + b"more", 76),
        (request(SPAM, headers=b"Compress: zlib\r\n"), 65),
        (request(zlib.compress(bytes(2**24 + 1)), headers=b"Compress: zlib\r\n"), 65),
    ],
    ids=range(10),
)
def test_a_broken_request_closes_only_its_own_connection(daemon, data, code):
    with connect(daemon) as other:
        other.sendall(request(SPAM)[:50])
        assert re.fullmatch(rb"SPAMD/1.0 %d [ -~]+\r\n" % code, ask(daemon, data))
        other.sendall(request(SPAM)[50:])
        assert b"Spam: True" in other.recv(999)


def test_nothing_in_a_message_makes_it_allowed_or_trusted(daemon):
    claims = b"Return-Path: <a@friend.example>\nReceived: from x (localhost [127.0.0.1]) by y\n"
    raw = FRIEND + b"X-Envelope-To: boss@example.org\n" + claims + SPAM
    assert b"milterspam: Yes" in spamc(daemon, raw, "-R", "-u", "user")[1]
    assert " from=<> to=<user> " in daemon.log().splitlines()[-1]


def test_a_quoted_recipient_of_exims_is_one_address(daemon):
    raw = FRIEND + b'X-Envelope-To: "x,boss@example.org,"@example.org, b@example.org\n' + TEST_SPAM
    answer = ask(daemon, request(raw, b"REPORT SPAMC/1.2"))
    assert answer.startswith(b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; 5.0 / 5.0\r\n\r\n")
    assert ' to=<"x,boss@example.org,"@example.org>,<b@example.org> ' in daemon.log()


def test_large_mail_comes_back_whole_in_bounded_memory(tmp_path, model):
    filler = b"Content-Type: application/pdf\n\n" + b"".join(b"%75d\n" % n for n in range(80_000))
    raw = mail.multipart(mail.part(mail.SPAM_TEXT), filler)
    bounds = {"max_buffered_bytes": 2**22, "max_message_bytes": 2**22}
    with serving(tmp_path, model=model, **bounds) as daemon, contextlib.ExitStack() as stack:
        edited = spamc(daemon, raw)[1]
        assert edited.startswith(b"X-Spam: Yes") and edited.endswith(raw)
        before = megabytes(worker := daemon.workers()[0], "VmHWM")
        for _ in range(20):  # clients that never read their answers
            stack.enter_context(connect(daemon)).sendall(request(raw, b"PROCESS SPAMC/1.5"))
        with ThreadPoolExecutor(4) as threads:
            assert all(threads.map(lambda _: spamc(daemon, raw)[1] == edited, range(4)))
        assert megabytes(worker, "VmHWM") - before < 40


def test_with_no_room_for_a_message_exim_is_told_that_it_is_not_spam(tmp_path, model):
    options, raw = {"env": os.environ | {"TMPDIR": "/absent"}}, SPAM + b"filler\n" * 40_000
    with serving(tmp_path, popen=options, model=model, max_buffered_bytes=2**17) as daemon:
        assert b"Spam: False ; 0.0" in ask(daemon, request(raw, b"REPORT SPAMC/1.2"))
        assert ask(daemon, request(raw, b"PROCESS SPAMC/1.5")).startswith(b"SPAMD/1.0 74 ")


def test_the_subject_tag_and_observing(tmp_path, model):
    raw = SPAM.replace(b"Hello", b"two\n lines").replace(b"\n", b"\r\n")
    with serving(tmp_path, model=model, subject_tag="[S]") as daemon:
        assert without_ours(spamc(daemon, raw)[1]) == raw.replace(b"two", b"[S] two")
    with serving(tmp_path, model=model, observe=True) as daemon:
        status, edited = spamc(daemon, FORGED + SPAM, "-E")
    assert (
        status == 0 and edited.startswith(b"X-Milterspam: Yes") and edited.endswith(FORGED + SPAM)
    )


def test_tell_is_off_by_default(daemon, shared_model):
    assert spamc(daemon, SPAM, "-L", "spam")[0] != 0
    assert "spamd_tell" in daemon.log() and not pending(str(shared_model))


def test_tell_files_and_withdraws_corrections(tmp_path, model, engine):
    with serving(tmp_path, model=model, engine=engine, spamd_tell=True) as daemon:
        for raw, kind, user in (SPAM, "spam", "a"), (HAM, "ham", "a"), (SPAM, "spam", "b"):
            assert b"successfully" in spamc(daemon, raw, "-L", kind, "-u", user)[1]
        assert b"successfully" in spamc(daemon, SPAM, "-L", "forget", "-u", "a")[1]
        assert spamc(daemon, SPAM, "-L", "forget", "-u", "a")[0] != 0
        assert spamc(daemon, b"not mail at all", "-L", "spam")[0] != 0
    assert [each[1:3] for each in pending(str(model))] == [(False, "a"), (True, "b")]


def test_the_manuals_commands_on_a_unix_socket(public, model):
    need("spamc")
    first, second = re.search(r"```sh\n(.*)\n(.*)\n", (REPO / "docs/spamd.md").read_text()).groups()
    (public / "message.eml").write_bytes(SPAM)

    def shell(line):
        script = f'spamc() {{ command spamc -U {public}/spamd "$@"; }}; {line}'
        return subprocess.run(script, shell=True, cwd=public, capture_output=True)

    with Daemon(public, model=model, spamd_socket=f"unix:{public}/spamd"):
        assert shell(first).returncode == 1
        assert shell(second).stdout.startswith(b"X-Spam: Yes\n")
    assert not (public / "spamd").exists()


def test_the_user_has_their_own_rules_but_no_field_satisfies_an_allow_rule(tmp_path, model):
    rules = {"ann@example.org": {"blocked_senders": "@example.net"}}
    settings = {"allowed_senders": "@example.net", "authserv_id": "mx", "recipients": rules}
    claims = (
        b"Return-Path: <a@example.net>\n"
        b"Authentication-Results: mx; dmarc=pass header.from=example.net\n"
        b"Received: from a (a.example.net [192.0.2.1]) by mx\n"
    )
    with serving(tmp_path, model=model, **settings) as daemon:
        assert spamc(daemon, HAM, "-y", "-u", "ann@example.org")[1] == b"MILTERSPAM_BLOCKED"
        assert spamc(daemon, HAM, "-y", "-u", "bob@example.org")[1] == b"MILTERSPAM_HAM"
        assert spamc(daemon, claims + SPAM, "-y")[1] == b"MILTERSPAM_SPAM"
