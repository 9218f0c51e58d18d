"""`setup`: write a config, and print the steps that are left."""

from argparse import Namespace

from .. import config
from ..operations.discovery import find_mailbox_globs, find_mta
from ..operations.setup import Trouble, require_unchanged, set_up
from .common import flags_of, say


def run(options: Namespace) -> None:
    flags = flags_of(options)
    config.parse_flags(flags)  # a bad one must not reach the file
    mta = find_mta(options.postfix, options.sendmail)
    path = options.config or config.DEFAULT_FILE
    require_unchanged(path, flags, options.globs)
    globs = options.globs or find_mailbox_globs(options.postfix)
    for line in list(set_up(path, flags, mta, globs)):
        if isinstance(line, Trouble) or not options.quiet:
            say(line)
