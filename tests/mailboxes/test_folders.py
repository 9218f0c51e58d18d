"""Which stored mail is spam, which is ham, and which is neither."""

import os

import pytest

from milterspam.mailboxes.folders import find_mailboxes
from milterspam.mailboxes.left_out import LeftOut
from milterspam.mailboxes.roles import Roles
from tests.rig.mail import Writer, maildir, tagged
from tests.rig.processes import run
from tests.rig.site import Site


@pytest.fixture
def writer():
    return Writer(distinctness=0.5)


@pytest.fixture
def site(tmp_path, writer):
    site = Site(tmp_path)
    site.put("one", "", writer.ham(20))
    site.put("one", ".Junk", writer.spam(20))
    return site


@pytest.mark.parametrize(
    ("folder", "role"),
    [
        (".Junk", "spam"),
        (".INBOX.Spam", "spam"),
        ("Junk", "spam"),
        ("Junk/Maildir", "spam"),
        (".Junk E-Mail", "spam"),
        (".&BCEEPwQwBDw-", "spam"),
        (".Спам", "spam"),
        (".垃圾邮件", "spam"),
        (".Courrier inde\u0301sirable", "spam"),
        ("[Gmail]/Spam", "spam"),
        (".Unwanted", "spam"),
        ("INBOX", "ham"),
        (".Archive.2024", "ham"),
        ("Archive/2024", "ham"),
        (".Lists.python", "ham"),
        (".Trash", "trash"),
        (".Gel&APY-schte Elemente", "trash"),
        (".Trash.Archive", "trash"),
        (".Lists.Spam", "trash"),
        (".Sent", "ignored"),
        (".Spam filtering notes", "ignored"),
    ],
)
def test_roles(tmp_path, folder, role):
    maildir(tmp_path / folder)
    roles, (mailbox,) = Roles(["unwanted"], ["Lists/*"]), find_mailboxes((str(tmp_path),))
    assert [roles.of(found.levels) for found in mailbox.folders(LeftOut())] == [role]


def test_mailboxes_are_named_by_what_the_glob_matched(tmp_path):
    maildir(tmp_path / "example.org/one/Maildir")
    found = find_mailboxes((f"{tmp_path}/*/*/Maildir",))
    assert [mailbox.name for mailbox in found] == ["one@example.org"]


def test_unread_deleted_and_thrown_away_mail_is_neither(site, writer):
    for folder, flags in ("", None), ("", "F"), ("", "ST"), (".Junk", "T"), (".Trash", "S"):
        site.put("one", folder, writer.ham(1), flags)
    site.put("one", ".Sent", writer.ham(1))
    assert site.train() == (20, 20)
    assert "2 unread" in site.last_training.stdout
    assert "2 deleted" in site.last_training.stdout


def test_keywords_are_read_from_each_folders_own_table(site, writer):
    (site.put("one", "", writer.spam(3), "b") / "dovecot-keywords").write_text("0 Work\n1 $Junk\n")
    (site.put("one", ".Junk", writer.ham(2), "Sb") / "dovecot-keywords").write_text("1 NonJunk\n")
    assert site.train() == (23, 22)


def test_links_pipes_and_encrypted_files_are_named_and_never_learned(site, writer):
    cur = site.home / "mail/one/.Junk/cur"
    secret = maildir(site.home / "secret", writer.ham(5))
    (cur / "1.link:2,S").symlink_to(next((secret / "cur").iterdir()))
    (site.home / "mail/one/.Archive").symlink_to(secret)
    os.mkfifo(cur / "2.pipe:2,S")
    (cur / "3.crypt:2,S").write_bytes(b"CRYPTED\x03\x07" + bytes(200))
    (cur / "4.gzip:2,S").write_bytes(b"\x1f\x8b" + bytes(200))
    (cur / "dovecot.index.log").write_bytes(writer.ham(1)[0])
    assert site.train() == (20, 20)
    for word in "1.link", ".Archive", "2.pipe", "1 encrypted", "3.crypt", "4.gzip":
        assert word in site.last_training.stdout
    assert "1 encrypted" in site.run("train", "--quiet").stderr


