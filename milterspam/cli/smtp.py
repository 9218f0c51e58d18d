"""`smtp`: try the milter with no MTA."""

from argparse import Namespace

from ..smtp import serve
from .common import settings
from .listening import loopback


def run(options: Namespace) -> None:
    serve(loopback(options.listen), settings(options).socket, options.maildir, options.quiet)
