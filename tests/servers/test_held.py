"""Mail is held by real Postfix and Sendmail, and released by the commands in the manual."""

import json
import os
import re
import subprocess

import pytest
import yaml

from tests.rig.mail import HAM, SPAM
from tests.rig.manual import blocks
from tests.rig.mtas import SENDMAIL, Postfix, Sendmail
from tests.rig.needs import need
from tests.rig.processes import Daemon, wait_for

LIST, LET_GO, SEND_AGAIN, SENDMAILS_RELEASE, SENDMAILS_UNTAG = blocks(
    "senders.md", "Releasing held mail"
)
SHOWQ = "showq unix n - n - - showq\nflush unix n - n 1000? 0 flush\n"


def obey(commands, postfix, **variables):
    environment = os.environ | {"MAIL_CONFIG": str(postfix.folder), **variables}
    done = subprocess.run(["sh", "-ec", commands], env=environment, capture_output=True)
    assert not done.returncode, done.stderr
    return done.stdout.decode()


def held_id(postfix):
    (path,) = wait_for(postfix.held)
    listed, message = obey(LIST, postfix, ID=path.name).split("\n", 1)
    assert json.loads(listed)["queue_id"] == path.name and "lucky winner" in message
    return path.name


@pytest.mark.parametrize("remote", [True, False], ids=["from outside", "from webmail"])
def test_a_stolen_accounts_mail_is_held_unmarked_and_can_be_let_go(tmp_path, model, engine, remote):
    settings = yaml.safe_load(blocks("senders.md", "A stolen account")[0])
    settings |= {"login_quarantine_score": 5, "reject_score": 5, "engine": engine}
    with (
        Daemon(tmp_path, model=model, **settings) as daemon,
        Postfix(daemon.spec, services=SHOWQ) as postfix,
        postfix.connect(login="ann", **{} if remote else {"address": "127.0.0.1"}) as client,
    ):
        assert b"score=0.0 required=5.0" in postfix.pass_through(HAM, client=client)
        assert postfix.send(b"X-Spam: Yes\n" + SPAM, "postmaster@example.org", client)[0] == 250
        obey(LET_GO, postfix, ID=held_id(postfix))
        stored = postfix.delivered(1)[0].read_bytes()
    assert b"X-Spam: No" in stored and b"state=trusted" in stored and b"Yes" not in stored
    lines = re.findall(r" login=ann .* verdict=(\w+) state=login .* action=(\w+)", daemon.log())
    assert lines == [("ham", "passed"), ("spam", "held")]


def test_postfix_sends_held_spam_to_the_inbox(tmp_path, model):
    raw = SPAM + b".\nX-Spam: Yes, in the body\n"
    with (
        Daemon(tmp_path, model=model, quarantine_score=5) as daemon,
        Postfix(daemon.spec, services=SHOWQ, non_smtpd_milters=daemon.spec) as postfix,
    ):
        postfix.send(raw)
        envelope = {"SENDER": "sender@example.net", "RECIPIENT": "user@example.org"}
        obey(SEND_AGAIN, postfix, ID=held_id(postfix), **envelope)
        head, _, body = postfix.delivered(1)[0].read_bytes().partition(b"\n\n")
        assert not postfix.held()
    assert b"Return-Path: <sender@example.net>" in head and b"X-Spam: No" in head
    assert b"yes" not in head.lower() and body == raw.partition(b"\n\n")[2]


def test_sendmail_sends_held_spam_to_the_inbox(tmp_path, model):
    need(str(SENDMAIL), "m4", "unshare")
    with (
        Daemon(tmp_path, model=model, quarantine_score=5, trusted_networks=[]) as daemon,
        Sendmail(f"INPUT_MAIL_FILTER(`f', `S={daemon.address.for_sendmail()}')") as mta,
    ):
        mta.send(SPAM)
        queue_id = wait_for(mta.held)[0].name[2:]
        assert queue_id in mta.obey("sendmail -bp -qQ")
        untag = SENDMAILS_UNTAG.replace("/var/spool/mqueue", str(mta.home / "queue"))
        mta.obey(f"ID={queue_id}\n{untag}{SENDMAILS_RELEASE}")
        stored = mta.delivered(1)[0].read_bytes()
    assert b"lucky winner" in stored and b"X-Spam" not in stored
