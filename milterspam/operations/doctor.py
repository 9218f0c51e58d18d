"""The classic faults of a set-up, each with its cure."""

import os
from collections import Counter
from collections.abc import Iterator

from ..config import Config
from ..errors import UserError, describe
from ..filter import GTUBE
from ..mailboxes.kept import KeptMail
from ..mailboxes.samples import Gathering, LastRun
from ..mailboxes.stored import UnreadableError
from ..milter.client import Client, Message
from ..milter.codec import ProtocolError
from ..policy import OBSERVER_HEADER
from ..training.learner import FEWEST_OF_A_CLASS
from .findings import Finding, critical, ok, warning
from .mta import Mta
from .status import Status

_FILES_OPENED = 200
_ENOUGH_MAIL = 20  # to say that all of it looks local
_MOUNT = "mount the mail store, or correct `mailboxes`"
_FETCHMAIL = "/etc/fetchmailrc"
_TEST = Message([(b"Subject", b"milterspam doctor")], GTUBE + b"\n")


def examine(config: Config, status: Status, mta: Mta | None) -> Iterator[Finding]:
    yield from status.findings()
    if status.daemon:
        yield _test_message(config)
    if mta:
        yield from mta.findings(config)
    else:
        cure = "name its configuration with --postfix DIR or --sendmail FILE"
        yield warning("mta", "neither Postfix nor Sendmail was found", cure)
    yield from _local_mail(config, status)
    yield from _mailboxes(config)
    if os.path.exists(config.model) and os.stat(config.model).st_mode & 0o006:
        text = "any user may open the model, which is made from private mail"
        yield warning("model-privacy", text, f"chmod 640 {config.model}")


def _test_message(config: Config) -> Finding:
    cure = "see `journalctl -u milterspam`, and restart the daemon"
    try:
        with Client(config.socket, timeout=10) as client:
            answer = client.offer(_TEST, "doctor@example.net", ["postmaster"], i="DOCTOR")
    except (OSError, ProtocolError) as error:
        return critical("test-message", f"the test message got no verdict: {describe(error)}", cure)
    outcome = answer.refusal or answer.added("X-Spam-Status") or answer.added(OBSERVER_HEADER)
    if not outcome.startswith(("Yes", "550")):
        return critical("test-message", f"the test spam was not caught: {outcome}", cure)
    return ok("test-message", f"the test spam came back as: {outcome}")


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
    if not config.mailboxes:
        yield ok("mailboxes", "none is configured: `train` needs --spam and --ham")
        return
    gathering = Gathering()
    try:
        gathering.add_mailboxes(config, LastRun())
    except UserError as error:
        yield critical("mailboxes", str(error), _MOUNT)
        return
    for text in gathering.warnings:
        yield warning("mailbox-glob", text, _MOUNT)
    samples, failures = gathering.samples, Counter[str]()
    for sample in (opened := samples[:: max(1, len(samples) // _FILES_OPENED)]):
        try:
            sample.stored.read(2**12)
        except UnreadableError as error:
            failures[str(error)] += 1
    del failures["vanished"]
    for reason, count in failures.items():
        finding = critical if 2 * count > len(opened) else warning
        cure = "train as a user who may read the mailboxes, or delete the damaged files"
        if reason == "encrypted":
            cure = "export a plain copy with `doveadm backup`, and name that in `mailboxes`"
        yield finding("mailboxes", f"{count} of {len(opened)} files tried: {reason}", cure)
    spam = sum(sample.is_spam for sample in samples)
    text = f"{spam:,} spam in Junk and {len(samples) - spam:,} read ham"
    has_kept_spam = os.path.isdir(KeptMail(config).folder)
    if len(samples) - spam < FEWEST_OF_A_CLASS or (spam < FEWEST_OF_A_CLASS and not has_kept_spam):
        yield critical(
            "mailboxes",
            f"the mailboxes are empty or nearly so: {text}",
            f"training needs {FEWEST_OF_A_CLASS} of each; `milterspam train --dry-run` shows each "
            "folder's role, and `junk_folders` and `ham_folders` change it",
        )
    elif not failures:
        yield ok("mailboxes", text)
