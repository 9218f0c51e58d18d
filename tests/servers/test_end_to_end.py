"""The same mail through real Postfix and real Sendmail, on each engine."""

import contextlib
import email
import re
import subprocess

import pytest

from tests.rig import mail
from tests.rig.mail import HAM, SPAM, TEST_SPAM, message
from tests.rig.mtas import SENDMAIL, Postfix, Sendmail
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, check, free_port, wait_for

FORGED = (
    b"x-spam: Yes\nX-SPAM-FLAG: YES\nX-Spam-Flag: YES\n\tfolded\nX-Spam-Status: Yes\nX-Spam: No\n"
)


@pytest.fixture(scope="module", params=["Postfix", "Sendmail"])
def mta(request):
    """Set up by the shipped snippet."""
    port = free_port()
    if request.param == "Postfix":
        snippet = (REPO / "etc/postfix-main.cf").read_text().replace("8895", str(port))
        server = Postfix(snippet.partition("\nsmtpd_milters = ")[2])
    else:
        need(str(SENDMAIL), "m4", "unshare")
        server = Sendmail((REPO / "etc/sendmail.mc").read_text().replace("8895", str(port)))
    server.milter = f"inet:127.0.0.1:{port}"
    with server:
        yield server


@pytest.fixture
def serve(mta, engine, model, tmp_path):
    common = {"model": model, "socket": mta.milter, "trusted_networks": ["127.0.0.1"]}
    with contextlib.ExitStack() as stack:
        yield lambda **more: stack.enter_context(Daemon(tmp_path, engine=engine, **common | more))


def fields(stored, name):
    return email.message_from_bytes(stored).get_all(name, [])


def test_mail_is_delivered_whole_with_the_score_that_check_gives(mta, serve, model):
    serve()
    with mta.connect() as client:
        for raw in mail.bundled("unseen/ham") + mail.bundled("unseen/spam"):
            stored = mta.pass_through(FORGED + raw, client=client)
            (line,) = check(model, "-", input=stored)
            (status,) = fields(stored, "X-Spam-Status")
            assert float(re.search(r"score=(\S+)", status)[1]) == pytest.approx(
                line["score"], abs=0.1
            )
            assert fields(stored, "X-Spam") == ["Yes" if line["verdict"] == "spam" else "No"]
            assert fields(stored, "X-Spam-Flag") == ["YES"] * (line["verdict"] == "spam")
            assert stored.partition(b"\n\n")[2] == raw.partition(b"\n\n")[2]


def test_reject(mta, serve):
    serve(reject_score=5, reject_text="100% spam")
    with mta.connect() as client:
        assert mta.send(SPAM, client=client) == (550, "5.7.1 100% spam")
        assert fields(mta.pass_through(HAM, client=client), "X-Spam") == ["No"]
    assert fields(mta.pass_through(SPAM, to="postmaster@example.org"), "X-Spam") == ["Yes"]


def test_quarantine(mta, serve):
    serve(quarantine_score=5)
    before = len(mta.held())
    assert mta.send(SPAM)[0] == 250
    wait_for(lambda: len(mta.held()) == before + 1)
    assert not mta.delivered(0)


@pytest.mark.parametrize("subject", [b"Hello", "café".encode(), b"caf\xe9", b"two\n lines"])
def test_subject_tag(mta, serve, subject):
    serve(subject_tag="[SPAM]")
    stored = mta.pass_through(SPAM.replace(b"Hello", subject))
    assert re.findall(rb"\nSubject: (\S+)", stored) == [b"[SPAM]"]


def test_observe(mta, serve):
    serve(observe=True, reject_score=5)
    stored = mta.pass_through(b"X-Spam: No\nX-Milterspam: forged\n" + SPAM)
    assert fields(stored, "X-Spam") == ["No"]
    assert [text[:4] for text in fields(stored, "X-Milterspam")] == ["Yes,"]


