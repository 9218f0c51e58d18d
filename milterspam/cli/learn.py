"""`learn`: file corrections, which count at once; list them; take them back."""

import json
import os
import pwd
import time
from argparse import Namespace

from ..config import Config
from ..errors import UserError, describe
from ..mailboxes import corrections, wrappers
from ..mailboxes.corrections import Filed
from ..mailboxes.formats import is_mail
from ..mailboxes.left_out import LeftOut, UnreadableError
from ..mailboxes.listing import filed_as, list_path
from ..mailboxes.roles import Role
from ..mailboxes.sources import mailbox_of
from ..reading.headers import subject_and_sender
from ..training.reporting import Reporting, ReportSettings, administrators, user_name
from .common import passed_over, say, settings, standard_input, warn


class _NothingToLearnError(Exception):
    pass


def run(options: Namespace) -> int:
    config = settings(options)
    reporting = Reporting(config.part(ReportSettings))
    if options.spam or options.ham:
        return _file(options, config, reporting)
    if options.paths:
        raise UserError(f"give --spam or --ham to learn from {options.paths[0]}")
    if options.list:
        _list(_pending(config.model, options.mailbox), reporting, options.json)
        return 0
    if options.undo:
        pending = {filed.id: filed for filed in _pending(config.model, options.mailbox)}
        if unknown := [each for each in options.undo if each not in pending]:
            raise UserError(
                f"no correction {unknown[0]} is pending (`learn --list` shows those that are); "
                "once a training has learned one, report the message as the other class"
            )
        reporting.undo([pending[each] for each in options.undo])
        outcome = f"Took back {len(set(options.undo))}."
    else:
        outcome = f"{reporting.catch_up()} more now count."
    if not options.quiet:
        say(outcome)
    return 0


def _file(options: Namespace, config: Config, reporting: Reporting) -> int:
    mailbox = options.mailbox or os.environ.get("USER") or user_name(os.getuid())
    is_unnamed = not options.mailbox and not (os.getuid() and _is_virtual(os.environ.get("USER")))
    most, paths = config.max_message_bytes, options.paths or ["-"]
    filed, failures, forwards, delay = 0, 0, [], ""
    left_out, role = LeftOut(), Role.SPAM if options.spam else Role.HAM
    listed = [each for path in paths if path != "-" for each in list_path(path, left_out)]
    for stored in [None] * ("-" in paths) + [
        each.stored for each in filed_as(role, listed, left_out)
    ]:
        name = stored.name if stored else "standard input"
        try:
            raw = stored.read(most) if stored else standard_input(most)
            messages = _to_learn(raw, options.attached)
        except (UnreadableError, _NothingToLearnError) as error:
            warn(f"{name}: not filed: {error}")
            failures += 1
            continue
        if not options.attached and _is_forward(raw):
            forwards.append(name)
        for message in messages:
            report = corrections.file_correction(
                config.model, message, options.spam, mailbox, claims_authority=is_unnamed
            )
            delay = delay or reporting.try_digest(report, message)
        filed += len(messages)
    if forwards:
        others = f" (and {len(forwards) - 1:,} more)" * (len(forwards) > 1)
        warn(
            f"{forwards[0]}{others} has mail attached, and was filed whole, under its forwarder's "
            "name; to learn what is attached instead, use --attached"
        )
    if not options.quiet:
        warn(*passed_over(left_out))
    if not filed and not failures:
        raise UserError(f"no messages in {', '.join(paths)}")
    may_administer = os.getuid() in administrators(config.model)
    if filed and may_administer and not delay:
        reporting.catch_up()
    if filed and not options.quiet:
        whose = "for everyone" if is_unnamed and may_administer else f"for {mailbox}"
        when = "for the next training" if delay else f"counting at once {whose}"
        say(f"Filed {filed} as {'spam' if options.spam else 'ham'}, {when}.")
        warn(*filter(None, [delay]))
        if options.mailbox and reporting.is_unlisted(mailbox):
            warn(f"the last training found no mailbox named {mailbox}; is it spelt right?")
        if not os.path.exists(config.model):
            say(f"There is no model at {config.model} yet; if yours is elsewhere, use --model.")
    return int(failures > 0)


def _pending(model_path: str, mailbox: str | None) -> list[Filed]:
    try:
        pending = corrections.pending(model_path)
    except PermissionError as error:
        raise UserError(f"{describe(error)}; run this as root, or as the user who trains") from None
    return [
        filed
        for filed in pending
        if not mailbox or mailbox_of(mailbox.lower(), [filed.mailbox]) == filed.mailbox
    ]


def _list(pending: list[Filed], reporting: Reporting, wants_json: bool) -> None:
    if not wants_json:
        heading = f"{'id':<12}{'filed':<18}{'as':<6}{'by':<26}from, subject"
        say(heading if pending else "No correction waits for a training.")
    for filed in pending:
        try:
            subject, sender = subject_and_sender(filed.read(2**16))
        except UnreadableError as error:
            subject, sender = "", f"({error})"
        label = "spam" if filed.is_spam else "ham"
        is_administrators = reporting.is_administrators(filed)
        if wants_json:
            facts = {"id": filed.id, "time": filed.time, "label": label, "mailbox": filed.mailbox}
            facts |= {"administrator": is_administrators, "from": sender, "subject": subject}
            print(json.dumps(facts))
        else:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(filed.time))
            who = filed.mailbox + " (administrator)" * is_administrators
            say(f"{filed.id:<12}{when:<18}{label:<6}{who:<25} {sender[:40]}, {subject[:60]}")


def _to_learn(raw: bytes, only_attached: bool) -> list[bytes]:
    if not is_mail(raw):
        raise _NothingToLearnError("it is not a mail message" if raw else "it is empty")
    if not (messages := wrappers.attached(raw) if only_attached else [raw]):
        raise _NothingToLearnError("no message is attached to it; forward it as an attachment")
    return messages


def _is_forward(raw: bytes) -> bool:
    lower = raw.lower()
    return (b"message/" in lower or b".eml" in lower) and wrappers.is_forward(raw)


def _is_virtual(login: str | None) -> bool:
    """Dovecot puts the mailbox's login in USER, and runs its hooks as the user who trains."""
    try:
        return bool(login and not pwd.getpwnam(login))
    except KeyError:
        return True
