"""`learn`: file corrections for the next training."""

import os
import pwd
from argparse import Namespace

from ..errors import UserError
from ..mailboxes.corrections import file_correction
from ..mailboxes.left_out import Reason
from ..mailboxes.listing import LeftOut, list_path
from ..mailboxes.stored import UnreadableError, is_mail
from .common import say, settings, standard_input, warn


def run(options: Namespace) -> int:
    config = settings(options)
    mailbox, most = options.mailbox or _user_name(), config.max_message_bytes
    paths, filed, failures = options.paths or ["-"], 0, 0
    listed = [each.stored for path in paths if path != "-" for each in list_path(path, LeftOut())]
    for stored in [None] * ("-" in paths) + listed:
        try:
            raw = stored.read(most) if stored else standard_input(most)
            if not is_mail(raw):
                raise UnreadableError(
                    Reason.NOT_MAIL, "it is not a mail message" if raw else "it is empty"
                )
        except UnreadableError as error:
            warn(f"{stored.name if stored else 'standard input'}: not filed: {error}")
            failures += 1
        else:
            file_correction(config.model, raw, options.spam, mailbox)
            filed += 1
    if not filed and not failures:
        raise UserError(f"no messages in {', '.join(paths)}")
    if filed and not options.quiet:
        say(f"Filed {filed} as {'spam' if options.spam else 'ham'}, for the next training.")
        if not os.path.exists(config.model):
            say(f"There is no model at {config.model} yet; if yours is elsewhere, use --model.")
    return int(failures > 0)


def _user_name() -> str:
    """Dovecot puts the mailbox's login in USER."""
    try:
        return os.environ.get("USER") or pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
