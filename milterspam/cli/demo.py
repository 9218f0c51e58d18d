"""`demo`: the whole job on bundled mail."""

from argparse import Namespace

from ..demo import show
from .common import say, settings


def run(options: Namespace) -> None:
    settings(options)  # the demo uses none, but a bad file is an error here as everywhere
    for line in show():
        if not options.quiet:
            say(line)
