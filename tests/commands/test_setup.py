"""`setup` when it is run again, and `status` on what needs no server."""

import json

import pytest

from milterspam.config import load
from tests.rig.mail import SPAM, Writer, maildir
from tests.rig.processes import Daemon, run
from tests.rig.site import Site


def test_flags_that_an_existing_config_would_drop_are_refused(tmp_path):
    command = "setup", "--config", tmp_path / "config", "--mailboxes"
    for _ in range(2):
        assert "none found" in run(*command, f"{tmp_path}/a/*", "--quiet").stdout
    assert "set mailboxes there" in run(*command, f"{tmp_path}/b/*", expect=1).stderr


def test_units_follow_the_config_unless_they_were_edited(tmp_path):
    config, daemon, trainer = (
        tmp_path / name for name in ("config", "milterspam.service", "milterspam-train.service")
    )
    run("setup", "--config", config)
    daemon.write_text(edited := daemon.read_text() + "# ours\n")
    config.write_text(f"model: {tmp_path}/model\nhistory: /srv/past/history.sqlite\n")
    said = run("setup", "--config", config).stdout
    assert f"ReadWritePaths={tmp_path}" in trainer.read_text()
    assert daemon.read_text() == edited
    assert f"Keeping {daemon}" in said
    assert "folder /srv/past milterspam" in (tmp_path / "make-folders.sh").read_text()
    assert "PrivateNetwork=yes" in trainer.read_text()


def test_status_of_a_daemon_with_its_model_elsewhere(tmp_path, model):
    with Daemon(tmp_path, model=model) as daemon:
        said = run("status", "--socket", daemon.address, "--model", tmp_path / "none", expect=1)
    assert f"the daemon follows {model}" in said.stdout


@pytest.mark.parametrize("text", [None, "workers: 2", "workers: 2\r\n#mailboxes: []\r\n"])
def test_mailboxes_are_added_to_a_config_that_has_none(tmp_path, text):
    config = tmp_path / "config"
    config.write_text(text) if text else run("setup", "--config", config)
    maildir(tmp_path / "mail/one")
    said = run("setup", "--config", config, "--mailboxes", f"{tmp_path}/mail/*").stdout
    assert load(str(config)).mailboxes == (f"{tmp_path}/mail/*",)
    assert load(str(config)).workers == (2 if text else 1)
    assert "Mailboxes: 1" in said


def test_a_config_that_cannot_take_another_line_is_left_alone(tmp_path):
    (config := tmp_path / "config").write_text("{workers: 2}")
    said = run("setup", "--config", config, "--mailboxes", f"{tmp_path}/mail/*").stdout
    assert config.read_text() == "{workers: 2}"
    assert f'mailboxes: ["{tmp_path}/mail/*"]' in said


def findings(site):
    document = json.loads(site.run("status", "--json", expect=None).stdout)
    return document, {finding["check"]: finding for finding in document["findings"]}


def test_status_tells_of_the_last_training_and_of_corrections(tmp_path):
    site, writer = Site(tmp_path), Writer()
    site.put("one", "", writer.ham(60))
    junk = site.put("one", ".Junk", writer.spam(60))
    site.train()
    site.learn("spam", SPAM, "one")
    document, found = findings(site)
    assert (found["training"]["level"], document["pending_corrections"]) == ("ok", 1)
    for path in sorted((tmp_path / "mail/one/cur").iterdir())[15:]:
        path.rename(junk / "tmp" / path.name)
    site.run("train", expect=1)
    document, found = findings(site)
    assert (found["training"]["level"], document["last_training"]["outcome"]) == (
        "warning",
        "refused",
    )


@pytest.mark.parametrize(
    ("settings", "is_slip"),
    [
        ({"exempt_recipients": ["example.org"]}, True),
        ({"exempt_recipients": ["john.smith", "@example.org"]}, False),
        ({"quarantine_score": 12, "reject_score": 9}, True),
        ({"quarantine_score": 9, "reject_score": 12}, False),
    ],
)
def test_settings_that_can_hardly_be_meant(tmp_path, settings, is_slip):
    assert ("settings" in findings(Site(tmp_path, **settings))[1]) == is_slip
