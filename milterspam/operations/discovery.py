"""Find this machine's MTA and its mailboxes."""

import os
import re

from ..errors import UserError
from ..mailboxes.folders import find_mailboxes
from ..mailboxes.listing import is_maildir
from .mta import Mta
from .postfix import Postfix
from .sendmail import USUAL_FILE, Sendmail
from .system import output_of

_STORES = ("/var/vmail", "/var/mail/vhosts", "/var/mail", "/srv/vmail", "/srv/mail", "/home/vmail")
_LAYOUTS = ("*/*/Maildir", "*/Maildir", "*/*", "*")


def find_mta(postfix_folder: str | None, sendmail_file: str | None) -> Mta | None:
    if sendmail_file:
        return Sendmail(sendmail_file)
    if (postfix := Postfix(postfix_folder)).is_installed:
        return postfix
    if postfix_folder:
        raise UserError(f"--postfix: postconf cannot read a configuration in {postfix_folder}")
    return Sendmail(USUAL_FILE) if os.path.exists(USUAL_FILE) else None


def find_mailbox_globs(postfix_folder: str | None) -> list[str]:
    """Where Dovecot or Postfix says that mail is, and then the usual places."""
    where = ["-c", postfix_folder] if postfix_folder else []
    base = (output_of("postconf", *where, "-xh", "virtual_mailbox_base") or "").strip()
    location = re.match(r"maildir:(/[^:\n]+)", output_of("doveconf", "-h", "mail_location") or "")
    choices = [[re.sub(r"%[\d.LU]*[a-z]|%\{[^}]*\}", "*", location[1])]] if location else []
    choices += [[f"{store}/{layout}" for layout in _LAYOUTS] for store in (base, *_STORES) if store]
    choices.append(["/home/*/Maildir"])
    globs: list[str] = []
    for patterns in choices:
        best = max(patterns, key=lambda pattern: len(_roots([pattern])))
        known = _roots(globs)
        if (roots := _roots([best])) and not any(
            f"{a}/".startswith(f"{b}/") for a in roots for b in known
        ):
            globs.append(best)
    return globs


def _roots(patterns: list[str]) -> list[str]:
    roots = (mailbox.root for mailbox in find_mailboxes(tuple(patterns)))
    return [root for root in roots if is_maildir(root) and not is_maildir(os.path.dirname(root))]
