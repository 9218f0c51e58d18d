"""`console`: the administrator's web page."""

from argparse import Namespace

from ..console.app import listen, serve
from ..console.site import Site
from .common import say, settings
from .listening import loopback


def run(options: Namespace) -> None:
    settings(options)
    check = ["doctor", *_flags(options, "socket", "postfix", "sendmail", "dovecot")]
    with listen(loopback(options.listen)) as listener:
        site = Site(lambda: settings(options), _flags(options, "config", "model"), check)
        serve(site, listener, announce)


def announce(url: str) -> None:
    say(f"The console is at {url}")
    print("Whoever has that address can read the history. Ctrl-C stops it.", flush=True)


def _flags(options: Namespace, *names: str) -> list[str]:
    given = vars(options)
    return [word for name in names if given[name] for word in (f"--{name}", given[name])]
