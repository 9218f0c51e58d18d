"""Find this machine's MTA, its Dovecot and its mailboxes."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from ..config import DEFAULT_FILE
from ..errors import UserError, describe
from ..mailboxes.folders import find_mailboxes
from ..mailboxes.listing import is_maildir
from . import dovecot, sendmail
from .mta import Mta
from .postfix import Postfix
from .system import find_program

NONE = "none"
_STORES = ("/var/vmail", "/var/mail/vhosts", "/var/mail", "/srv/vmail", "/srv/mail", "/home/vmail")
_DBOX = ("sdbox", "mdbox", "dbox")
_LAYOUTS = ("*/*/Maildir", "*/Maildir", "*/*", "*")


class Machine(NamedTuple):
    config_file: Path
    mta: Mta | None
    dovecot: dovecot.Dovecot | None
    dovecot_trouble: str = ""  # why the usual one could not be read


def find_machine(
    config_file: str | None = None,
    postfix_folder: str | None = None,
    sendmail_file: str | None = None,
    dovecot_file: str | None = None,
) -> Machine:
    """What is not named is looked for in its usual place."""
    path = Path(os.path.abspath(config_file or DEFAULT_FILE))
    mta = _find_mta(postfix_folder, sendmail_file)
    if dovecot_file and dovecot_file != NONE:
        return Machine(path, mta, dovecot.Dovecot(dovecot_file))
    if not (find_program("doveconf") and os.access(dovecot.USUAL_FILE, os.R_OK)):
        return Machine(path, mta, None)
    try:
        return Machine(path, mta, dovecot.Dovecot(dovecot.USUAL_FILE))
    except (UserError, OSError) as error:
        return Machine(path, mta, None, describe(error))


def _find_mta(postfix_folder: str | None, sendmail_file: str | None) -> Mta | None:
    if sendmail_file:
        return sendmail.Sendmail(sendmail_file)
    if (postfix := Postfix(postfix_folder)).is_installed:
        return postfix
    if postfix_folder:
        raise UserError(f"--postfix: postconf cannot read a configuration in {postfix_folder}")
    return sendmail.Sendmail(sendmail.USUAL_FILE) if os.path.exists(sendmail.USUAL_FILE) else None


def find_mail(machine: Machine) -> list[str]:
    """For `mailboxes`: where Dovecot or the MTA says that mail is, and the usual places."""
    driver, pattern = machine.dovecot.store() if machine.dovecot else ("", "")
    stores = list(filter(None, (machine.mta and machine.mta.mail_store(), *_STORES)))
    homes = [f"{store}/{users}" for store in stores for users in ("*/*", "*")] + ["/home/*"]
    places = [home + pattern[1:] for home in homes] if pattern[:1] == "~" else [pattern]
    if machine.dovecot and (driver in _DBOX or machine.dovecot.encrypts_mail):
        return _through_dovecot(places, driver, machine.dovecot)
    choices = [places] if driver == "maildir" and pattern else []
    choices += [[f"{store}/{layout}" for layout in _LAYOUTS] for store in stores]
    choices.append(["/home/*/Maildir"])
    globs: list[str] = []
    for patterns in choices:
        best = max(patterns, key=lambda pattern: len(maildirs([pattern])))
        known = maildirs(globs)
        if (roots := maildirs([best])) and not any(
            f"{a}/".startswith(f"{b}/") for a in roots for b in known
        ):
            globs.append(best)
    return globs


def _through_dovecot(places: list[str], driver: str, server: dovecot.Dovecot) -> list[str]:
    """Only Dovecot can read these stores. Their folders tell who the users are."""
    mark = "mailboxes" if driver in _DBOX else "cur"
    best = max(places, key=lambda place: len(glob.glob(f"{place}/{mark}")))
    where = "" if str(server.file) == dovecot.USUAL_FILE else f"?config={server.file}"
    return [f"doveadm:{best}{where}"] if glob.glob(f"{best}/{mark}") else []


def maildirs(patterns: list[str]) -> list[str]:
    roots = (mailbox.root for mailbox in find_mailboxes(tuple(patterns)))
    return [root for root in roots if is_maildir(root) and not is_maildir(os.path.dirname(root))]
