"""Training from a store that Dovecot wrote, and corrections through IMAPSieve."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from milterspam.mailboxes.corrections import pending
from milterspam.model.file import load
from tests.rig.dovecot import MAIL_USER, Dovecot
from tests.rig.mail import HAM, Writer, folders, tagged
from tests.rig.mtas import NOBODY
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, run

USER = "one@example.org"
CRON = {"PATH": "/usr/bin:/bin", "LOGNAME": "mail", "SHELL": "/bin/sh"}


@pytest.fixture(autouse=True)
def dovecot_and_sieve():
    need("dovecot", "sievec")


@pytest.fixture
def config(public):
    """The state folder belongs to the mail user, as systemd leaves it."""
    (public / "state").mkdir()
    shutil.chown(public / "state", "mail", "mail")
    settings = {
        "model": f"{public}/state/model",
        "mailboxes": [f"{public}/dovecot/mail/*/*/Maildir"],
    }
    (public / "etc").mkdir()
    (public / "etc/config").write_text(json.dumps(settings | {"model_group": "nogroup"}))
    return public / "etc/config"


def fill(dovecot, spam, ham):
    dovecot.deliver(USER, [b"X-Spam: Yes\n" + raw for raw in spam] + ham)
    dovecot.flag(USER, "INBOX", "1:*", r"\Seen")


@pytest.mark.parametrize(
    ("layout", "compression"),
    [
        ("", ""),
        (":LAYOUT=fs", "gz"),
        (":LAYOUT=fs:DIRNAME=Maildir", "bz2"),
        ("", "zstd"),
        ("", "lz4"),
    ],
)
def test_the_store_trains_the_same_model_as_plain_files(public, config, layout, compression):
    writer = Writer()
    spam, ham = writer.spam(22), writer.ham(20)
    with Dovecot(public / "dovecot", layout=layout, compression=compression) as dovecot:
        fill(dovecot, spam[:20], spam[20:] + writer.ham(2) + ham)
        dovecot.flag(USER, "Junk", "1:*", r"\Seen")
        dovecot.flag(USER, "INBOX", "2", "$Junk")
        dovecot.flag(USER, "INBOX", "3", r"\Deleted")
        dovecot.move(USER, "INBOX", "5:9", "Archive")
        dovecot.move(USER, "INBOX", "4", "Trash")
        dovecot.move(USER, "INBOX", "1", "&BCEEPwQwBDw-")
        dovecot.deliver(USER, writer.spam(3))
        run("train", "--config", config)
    stored = next((public / "dovecot/mail").rglob("cur/*")).read_bytes()
    assert stored.startswith(b"Return-Path") == (not compression)
    run("train", *folders(public, spam, ham), "--model", public / "plain")
    assert (public / "state/model").read_bytes() == (public / "plain").read_bytes()


def test_moving_mail_teaches_the_next_training_under_cron(public, config, installed):
    def train():
        job = (REPO / "etc/milterspam.cron").read_text().rpartition(" vmail ")[2].strip()
        job = job.replace("/opt/milterspam/bin/milterspam", f"{installed} --config {config}")
        account = MAIL_USER | {"extra_groups": ["nogroup"]}
        done = subprocess.run(job, shell=True, env=CRON, cwd="/", capture_output=True, **account)
        assert (done.returncode, done.stdout + done.stderr) == (0, b"")

    def taught():
        return [(is_spam, mailbox) for _, is_spam, mailbox, _ in pending(str(model))]

    writer, model = Writer(distinctness=0.5), public / "state/model"
    campaign, newsletter = writer.series(4, like="ham"), writer.series(2, like="spam")
    with Dovecot(public / "dovecot", config, installed) as dovecot:
        fill(dovecot, newsletter[:1] + writer.spam(150), campaign[:3] + writer.ham(300))
        train()
        assert [tagged(model, [raw]) for raw in (campaign[3], newsletter[1])] == [0, 1]
        dovecot.move(USER, "Junk", "2", "Trash")
        assert taught() == []
        dovecot.move(USER, "Junk", "1", "INBOX")
        dovecot.move(USER, "INBOX", "1:3", "Junk")
        assert taught() == [(False, USER)] + [(True, USER)] * 3
    train()
    assert [tagged(model, [raw]) for raw in (campaign[3], newsletter[1])] == [1, 0]

    daemon = Daemon(public, {"user": NOBODY, "group": NOBODY, "executable": installed}, model=model)
    with daemon:
        assert f"model={load(str(model)).id}" in daemon.status_of(HAM)
    outsider = {"user": "daemon", "group": "daemon", "extra_groups": [], "executable": installed}
    assert "denied" in run("check", "--model", model, "-", input=HAM, expect=1, **outsider).stderr


@pytest.mark.parametrize("login", ["One.Two-x@example.org", "o'neil%1@example.org"])
def test_a_move_is_filed_as_learn_would_file_it(public, config, installed, login):
    spool = public / "state/model.corrections"
    spool.mkdir(0o700)
    shutil.chown(spool, "mail", "mail")
    with Dovecot(public / "dovecot", config, installed) as dovecot:
        dovecot.deliver(login, [HAM])
        dovecot.move(login, "INBOX", "1", "Junk")
    ((path, is_spam, mailbox, when),) = pending(str(public / "state/model"))
    assert (is_spam, mailbox, os.stat(path).st_mode & 0o777) == (True, login.lower(), 0o640)
    assert when == pytest.approx(os.path.getmtime(path), abs=60)
    assert Path(path).read_bytes().replace(b"\r", b"").endswith(HAM)


def test_only_the_mail_group_may_file_corrections(public, config, installed):
    spool = public / "state/model.corrections"
    spool.mkdir()
    shutil.chown(spool, "mail", "mail")
    spool.chmod(0o3730)
    user = {"user": NOBODY, "group": NOBODY, "executable": installed, "input": HAM}
    command = "learn", "--ham", "--config", config
    assert "only the mail group" in run(*command, expect=1, extra_groups=[], **user).stderr
    assert not os.listdir(spool)
    run(*command, extra_groups=["mail"], **user)
    assert [path.group() for path in spool.iterdir()] == ["mail"]
