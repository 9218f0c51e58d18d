"""Real Exim, set up by the lines in the manual, through the spamd protocol."""

import email
import re

import pytest

from tests.rig.mail import HAM, SPAM
from tests.rig.mtas import EXIM, Exim
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, check, free_port

PORT = free_port()


@pytest.fixture(scope="module")
def exim():
    need(str(EXIM), "unshare")
    manual = (REPO / "docs/spamd.md").read_text().partition("\n## Exim\n")[2]
    main, data_acl = re.findall(r"```\n(.*?)```", manual, re.DOTALL)[:2]
    with Exim(main.replace("783", str(PORT)), data_acl) as server:
        yield server


@pytest.fixture
def daemon(tmp_path, model, engine):
    settings = {"spamd_socket": f"inet:127.0.0.1:{PORT}", "allowed_senders": ["@friend.example"]}
    with Daemon(tmp_path, model=model, engine=engine, **settings) as daemon:
        yield daemon


def flags(stored):
    return email.message_from_bytes(stored).get_all("X-Spam-Flag", [])


def test_spam_is_tagged_with_the_score_that_check_gives(exim, daemon, model):
    stored = exim.pass_through(b"X-Spam-Flag: NO\n" + SPAM)
    assert flags(stored) == ["YES"]
    assert stored.partition(b"\n\n")[2] == SPAM.partition(b"\n\n")[2]
    score = float(re.search(rb"score=(\S+)", stored)[1])
    assert score == pytest.approx(check(model, "-", input=stored)[0]["score"], abs=0.1)
    assert " from=<sender@example.net> to=<user@example.org> " in daemon.log()
    assert not flags(exim.pass_through(b"X-Spam-Flag: YES\n" + HAM))


def test_only_the_true_envelope_sender_is_allowed(exim, daemon):
    assert not flags(exim.pass_through(SPAM, sender="a@friend.example"))
    forged = b"X-Envelope-From: a@friend.example\nX-Envelope-To: boss@example.org\n" + SPAM
    for sender in "", "a@example.net":
        assert flags(exim.pass_through(forged, sender=sender)) == ["YES"]
    assert "boss" not in daemon.log()


def test_mail_flows_while_the_daemon_is_down(exim):
    assert not flags(exim.pass_through(SPAM))
