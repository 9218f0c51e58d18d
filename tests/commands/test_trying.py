"""`smtp` and `demo`: the filter with no MTA."""

import contextlib
import re
import smtplib
import subprocess

import pytest

from tests.rig.console import get, started
from tests.rig.mail import HAM, SPAM
from tests.rig.processes import PROGRAM, REPO, Daemon, check, free_port, is_listening, run, running


@contextlib.contextmanager
def front_end(daemon, maildir):
    port = free_port()
    command = [*PROGRAM, "smtp", "--config", daemon.config, "--listen", port, "--maildir", maildir]
    with running(command, lambda: is_listening(port)), smtplib.SMTP("127.0.0.1", port, "a") as smtp:
        yield lambda raw: smtp.sendmail(
            "a@example.net", "b@example.org", raw.replace(b"\n", b"\r\n")
        )


def test_smtp_delivers_or_refuses_as_the_milter_says(tmp_path, model, engine):
    daemon = Daemon(tmp_path, model=model, engine=engine, reject_score=5)
    with daemon, front_end(daemon, tmp_path / "box") as send:
        send(b"X-Spam: Yes\n" + HAM)
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*5\.7\.1"):
            send(SPAM)
    (delivered,) = (tmp_path / "box/new").iterdir()
    assert re.findall("X-Spam: .*", delivered.read_text()) == ["X-Spam: No"]
    assert f"score={check(model, delivered)[0]['score']:.1f} " in delivered.read_text()


def test_smtp_loses_nothing_while_the_milter_is_down(tmp_path):
    with front_end(Daemon(tmp_path), tmp_path / "box") as send:
        send(b"X-Spam: Yes\n" + HAM)
    (delivered,) = (tmp_path / "box/new").iterdir()
    assert delivered.read_bytes().endswith(HAM)
    assert b"X-Spam" not in delivered.read_bytes()


def test_smtp_listens_only_on_loopback():
    assert "loopback" in run("smtp", "--listen", "0.0.0.0:8025", expect=1).stderr


def test_the_demo_from_a_wheel_prints_what_the_readme_shows(installed, tmp_path):
    def without_ids(text):
        return re.sub(r"(model|score)=\S+", "", text)  # their last digits vary with the CPU

    shown = subprocess.run([installed, "demo"], cwd=tmp_path, check=True, capture_output=True)
    shown = shown.stdout.decode().partition("3. Mail")[2]
    assert all(f"   {fate:<9} Subject" in shown for fate in ("passed", "tagged", "rejected"))
    assert without_ids(shown) in without_ids((REPO / "README.md").read_text())


def test_setup_from_a_wheel_has_its_units(installed, tmp_path):
    run("setup", "--config", tmp_path / "config", executable=installed)
    assert f"ExecStart={installed} serve" in (tmp_path / "milterspam.service").read_text()


def test_the_console_from_a_wheel_has_its_files(installed):
    with started("demo", "--console", program=[installed]) as url:
        paths = "", "style.css", "static/console.css", "static/console.js"
        assert [get(url + path)[0] for path in paths] == [200] * 4
