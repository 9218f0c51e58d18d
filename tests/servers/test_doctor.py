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
from tests.rig.processes import Daemon, free_port, run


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
        verify([*config.parent.glob("*.service"), *config.parent.glob("*.timer")])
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


def test_units_for_odd_paths_a_low_port_and_remote_mail(tmp_path):
    need("systemd-analyze")
    home = tmp_path / "100% $ure"
    flags = "--model", home / 'a "b"/model', "--socket", "inet:783"
    run("setup", "--config", home / "config", *flags, "--mailboxes", "imaps://a@example.org")
    verify([*home.glob("*.service"), *home.glob("*.timer")])
    assert "AmbientCapabilities=CAP_NET_BIND_SERVICE" in (home / "milterspam.service").read_text()
    assert "PrivateNetwork=no" in (home / "milterspam-train.service").read_text()


@pytest.mark.parametrize(
    "others",
    [
        "{ inet:127.0.0.1:1, { default_action = accept }, { connect_timeout = 1s } }",
        "$signer { inet:127.0.0.1:2 default_action=accept }",
    ],
)
def test_the_printed_line_keeps_other_milters(daemon, others):
    signer = {"signer": "{ inet:127.0.0.1:1, default_action=accept }"} if "$" in others else {}
    with Postfix(others, **signer) as postfix:
        obey(faults(daemon, postfix, 2)["mta"]["cure"], postfix)
        assert others.replace("r {", "r, {") in (postfix.folder / "main.cf").read_text()
        assert faults(daemon, postfix, 0) == {}
        assert b"X-Spam: Yes" in postfix.pass_through(SPAM)


def test_no_milters(daemon):
    with attached(daemon, receive_override_options="no_address_mappings,no_milters") as postfix:
        assert "no_milters" in faults(daemon, postfix, 2)["mta-bypass"]["text"]
        assert b"X-Spam" not in postfix.pass_through(SPAM)


@pytest.mark.parametrize(
    ("row", "is_led_past"),
    [("0.0.0.0/0 DISABLE", True), ("127.0.0.0/8 DISABLE", False), ("0.0.0.0/0\n {}", False)],
)
def test_milter_maps(daemon, public, row, is_led_past):
    (public / "map").write_text(f"# for some clients\n{row.format(daemon.spec)}\n")
    with attached(daemon, smtpd_milter_maps=f"cidr:{public}/map") as postfix:
        assert list(faults(daemon, postfix, is_led_past)) == ["mta-bypass"] * is_led_past


def test_a_junk_folder_that_matches_nothing(daemon, tmp_path):
    for folder in "", ".Junk":
        maildir(tmp_path / "mail/one" / folder, Writer().ham(20))
    daemon.configure(mailboxes=[f"{tmp_path}/mail/*"], junk_folders=["Junk", "Quarantaine"])
    with attached(daemon) as postfix:
        assert "Quarantaine" in faults(daemon, postfix, 1)["settings"]["text"]