def test_a_maildir_and_its_junk_folder_as_paths(site, writer):
    site.put("one", "", writer.spam(4), flags=None)
    root = site.home / "mail/one"
    summary = run("train", "--ham", root, "--spam", root / ".Junk", "--model", site.model).stdout
    for line in "Read 20 spam and 20 ham", "4 unread", "1 sub-mailbox\n":
        assert line in summary


def test_dry_run_lists_each_folder_and_writes_nothing(site, writer):
    site.put("one", ".Trash", writer.ham(3))
    rows = [line.split() for line in site.run("train", "--dry-run").stdout.splitlines()]
    assert rows[1:4] == [
        ["ham", "0", "20", "0", f"{site.home}/mail/one"],
        ["spam", "20", "0", "0", f"{site.home}/mail/one/.Junk"],
        ["trash", "0", "0", "3", f"{site.home}/mail/one/.Trash"],
    ]
    assert not site.model.parent.exists()


def test_mailboxes_are_only_read(site):
    def snapshot():
        return {path: path.stat().st_ctime_ns for path in (site.home / "mail").rglob("*")}

    before = snapshot()
    site.train()
    assert snapshot() == before


def test_only_the_newest_are_used(tmp_path, writer):
    site = Site(tmp_path, max_messages=12)
    site.put("one", "", writer.ham(20))
    site.put("one", ".Junk", writer.spam(20))
    assert site.train() == site.train() == (12, 12)


def test_a_missing_folder_is_named(tmp_path):
    paths = "--spam", tmp_path / "absent", "--ham", tmp_path
    error = run("train", *paths, "--model", tmp_path / "model", expect=1).stderr
    assert error == f"milterspam: {tmp_path}/absent: No such file or directory\n"


def test_a_glob_that_matches_nothing_is_named(site):
    site = Site(site.home, mailboxes=[f"{site.home}/mail/*", f"{site.home}/unmounted/*"])
    assert "unmounted/*" in site.run("train", "--quiet").stderr


def test_a_junk_folder_that_no_one_has_is_named(site):
    warnings = Site(site.home, junk_folders=["Jun?", "Spma"]).run("train", "--quiet").stderr
    assert "no folder matches Spma in `junk_folders`" in warnings
    assert "Jun?" not in warnings


@pytest.mark.parametrize("entry", ["Trap@example.org", "{}/mail/trap"])
def test_all_of_a_trap_is_spam_but_what_a_user_has_as_ham(site, writer, entry):
    site.put("one", "", shared := writer.ham(2))
    site.put("trap", "", shared + writer.spam(5), flags=None)
    site.put("trap", "", writer.spam(5), flags="RS")
    site = Site(site.home, spam_traps=[entry.format(site.home)])
    assert sum(each.sample.evidence.value == "trapped" for each in site.gathered().examples) == 10
    assert site.train() == (30, 22)
    assert not (site.kept / "trap").exists()


def test_a_site_can_train_from_corrections_alone(tmp_path, writer):
    site = Site(tmp_path, mailboxes=[])
    assert "no mail to learn from" in site.run("train", expect=1).stderr
    site.run("learn", "--spam", maildir(tmp_path / "spam", writer.spam(100)))
    site.run("learn", "--ham", maildir(tmp_path / "ham", writer.ham(300)))
    assert site.train() == site.train() == (100, 300)
    paths = "--spam", tmp_path / "spam", "--ham", tmp_path / "ham"
    run("train", *paths, "--model", as_folders := tmp_path / "other")
    spam = writer.spam(200)
    assert tagged(site.model, spam) > max(0, tagged(as_folders, spam) - 0.15)
    assert tagged(site.model, writer.ham(300)) < 0.01
