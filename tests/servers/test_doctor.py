"""`setup` and `doctor` against real Postfix and Sendmail configurations. Each fault is made."""

import contextlib
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.rig.mail import SPAM, Writer, maildir
from tests.rig.mtas import NOBODY, SENDMAIL, Postfix, Sendmail
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, free_port, run


def faults(daemon, mta, expect):
    where = ("--postfix", mta.folder) if isinstance(mta, Postfix) else ("--sendmail", mta.cf)
    done = run("doctor", "--json", "--config", daemon.config, *where, expect=expect)
    return {f["check"]: f for f in json.loads(done.stdout)["findings"] if f["level"] != "ok"}


def attached(daemon, **settings):
    return Postfix(f"{{ {daemon.spec}, default_action=accept }}", **settings)


def obey(commands, postfix):
    """Runs lines meant for the machine's own Postfix on the throw-away one."""
    commands = commands.replace("/var/spool/postfix", str(postfix.queue))
    environment = os.environ | {"MAIL_CONFIG": str(postfix.folder)}
    subprocess.run(["sh", "-ec", commands], env=environment, check=True)


@pytest.fixture
def daemon(tmp_path, model):
    with Daemon(tmp_path, model=model) as daemon:
        yield daemon


def test_a_sound_set_up(daemon):
    with attached(daemon) as postfix:
        assert faults(daemon, postfix, 0) == {}
    assert "DOCTOR: " in daemon.log()


@pytest.mark.parametrize(("named", "fault"), [(False, "mta"), (True, "default-action")])
def test_the_cure_for_main_cf_works(daemon, named, fault):
    with Postfix(daemon.spec if named else "") as postfix:
        obey(faults(daemon, postfix, 2)[fault]["cure"], postfix)
        assert faults(daemon, postfix, 0) == {}
        assert b"X-Spam: Yes" in postfix.pass_through(SPAM)


def test_a_socket_outside_the_chroot(public, model):
    settings = {"socket": f"unix:{public}/milter", "socket_group": "postfix"}
    with (
        Daemon(public, model=model, **settings) as daemon,
        attached(daemon, chroot=True) as postfix,
    ):
        assert list(faults(daemon, postfix, 2)) == ["chroot"]
        assert b"X-Spam" not in postfix.pass_through(SPAM)


def test_a_socket_closed_to_postfix(public, model):
    daemon = Daemon(public, model=model, socket=f"unix:{public}/milter")
    with daemon, attached(daemon) as postfix:
        assert "socket_group: postfix" in faults(daemon, postfix, 2)["socket-access"]["cure"]
        assert b"X-Spam" not in postfix.pass_through(SPAM)


def test_another_filter_and_mail_that_all_looks_local(daemon):
    for _ in range(20):
        daemon.offer(SPAM, origin="127.0.0.1")
    with attached(daemon, content_filter="amavis:[127.0.0.1]:10024") as postfix:
        assert set(faults(daemon, postfix, 1)) == {"clash", "all-local"}


def test_a_model_that_the_daemon_cannot_read(public, model, installed):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "executable": installed}
    with Daemon(public, user, model=shutil.copy(model, public)) as daemon, attached(daemon) as mta:
        assert "chgrp" in faults(daemon, mta, 2)["model-access"]["cure"]


@pytest.mark.parametrize(
    ("messages", "word"),
    [(None, "mounted"), ([], "empty"), ([b"CRYPTED\x03\x07"] * 20, "encrypted")],
)
def test_mailboxes_that_teach_nothing(daemon, tmp_path, messages, word):
    for folder in ("", ".Junk") if messages is not None else ():
        maildir(tmp_path / "mail/one" / folder, messages)
    daemon.configure(mailboxes=[f"{tmp_path}/mail/*"])
    with attached(daemon) as postfix:
        assert word in faults(daemon, postfix, 2)["mailboxes"]["text"]


@pytest.mark.parametrize(
    ("fields", "found"),
    [("S={}", []), ("S={}, F=T", ["default-action"]), ("S=inet:1@::1", ["mta"])],
)
def test_sendmail_cf(daemon, fields, found):
    need(SENDMAIL, "m4")
    fields = fields.format(daemon.address.for_sendmail())
    sendmail = Sendmail(f"INPUT_MAIL_FILTER(`milterspam', `{fields}')")
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, sendmail.home)
        assert list(faults(daemon, sendmail, 2 * bool(found))) == found


def test_setup_finds_the_mail_and_prints_steps_that_work(tmp_path):
    need("systemd-analyze")
    config, writer = tmp_path / "etc/milterspam.yaml", Writer(distinctness=0.5)
    with Postfix() as postfix:
        maildir(postfix.home / "mail/one", writer.ham(300))
        maildir(postfix.home / "mail/one/.Junk", writer.spam(100))
        before = (postfix.folder / "main.cf").read_text()
        flags = "--model", tmp_path / "model", "--socket", f"inet:127.0.0.1:{free_port()}"
        said = run("setup", "--config", config, "--postfix", postfix.folder, *flags).stdout
        assert (postfix.folder / "main.cf").read_text() == before
        assert "10.1.0.0/16" in said
        verify(config.parent.glob("*.[st]*"))
        assert "100 spam and 300 ham" in run("train", "--config", config).stdout
        obey(re.search("postconf .*", said)[0], postfix)
        daemon = Daemon(tmp_path, socket=flags[3])
        daemon.config = config
        with daemon:
            assert faults(daemon, postfix, 0) == {}
            assert b"X-Spam: Yes" in postfix.pass_through(writer.spam(1)[0])


def test_setup_only_observes_beside_another_filter(tmp_path):
    with Postfix("inet:localhost:11332") as postfix:
        run("setup", "--config", tmp_path / "config", "--postfix", postfix.folder)
    assert "\nobserve: true" in (tmp_path / "config").read_text()


def verify(units):
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_shipped_units_are_sound(tmp_path):
    need("systemd-analyze")
    for unit in (REPO / "systemd").iterdir():
        text = unit.read_text().replace("/opt/milterspam/bin/milterspam", "/bin/true")
        (tmp_path / unit.name).write_text(text)
    verify(tmp_path.iterdir())


@pytest.mark.parametrize("section", ["Attach the milter", "A unix socket in the chroot"])
def test_the_postfix_page_word_for_word_with_a_chrooted_smtpd(public, model, installed, section):
    """Only the daemon's account, the port and Postfix's folders differ from the page's."""
    page = (REPO / "docs/postfix.md").read_text().partition(f"## {section}\n")[2].split("\n## ")[0]
    page = page.replace("8895", str(port := free_port())).replace("-o milterspam", "-o nobody")
    model = shutil.copy(model, public)
    shutil.chown(model, group=NOBODY)
    with Postfix(chroot=True) as postfix:
        for commands in re.findall("```sh\n(.*?)```", page, re.S):
            obey(re.sub("systemctl .*", "", commands), postfix)
        named = re.search("socket: (unix:/var/spool/postfix.*)", page)
        socket = named[1].replace("/var/spool/postfix", str(postfix.queue)) if named else None
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "executable": installed}
        with Daemon(public, user, model=model, socket=socket or f"inet:{port}") as daemon:
            assert b"X-Spam: Yes" in postfix.pass_through(SPAM)
            assert faults(daemon, postfix, 0) == {}
        assert b"X-Spam" not in postfix.pass_through(SPAM)
