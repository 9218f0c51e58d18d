"""The daemon's history, through the commands that read it."""

import json
import os
import pwd
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.rig import mail
from tests.rig.history import all_bytes, entry, file_of, fill, history
from tests.rig.mail import HAM, SPAM
from tests.rig.needs import need
from tests.rig.processes import REPO, Daemon, free_port, run, wait_for


def history_finding(daemon):
    printed = run(
        "doctor", "--json", "--dovecot", "none", "--config", daemon.config, expect=None
    ).stdout
    return next(each for each in json.loads(printed)["findings"] if each["check"] == "history")


def test_a_clean_stop_loses_nothing_and_keeps_nothing_that_good_mail_says(model, tmp_path, engine):
    spam = b"Message-ID: <1@example.net>\n" + mail.message(mail.SPAM_TEXT, "Gewinn für Sie")
    with Daemon(tmp_path, model=model, engine=engine) as daemon:
        status = daemon.status_of(spam)
        daemon.offer(mail.message(mail.HAM_TEXT, "Confidential"))
        daemon.offer(HAM, origin="127.0.0.1")
        assert history_finding(daemon)["level"] == "ok"
    tagged, passed, trusted = history(model)
    assert f"score={tagged['score']:.1f} required=5.0 model={tagged['model']}" in status
    assert (tagged["action"], tagged["subject"]) == ("tagged", "Gewinn für Sie")
    assert (tagged["sender"], tagged["recipients"]) == ("a@example.net", ["user@example.org"])
    assert (passed["verdict"], passed["subject"], passed["clues"]) == ("ham", None, None)
    assert (trusted["reason"], trusted["from"]) == ("trusted", "sender@example.net")
    assert history(model, "--id", "<1@example.net>") == [tagged]
    assert not re.search(b"Confidential|meeting|lucky winner", all_bytes(file_of(model).parent))
    assert not (file_of(model).stat().st_mode | file_of(model).parent.stat().st_mode) & 0o077


def test_explain_shows_the_verdict_as_given_after_the_model_has_changed(model, tmp_path):
    with Daemon(tmp_path, model=model) as daemon:
        status = daemon.status_of(SPAM)
    then = json.loads(run("explain", "--json", "--model", model, "-", input=SPAM).stdout)
    marked = f"X-Spam-Status: {status}\n".encode() + SPAM
    assert "another model" not in run("explain", "--model", model, "-", input=marked).stdout
    run("train", *mail.BUNDLED, "--features", 300, "--force", "--model", model)
    assert "another model" in run("explain", "--model", model, "-", input=marked).stdout

    given = json.loads(run("explain", "--json", "--model", model, "--id", "QUEUE1").stdout)
    assert given["model"] == then["model"]
    shares = {clue["token"]: clue["share"] for clue in then["clues"]}
    assert len(given["clues"]) == 8
    words = [clue for clue in given["clues"] if ":" not in clue["token"]]  # the milter adds a hop
    assert words and all(abs(clue["share"] - shares[clue["token"]]) < 0.01 for clue in words)
    printed = run("explain", "--model", model, "--id", "QUEUE1").stdout
    assert then["clues"][0]["description"] in printed
    assert "no message" in run("explain", "--model", model, "--id", "OTHER", expect=1).stderr


def test_spamds_verdicts_are_recorded_with_their_rule(model, tmp_path):
    need("spamc")
    own = {
        "spamd_socket": f"inet:127.0.0.1:{(port := free_port())}",
        "blocked_senders": ["@example.net"],
    }
    with Daemon(tmp_path, model=model, **own):
        spamc = ["spamc", "-d", "127.0.0.1", "-p", str(port), "-u", "user@example.org"]
        subprocess.run(spamc, input=HAM, capture_output=True, check=True)
    (found,) = history(model, "--recipient", "user@example.org")
    assert (found["verdict"], found["rule"]) == ("spam", "blocked_senders: @example.net")


def test_several_workers_lose_nothing_older_than_a_second_to_a_kill(model, tmp_path):
    with Daemon(tmp_path, model=model, workers=3) as daemon:
        for _ in range(60):
            daemon.offer(HAM)
        wait_for(lambda: len(history(model)) == 60)
        daemon.kill()
    assert len(history(model)) == 60


def test_a_site_can_leave_subjects_out_or_keep_nothing(model, tmp_path):
    with Daemon(tmp_path, model=model, history="none") as daemon:
        daemon.offer(SPAM)
        assert "set to none" in run("history", "--config", daemon.config, expect=1).stderr
        assert not file_of(model).parent.exists()
        daemon.configure(history="auto", history_subjects=False)
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(file_of(model).exists)
        daemon.offer(SPAM)
    assert [(each["subject"], each["clues"]) for each in history(model)] == [(None, None)]


def test_the_daemon_expires_old_verdicts(model, tmp_path):
    fill(model, [entry("OLD", 8, sender="gone@example.net"), entry("NEW", 6)])
    with Daemon(tmp_path, model=model, history_days=7):
        wait_for(lambda: b"gone@" not in all_bytes(file_of(model).parent))
        assert [each["queue_id"] for each in history(model)] == ["NEW"]


def test_erasing_says_when_the_user_is_also_on_record_with_no_domain(model):
    fill(
        model,
        [entry(to, recipients=(to,)) for to in ("ann@example.org", "ann", "bo@example.org", "bob")],
    )
    erase = "history", "--model", model, "--erase"
    assert "erase ann too" in run(*erase, "Ann@example.org").stderr
    assert run(*erase, "ann").stderr == run(*erase, "bo@example.org").stderr == ""


