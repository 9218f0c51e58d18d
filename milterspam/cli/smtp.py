"""`smtp`: try the milter with no MTA."""

import ipaddress
from argparse import Namespace

from ..address import Address, parse_address
from ..errors import UserError
from ..smtp import serve
from .common import settings


def run(options: Namespace) -> None:
    serve(_loopback(options.listen), settings(options).socket, options.maildir, options.quiet)


def _loopback(text: str) -> Address:
    try:
        address = parse_address(
            f"inet:{text.removeprefix('inet:')}".replace("localhost", "127.0.0.1")
        )
        if ipaddress.ip_address(address.host).is_loopback:
            return address
    except ValueError:
        pass
    raise UserError(
        f"--listen: {text!r} must be a port, or a loopback address such as 127.0.0.1:8025"
    )
