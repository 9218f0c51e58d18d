"""`authserv_id`: behind real verifiers, and what `setup` and `doctor` make of their settings."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.manual import blocks
from tests.rig.mtas import SENDMAIL, Postfix, Sendmail
from tests.rig.needs import need
from tests.rig.processes import REPO, run
from tests.rig.verifiers import IN_NAMESPACES

OPENDKIM, OPENDMARC, MAIN_CF, SENDMAIL_MC, SETTING = blocks("senders.md", "OpenDKIM and OpenDMARC")
MILTERS = MAIN_CF.partition(" = ")[2].strip()


def test_behind_opendkim_and_opendmarc():
    need("opendkim", "opendmarc", "dnsmasq", "openssl", "unshare", "ip")
    tests = Path(__file__).with_name("behind_verifiers.py")
    command = [*IN_NAMESPACES, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests]
    done = subprocess.run(command, cwd=REPO, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr


def advice(folder, *where):
    """What `setup` says, and then `doctor` once the id is set."""
    config, model = folder / "site/site.yaml", folder / "model"
    flags = "--config", config, "--model", model, "--dovecot", "none", *where
    proposal = run("setup", *flags, "--mailboxes", folder / "mail").stdout
    config.write_text(SETTING)
    findings = json.loads(run("doctor", "--json", *flags, expect=None).stdout)["findings"]
    return proposal, next(found for found in findings if found["check"] == "authserv-id")


def configure(folder, opendkim=OPENDKIM, opendmarc=OPENDMARC):
    (folder / "opendkim.conf").write_text(f"# Mode s\nSocket\tinet:8891@localhost\n{opendkim}")
    (folder / "opendmarc.conf").write_text(f"Socket inet:8893@127.0.0.1\n{opendmarc}")


@pytest.mark.parametrize(
    ("change", "milters", "complaint"),
    [
        ({}, MILTERS, ""),
        ({"opendkim": ""}, MILTERS, "lacks `RemoveARAll yes`"),
        ({"opendkim": f"{OPENDKIM}KeepAuthResults true"}, MILTERS, "sets KeepAuthResults"),
        ({"opendkim": f"{OPENDKIM}Mode s"}, MILTERS, "only signs"),
        ({"opendmarc": ""}, MILTERS, "lacks `SPFIgnoreResults yes`"),
        ({"opendmarc": f"{OPENDMARC}AuthservID other"}, MILTERS, "gives the id other"),
        ({}, MILTERS.replace("tempfail", "accept"), "while OpenDKIM is down"),
        ({}, f"inet:127.0.0.1:8895, {MILTERS}", "not in the order"),
        ({}, "inet:127.0.0.1:8895", "no OpenDKIM was found"),
    ],
)
def test_the_id_is_proposed_and_approved_only_where_safe(tmp_path, change, milters, complaint):
    with Postfix(milters) as postfix:
        configure(postfix.home, **change)
        proposal, finding = advice(tmp_path, "--postfix", postfix.folder)
    assert (SETTING in proposal) == (finding["level"] == "ok") == (not complaint)
    assert complaint in finding["text"]


@pytest.mark.parametrize("opendmarc", ["", OPENDMARC])
def test_allowed_senders_behind_a_credulous_opendmarc(tmp_path, opendmarc):
    (config := tmp_path / "site.yaml").write_text("allowed_senders: a@bank.example")
    with Postfix(MILTERS) as postfix:
        configure(postfix.home, opendmarc=opendmarc)
        done = run("doctor", "--config", config, "--postfix", postfix.folder, expect=None)
    assert ("believes a forged SPF pass" in done.stdout) == (not opendmarc)


@pytest.mark.parametrize("is_safe", [True, False])
def test_the_same_under_sendmail(tmp_path, is_safe):
    need(str(SENDMAIL), "m4")
    lines = SENDMAIL_MC if is_safe else SENDMAIL_MC.replace(", F=T", "")
    with Sendmail(f"define(`confDOMAIN_NAME', `mx.example.org')dnl\n{lines}") as sendmail:
        (cf := tmp_path / "mail/sendmail.cf").parent.mkdir()
        cf.write_bytes(sendmail.cf.read_bytes())
    configure(tmp_path)
    proposal, finding = advice(tmp_path, "--sendmail", cf)
    assert (SETTING in proposal) == (finding["level"] == "ok") == is_safe
