"""`demo`: the whole job on bundled mail."""

import signal
from argparse import Namespace

from .. import config
from ..demo import playground, show
from .common import say, settings
from .listening import loopback


def run(options: Namespace) -> None:
    settings(options)  # the demo uses none, but a bad file is an error here as everywhere
    if options.console:
        _console(options)
        return
    for line in show():
        if not options.quiet:
            say(line)


def _console(options: Namespace) -> None:
    from ..console.app import listen, serve
    from ..console.site import Site
    from ..demo.month import fill
    from .console import announce

    for stop in signal.SIGTERM, signal.SIGHUP:  # so that the daemon and its folder go too
        signal.signal(stop, signal.default_int_handler)
    with listen(loopback(options.listen)) as listener, playground() as place:
        if not options.quiet:
            print("Training on model-written mail, and replaying it over a month...", flush=True)
        fill(place)
        with place.serving():
            path = str(place.config_file)
            site = Site(lambda: config.load(path), ["--config", path], ["status"], is_demo=True)
            serve(site, listener, announce)
