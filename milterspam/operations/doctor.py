"""The classic faults of a set-up, each with its cure."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator

from ..config import Config, load
from ..daemon.service import TEST_QUEUE_ID
from ..errors import UserError, describe
from ..filter import GTUBE
from ..mailboxes import kept
from ..mailboxes.left_out import Concern, Reason
from ..mailboxes.sources import StoreSettings
from ..mailboxes.survey import survey
from ..milter.client import Client, Message
from ..milter.codec import ProtocolError
from ..policy import OBSERVER_HEADER
from ..training.learner import FEWEST_OF_A_CLASS
from .discovery import Machine
from .dovecot_rules import Rules, are_declined, rules_file
from .findings import Finding, critical, ok, warning
from .installation import command
from .status import Status
from .units import choose_trainer, unit_files
from .verifiers import Verifiers
from .written import State, state_of

_ENOUGH_MAIL = 20  # to say that all of it looks local
_MOUNT = "mount the mail store, or correct `mailboxes`"
_OPEN = "train as a user who may read the mailboxes, or delete the damaged files"
_CURES = dict.fromkeys(
    (Reason.ENCRYPTED, Reason.FOREIGN), "put doveadm: before the users' folders in `mailboxes`"
)
_FETCHMAIL = "/etc/fetchmailrc"
_TEST = Message([(b"Subject", b"milterspam doctor")], GTUBE + b"\n")


def glance(config: Config, status: Status, machine: Machine) -> Iterator[Finding]:
    """For `status`, which also runs where the MTA and Dovecot are nothing to do with us."""
    yield from status.findings()
    if machine.mta:
        yield from machine.mta.bypasses(config)
    if rules_file(machine.config_file).exists():
        yield from _dovecot(machine)


def examine(config: Config, status: Status, machine: Machine) -> Iterator[Finding]:
    yield from status.findings()
    if status.daemon:
        yield _test_message(config)
    if machine.mta:
        yield from machine.mta.findings(config)
    else:
        cure = "name its configuration with --postfix DIR or --sendmail FILE"
        yield warning("mta", "neither Postfix nor Sendmail was found", cure)
    yield from Verifiers(machine.mta, config).findings()
    yield from _dovecot(machine)
    yield from _units(machine)
    yield from _local_mail(config, status)
    yield from _mailboxes(config)
    if os.path.exists(config.model) and os.stat(config.model).st_mode & 0o006:
        text = "any user may open the model, which is made from private mail"
        yield warning("model-privacy", text, f"chmod 640 {config.model}")


def _test_message(config: Config) -> Finding:
    cure = "see `journalctl -u milterspam`, and restart the daemon"
    try:
        with Client(config.socket, timeout=10) as client:
            answer = client.offer(_TEST, "doctor@example.net", ["postmaster"], i=TEST_QUEUE_ID)
    except (OSError, ProtocolError) as error:
        return critical("test-message", f"the test message got no verdict: {describe(error)}", cure)
    outcome = answer.refusal or answer.added("X-Spam-Status") or answer.added(OBSERVER_HEADER)
    if not outcome.startswith(("Yes", "550")):
        return critical("test-message", f"the test spam was not caught: {outcome}", cure)
    return ok("test-message", f"the test spam came back as: {outcome}")


def _as_set_up(machine: Machine) -> Config:
    """Without this command's flags, which `setup` did not see."""
    return load(str(machine.config_file)) if machine.config_file.exists() else Config()


def _dovecot(machine: Machine) -> Iterator[Finding]:
    path, dovecot = machine.config_file, machine.dovecot
    if are_declined(path) or os.geteuid():  # others may not read all of Dovecot's settings
        return
    if machine.dovecot_trouble:
        yield warning("dovecot", machine.dovecot_trouble, "mend that, and run `milterspam setup`")
    if not (dovecot and dovecot.is_running):
        return
    config = _as_set_up(machine)
    yield from Rules(dovecot, path, config, choose_trainer(config).user).findings()
    if machine.mta and not machine.mta.may_deliver_to_dovecot() and not config.observe:
        yield warning(
            "delivery",
            f"{machine.mta.name} delivers mail past Dovecot, so no rule files spam in Junk",
            "deliver by Dovecot's LMTP, as docs/dovecot.md shows",
        )


def _units(machine: Machine) -> Iterator[Finding]:
    if os.geteuid():  # others may not see who owns the mailboxes
        return
    config = _as_set_up(machine)
    files = unit_files(machine.config_file, config, choose_trainer(config))
    if old := [path.name for path, text in files.items() if state_of(path, text) is State.OUTDATED]:
        text = f"written for other settings or another release: {', '.join(old)}"
        yield warning("units", text, f"run `{shlex.join(command('setup', machine.config_file))}`")


def _local_mail(config: Config, status: Status) -> Iterator[Finding]:
    counts = Counter(status.daemon["counts"] if status.daemon else {})
    trusted = counts["trusted"] - counts["authenticated"]
    others = counts["spam"] + counts["ham"] + counts["unsure"] - counts["trusted"]
    if any(network.prefixlen == 0 for network in config.trusted_networks):
        text = "trusted_networks covers every address, so no mail is scored"
    elif trusted >= _ENOUGH_MAIL and trusted > 4 * others:
        text = f"{trusted} of {trusted + others} messages came from trusted_networks, unscored"
    elif os.path.exists(_FETCHMAIL) and any(net.is_loopback for net in config.trusted_networks):
        text = "fetchmail hands mail over from localhost, which is trusted and not scored"
    else:
        return
    cure = "if a proxy or fetchmail makes mail look local, take its address out of trusted_networks"
    yield warning("all-local", text, f"{cure} (`trusted_networks: []` trusts only SASL users)")


def _mailboxes(config: Config) -> Iterator[Finding]:
    if not (config.mailboxes or config.spam_traps):
        yield ok("mailboxes", "none is configured: `train` needs corrections, or --spam and --ham")
        return
    try:
        found = survey(config.part(StoreSettings))
    except UserError as error:
        yield critical("mailboxes", str(error), _MOUNT)
        return
    for entry in found.unmatched_mailboxes:
        yield warning("mailbox-glob", f"no mailbox matches {entry}", _MOUNT)
    for name in found.unmatched_junk_folders:
        cure = "spell it as `milterspam train --dry-run` lists it"
        yield warning("settings", f"no folder matches {name} in junk_folders", cure)
    for reason, count in found.failures.items():
        finding = critical if 2 * count > found.tried else warning
        text = f"{count} of {found.tried} files tried: {reason}"
        yield finding("mailboxes", text, _CURES.get(reason, _OPEN))
    for reason, names in found.left_out.names.items():
        if reason.concern is Concern.TROUBLE and reason not in found.failures:
            text = f"{reason.counted(found.left_out.counts[reason])}: {', '.join(names)}"
            yield warning("left-out", text, _CURES.get(reason, _OPEN))
    text = f"{found.spam:,} spam in Junk and {found.ham:,} read ham"
    has_kept_spam = os.path.isdir(kept.folder_of(config.model))
    if found.ham < FEWEST_OF_A_CLASS or (found.spam < FEWEST_OF_A_CLASS and not has_kept_spam):
        yield critical(
            "mailboxes",
            f"the mailboxes are empty or nearly so: {text}",
            f"training needs {FEWEST_OF_A_CLASS} of each; `milterspam train --dry-run` shows each "
            "folder's role, and `junk_folders` and `ham_folders` change it",
        )
    elif not found.failures:
        yield ok("mailboxes", text)
