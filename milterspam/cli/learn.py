"""`learn`: file corrections for the next training."""

import os
import pwd
from argparse import Namespace
from types import ModuleType

from ..errors import UserError
from ..mailboxes.corrections import file_correction
from ..mailboxes.formats import is_mail
from ..mailboxes.left_out import LeftOut, UnreadableError
from ..mailboxes.listing import filed_as, list_path
from ..mailboxes.roles import Role
from .common import passed_over, say, settings, standard_input, warn


class _NothingToLearnError(Exception):
    pass


def run(options: Namespace) -> int:
    config = settings(options)
    mailbox, most = options.mailbox or _user_name(), config.max_message_bytes
    paths, filed, failures, forwards = options.paths or ["-"], 0, 0, []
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
            file_correction(config.model, message, options.spam, mailbox)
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
    if filed and not options.quiet:
        say(f"Filed {filed} as {'spam' if options.spam else 'ham'}, for the next training.")
        if not os.path.exists(config.model):
            say(f"There is no model at {config.model} yet; if yours is elsewhere, use --model.")
    return int(failures > 0)


def _to_learn(raw: bytes, only_attached: bool) -> list[bytes]:
    if not is_mail(raw):
        raise _NothingToLearnError("it is not a mail message" if raw else "it is empty")
    if not (messages := _wrappers().attached(raw) if only_attached else [raw]):
        raise _NothingToLearnError("no message is attached to it; forward it as an attachment")
    return messages


def _is_forward(raw: bytes) -> bool:
    lower = raw.lower()
    return (b"message/" in lower or b".eml" in lower) and _wrappers().is_forward(raw)


def _wrappers() -> ModuleType:
    """It brings the whole reader, and a mail client may be waiting for `learn` to end."""
    from ..mailboxes import wrappers

    return wrappers


def _user_name() -> str:
    """Dovecot puts the mailbox's login in USER."""
    try:
        return os.environ.get("USER") or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
