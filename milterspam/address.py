"""Socket addresses, as Postfix and Sendmail spell them."""

import os
from typing import NamedTuple

_LONGEST_UNIX_PATH = 107


class Address(NamedTuple):
    path: str = ""
    host: str = ""
    port: int = 0

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"unix:{self.path}" if self.path else f"inet:{host}:{self.port}"

    def for_sendmail(self) -> str:
        family = "inet6" if ":" in self.host else "inet"
        return f"unix:{self.path}" if self.path else f"{family}:{self.port}@{self.host}"


def parse_address(spec: str) -> Address:
    """A port with no host means loopback. Raises ValueError."""
    scheme, _, rest = ("unix", "", spec) if spec.startswith("/") else spec.partition(":")
    if scheme.lower() in ("unix", "local") and rest:
        if len(os.fsencode(rest)) > _LONGEST_UNIX_PATH:
            raise ValueError(f"is too long: a socket's path holds {_LONGEST_UNIX_PATH} bytes")
        return Address(path=rest)
    if "@" in rest:
        port, _, host = rest.partition("@")
    else:
        host, _, port = rest.rpartition(":")
    if scheme.lower() in ("inet", "inet6") and port.isdecimal() and 0 < int(port) < 2**16:
        loopback = "::1" if scheme.lower() == "inet6" else "127.0.0.1"
        return Address(host=host.strip("[]") or loopback, port=int(port))
    raise ValueError("must be unix:PATH, inet:HOST:PORT or inet:PORT@HOST")
