"""OpenDKIM and OpenDMARC, with a DNS server that knows bank.example and shop.example.

It takes port 53 and binds over /etc/resolv.conf, so it runs only in namespaces of its own.
"""

import contextlib
import os
import subprocess
from pathlib import Path

from .processes import is_listening, running

IN_NAMESPACES = ["unshare", "--net", "--mount", "env", "OWN_NAMESPACES=1"]
BANKS_ADDRESS = "198.51.100.7"

_OPENDKIM = """\
Socket inet:{port}@127.0.0.1
Background no
Nameservers 127.0.0.1
Canonicalization relaxed/simple
Domain bank.example,shop.example
Selector s
KeyFile {folder}/key
RequireSafeKeys no
"""
_OPENDMARC = "Socket inet:{port}@127.0.0.1\nBackground false\n"


@contextlib.contextmanager
def dns(folder: Path):
    """shop.example has a DKIM key, but no SPF or DMARC record."""
    assert os.environ.get("OWN_NAMESPACES")
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    script = (
        "ip link set lo up && mount --bind resolv.conf /etc/resolv.conf && "
        "openssl genrsa -out key 1024 && openssl rsa -in key -pubout"
    )
    done = subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    key = "".join(done.stdout.decode().splitlines()[1:-1])
    records = {
        "s._domainkey.bank.example": f"v=DKIM1; k=rsa; p={key}",
        "s._domainkey.shop.example": f"v=DKIM1; k=rsa; p={key}",
        "s._domainkey.evil.example": f"v=DKIM1; k=rsa; p={key}",
        "_dmarc.bank.example": "v=DMARC1; p=reject",
        "bank.example": f"v=spf1 ip4:{BANKS_ADDRESS} -all",
    }
    command = ["dnsmasq", "-d", "-C", "/dev/null", "--no-resolv", "--no-hosts", "--local=/#/"]
    command += ["--listen-address=127.0.0.1", "--bind-interfaces"]
    command += [f"--txt-record={name},{text}" for name, text in records.items()]
    with running(command, lambda: is_listening(53)):
        yield


@contextlib.contextmanager
def verifiers(folder: Path, opendkim="", opendmarc=""):
    """On their usual ports, with these further settings. Mail from localhost is signed."""
    with contextlib.ExitStack() as stack:
        for name, flag, port, text in (
            ("opendkim", "-x", 8891, _OPENDKIM + opendkim),
            ("opendmarc", "-c", 8893, _OPENDMARC + opendmarc),
        ):
            path = folder / f"{name}.conf"
            path.write_text(text.format(port=port, folder=folder))
            command = [name, "-f", flag, path]
            started = running(command, lambda port=port: is_listening(port), stderr=None)
            stack.callback(stack.enter_context(started).kill)  # libmilter takes 5 s to stop
        yield
