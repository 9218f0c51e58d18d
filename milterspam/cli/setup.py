"""`setup`: write a config, and print the steps that are left."""

import sys
from argparse import Namespace

from .. import config
from ..operations.discovery import NONE, find_machine
from ..operations.dovecot_rules import decline
from ..operations.setup import Trouble, set_up
from .common import flags_of, say


def run(options: Namespace) -> None:
    flags = flags_of(options)
    config.parse_flags(flags)  # a bad one must not reach the file
    machine = find_machine(options.config, options.postfix, options.sendmail, options.dovecot)
    if options.dovecot == NONE:
        decline(machine.config_file)
    for line in set_up(machine, flags, options.globs or []):
        if isinstance(line, Trouble) or not options.quiet:
            say(line)
            sys.stdout.flush()  # a first training may take minutes
