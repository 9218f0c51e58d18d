"""The `--listen` flag of the commands that serve this machine alone."""

import ipaddress

from ..address import Address, parse_address
from ..errors import UserError


def loopback(text: str) -> Address:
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
