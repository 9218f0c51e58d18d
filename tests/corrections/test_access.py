"""Who may write and read `MODEL.recent`, as real users: `mail` trains, and `nobody` serves."""

import os
import shutil
import subprocess

import pytest

from tests.rig.needs import need
from tests.rig.processes import Daemon, wait_for
from tests.rig.users import Users

ANN, BOB = "ann@example.org", "bob@example.org"


@pytest.fixture
def site(public):
    """As the last release leaves it."""
    need(root=True)
    site = Users(public, model_group="nogroup")
    site.retrain()
    shutil.rmtree(f"{site.model}.recent")
    subprocess.run(["chown", "-R", "mail", site.model.parent, site.home / "mail"], check=True)
    return site


@pytest.fixture
def account(installed):
    def account(user, *groups):
        group = "nogroup" if user == "nobody" else user
        ids = {"user": user, "group": group, "extra_groups": groups}
        return ids | {"executable": installed, "env": {}, "cwd": "/", "umask": 0o077}

    return account


def is_tagged(daemon, raw, to):
    return daemon.status_of(raw, to=[to]).startswith("Yes")


def test_a_trainer_outside_the_daemons_group_reaches_it(site, campaign, account):
    with Daemon(site.home, account("nobody"), model=site.model) as daemon:
        site.run("learn", "--spam", input=campaign[0], **account("mail"))
        wait_for(lambda: is_tagged(daemon, campaign[1], BOB))
    for user, command, is_allowed in (
        ("nobody", "cat model.recent/*", True),
        ("nobody", "cat model.corrections/*", False),
        ("nobody", "touch model.recent/new", False),
        ("nobody", "echo >> model.recent/key", False),
        ("daemon", "cat model.recent/key", False),
    ):
        options = account(user) | {"executable": None, "cwd": site.model.parent}
        done = subprocess.run(command, shell=True, capture_output=True, **options)
        assert (done.returncode == 0) == is_allowed, command


def test_the_mail_group_reports_without_the_model_and_without_authority(site, campaign, account):
    spool, member = f"{site.model}.corrections", account("daemon", "mail")
    subprocess.run(["install", "-d", "-o", "mail", "-g", "mail", "-m", "3730", spool], check=True)
    done = site.run("learn", "--spam", "--mailbox=cy", input=site.writer.spam(1)[0], **member)
    assert "before the next training" in done.stderr and len(os.listdir(spool)) == 1
    site.run("train", **account("mail", "nogroup"))
    assert "denied" in site.run("check", "-", input=campaign[0], expect=1, **member).stderr
    with Daemon(site.home, account("nobody"), model=site.model) as daemon:
        site.run("learn", "--spam", input=campaign[0], **member | {"env": {"USER": "ann"}})
        wait_for(lambda: is_tagged(daemon, campaign[1], ANN))
        assert not is_tagged(daemon, campaign[1], BOB)
    (digest,) = site.home.glob("state/model.recent/*.spam")
    claiming = bytearray(digest.read_bytes())
    claiming[5] = True
    digest.write_bytes(claiming)
    assert not site.tags(campaign, BOB)
    digest.unlink()
    site.run("learn", "--pending", **account("mail"))
    assert site.tags(campaign, ANN) and not site.tags(campaign, BOB)