def test_a_recipient_is_erased_while_the_daemon_runs(model, tmp_path):
    with Daemon(tmp_path, model=model) as daemon:
        daemon.offer(SPAM, to=["leaver+x@example.org"])
        daemon.offer(SPAM, to=["leaver@example.org", "stayer@example.org"])
        wait_for(lambda: len(history(model)) == 2)
        run("history", "--model", model, "--erase", "leaver@example.org")
        assert b"leaver" not in all_bytes(file_of(model).parent)
        daemon.offer(HAM)
    to = [each["recipients"] for each in history(model)]
    assert to == [["stayer@example.org"], ["user@example.org"]]


def test_verdicts_wait_out_a_lock(model, tmp_path):
    fill(model, [entry("FIRST")])
    with Daemon(tmp_path, model=model) as daemon:
        with closing(sqlite3.connect(file_of(model), isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert daemon.status_of(SPAM).startswith("Yes")
            wait_for(lambda: daemon.report()["history_trouble"])
            assert daemon.status_of(HAM).startswith("No")
            assert "locked" in history_finding(daemon)["text"]
        wait_for(lambda: not daemon.report()["history_trouble"])
    assert len(history(model)) == 3


def another_version(path):
    fill(path.parent.with_suffix(""), [entry("FIRST")])
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


def another_programs(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE users (name)")


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda path: path.write_bytes(b"rubbish" * 999), "damaged"),
        (lambda path: path.mkdir(), "closed"),
        (another_version, "newer"),
        (another_programs, "foreign"),
    ],
)
def test_a_bad_file_stops_no_mail_and_is_left_alone(model, tmp_path, spoil, fault):
    (path := file_of(model)).parent.mkdir()
    spoil(path)
    before = path.is_file() and path.read_bytes()
    with Daemon(tmp_path, model=model) as daemon:
        assert daemon.status_of(SPAM).startswith("Yes")
        assert wait_for(lambda: daemon.report()["history_trouble_kind"]) == fault
        assert history_finding(daemon)["level"] == "warning"
        assert "cannot be used" in run("history", "--model", model, expect=1).stderr
        assert before == (path.is_file() and path.read_bytes())
        path.rename(tmp_path / "set aside")
        wait_for(lambda: history(model))
    assert daemon.log().count("cannot be used") == 1


def test_a_disk_with_no_room_stops_no_mail(model, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16))

    with Daemon(tmp_path, {"preexec_fn": limit}, model=model) as daemon:
        to = [f"user{n}@example.org".rjust(200, "x") for n in range(500)]
        assert daemon.status_of(SPAM, to=to).startswith("Yes")
        assert wait_for(lambda: daemon.report()["history_trouble_kind"]) == "full"
        assert daemon.status_of(HAM).startswith("No")


def test_root_leaves_no_file_that_the_daemon_cannot_open(model):
    need(root=True)
    nobody = pwd.getpwnam("nobody").pw_uid
    (folder := file_of(model).parent).mkdir(0o700)
    assert "no history" in run("history", "--model", model, expect=1).stderr
    assert not os.listdir(folder)
    shutil.chown(folder, nobody)
    fill(model, [entry("A")])
    with closing(sqlite3.connect(file_of(model))) as reader:  # so that the side files stay
        reader.execute("SELECT * FROM verdicts").fetchall()
        run("history", "--model", model, "--erase", "user@example.org")
        assert [path.stat().st_uid for path in folder.iterdir()] == [nobody] * 3


def test_corrections_stay_in_the_summary_after_a_training(model):
    fill(model, [entry("A"), entry("B", verdict="spam", action="rejected"), entry("C", 2)])
    run("learn", "--spam", "--model", model, input=SPAM)
    run("learn", "--ham", "--model", model, input=HAM)
    before = history(model, "--summary")
    totals = {key: sum(day[key] for day in before) for key in before[0] if key != "day"}
    assert [totals[key] for key in ("messages", "rejected", "reported_spam", "rescued_ham")] == [
        *(3, 1, 1, 1)
    ]
    run("train", *mail.BUNDLED, "--force", "--model", model)
    assert not os.listdir(f"{model}.corrections")
    assert history(model, "--summary") == before
    assert time.strftime("%F") in run("history", "--summary", "--model", model).stdout


def test_text_from_mail_stays_text_in_a_terminal(model):
    fill(model, [entry("A", subject="\x1b[2Jclear\nnext", clues=(("\x1b[2J", 1.0, 1, 1),))])
    for command in ["history"], ["explain", "--id", "A"]:
        printed = run(*command, "--model", model).stdout
        assert "\x1b" not in printed
        assert r"\x1b[2Jclear\nnext" in printed


@pytest.mark.parametrize(
    "flags", [("--since", "soon"), ("--verdict", "junk"), ("--erase", "@example.org"), ("--id", "")]
)
def test_a_bad_flag_is_named(model, flags):
    assert flags[0] in run("history", "--model", model, *flags, expect=1).stderr


def test_the_manuals_commands_run(model):
    fill(model, [entry("4F2A1C0DE", verdict="spam")])
    block = (REPO / "docs/history.md").read_text().split("```")[1]
    for line in block.splitlines()[1:]:
        assert run(*line.split()[1:], "--model", model).stdout
