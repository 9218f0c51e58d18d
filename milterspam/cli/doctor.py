"""`doctor`: what is wrong with the set-up, and how to mend it."""

from argparse import Namespace

from ..operations.discovery import find_machine
from ..operations.doctor import examine
from .status import report


def run(options: Namespace) -> int:
    places = options.config, options.postfix, options.sendmail, options.dovecot
    return report(options, lambda config, status: examine(config, status, find_machine(*places)))