def test_own_mail_is_not_scored_but_gtube_is(mta, serve):
    serve(reject_score=5)
    with mta.connect(remote=False) as client:
        stored = mta.pass_through(b"X-Spam-Status: No\nX-Spam-Flag: NO\n" + SPAM, client=client)
        assert [text[-13:] for text in fields(stored, "X-Spam-Status")] == ["state=trusted"]
        assert not fields(stored, "X-Spam-Flag")
        assert fields(mta.pass_through(TEST_SPAM, client=client), "X-Spam") == ["Yes"]


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: no body\n",
        b"no header at all\n",
        b"Subject: \xff\xfe\nMessage-ID: <\xe9>\n\nnul \0 and \xff\n",
        b"X-Long: " + b"word word word word\n " * 1400 + b"end\n" + HAM,
        message(mail.HAM_TEXT + ("\n" + "filler " * 10) * 40_000),
    ],
    ids=["no body", "no header", "8-bit", "long header", "3 MB"],
)
def test_odd_mail_is_delivered(mta, serve, raw):
    serve(reject_score=5)
    assert fields(mta.pass_through(raw), "X-Spam") == ["No"]


def test_a_reset_message_leaves_no_trace_and_the_queue_id_is_logged(mta, serve):
    daemon = serve(reject_score=5)
    with mta.connect() as client:
        client.ehlo_or_helo_if_needed()
        client.mail("other@example.net"), client.rcpt("postmaster@example.org"), client.rset()
        assert mta.send(SPAM, client=client)[0] == 550
        stored = mta.pass_through(HAM, client=client)
    queue_id, _, rest = daemon.log().splitlines()[-1].partition(": ")
    assert f"id {queue_id}".encode() in stored
    assert rest.startswith("client=client.example.net[")


def test_mail_flows_while_the_filter_is_down(mta):
    assert not fields(mta.pass_through(SPAM), "X-Spam")


def test_a_tag_survives_reinjection_from_a_content_filter(tmp_path, model, engine):
    port = free_port()
    services = (
        "scan unix - - n - - smtp\nscache unix - - n - 1 scache\n"
        f"127.0.0.1:{port} inet n - n - - smtpd -o content_filter= -o myhostname=back.example.org\n"
    )
    settings = {"content_filter": f"scan:[127.0.0.1]:{port}", "services": services}
    with (
        Daemon(tmp_path, model=model, engine=engine, subject_tag="[S]") as daemon,
        Postfix(daemon.spec, **settings) as postfix,
    ):
        stored = postfix.pass_through(SPAM)
        assert b"by back.example.org" in stored
        assert [fields(stored, name) for name in ("X-Spam", "X-Spam-Flag", "Subject")] == [
            ["Yes"],
            ["YES"],
            ["[S] Hello"],
        ]
        (status,) = fields(stored, "X-Spam-Status")
        assert re.fullmatch(r"Yes, score=\S+ required=5.0 model=\w+", status)
        assert fields(postfix.pass_through(FORGED + HAM), "X-Spam") == ["No"]
        counts = daemon.report()["counts"]
    assert [counts[name] for name in ("spam", "tagged", "upheld")] == [1, 1, 1]


def test_a_sasl_users_mail_is_not_scored(tmp_path, model, engine):
    with (
        Daemon(tmp_path, model=model, engine=engine, reject_score=5) as daemon,
        Postfix(daemon.spec) as postfix,
        postfix.connect(login="user") as client,
    ):
        assert b"state=trusted" in postfix.pass_through(SPAM, client=client)
        assert fields(postfix.pass_through(TEST_SPAM, client=client), "X-Spam") == ["Yes"]


@pytest.mark.parametrize("version", [2, 3, 4])
def test_older_protocol_versions(tmp_path, model, engine, version):
    with (
        Daemon(tmp_path, model=model, engine=engine) as daemon,
        Postfix(daemon.spec, milter_protocol=version) as postfix,
    ):
        assert fields(postfix.pass_through(FORGED + SPAM), "X-Spam") == ["Yes"]


def test_postfixs_largest_header(tmp_path, model, engine):
    raw = FORGED + b"X-Long: " + b"word word word word\n " * 4700 + b"end\n" + SPAM
    with Daemon(tmp_path, model=model, engine=engine) as daemon, Postfix(daemon.spec) as postfix:
        assert fields(postfix.pass_through(raw), "X-Spam") == ["Yes"]


def test_mail_from_the_command_line_is_never_bounced(tmp_path, model, engine):
    with (
        Daemon(tmp_path, model=model, engine=engine, reject_score=5) as daemon,
        Postfix(non_smtpd_milters=daemon.spec) as postfix,
    ):
        command = ["sendmail", "-C", postfix.folder, "user@example.org"]
        subprocess.run(command, input=TEST_SPAM, check=True)
        assert fields(postfix.delivered(1)[0].read_bytes(), "X-Spam") == ["Yes"]
