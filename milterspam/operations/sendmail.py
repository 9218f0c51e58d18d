"""Sendmail's configuration, as sendmail.cf tells it."""

import re
from collections.abc import Iterator
from pathlib import Path
from socket import getfqdn

from ..address import Address
from ..config import Config
from .findings import Finding, critical, ok
from .mta import Milter, Mta, leads_to

USUAL_FILE = "/etc/mail/sendmail.cf"


class Sendmail(Mta):
    name = "Sendmail"

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._text = self._path.read_text("latin-1")
        lists = re.findall(r"^O (?:.*,\s*)?InputMailFilters\s*=(.*)", self._text, re.M)
        self._order = used = list(dict.fromkeys(re.findall(r"[^\s,;]+", " ".join(lists))))
        self._milters = {
            name: dict(re.findall(r"\b([SF])\w*=([^,\s]*)", fields))
            for name, fields in re.findall(r"^X([^\s,]+)\s*,(.*)", self._text, re.M)
            if name in used
        }

    def filters(self) -> list[str]:
        """With ports spelt as for Postfix, by which well-known filters are told."""
        return [
            f"{name} at {re.sub(r':([0-9]+)@(.*)', _swapped, fields.get('S', ''))}"
            for name, fields in self._milters.items()
        ]

    def milters(self) -> list[Milter]:
        used = filter(None, map(self._milters.get, self._order))
        return [Milter(fields.get("S", ""), "/", not fields.get("F")) for fields in used]

    def host_name(self) -> str:
        named = re.search(r"^Dj([\w.-]+)$", self._text, re.M)
        return named[1] if named else getfqdn()

    def neighbours_folder(self) -> Path:
        return self._path.absolute().parent.parent

    def own_networks(self) -> list[str]:
        """Sendmail writes 192.168 for 192.168.0.0/16."""
        tables = (self._path.parent / name for name in ("access", "relay-domains"))
        text = "\n".join(table.read_text("latin-1") for table in tables if table.is_file())
        found = re.findall(r"^(?:Connect:)?(\d+(?:\.\d+){0,3})(?:\s+RELAY)?[ \t]*$", text, re.M)
        return [f"{net}{'.0' * (3 - net.count('.'))}/{8 * (net.count('.') + 1)}" for net in found]

    def steps(self, socket: Address) -> list[str]:
        if self._fields_for(socket):
            return []
        return [
            f"# Add to {self._path.with_suffix('.mc')}, before the MAILER lines:",
            f"#   {_mc_line(socket)}",
            f"make -C {self._path.parent} && systemctl restart sendmail",
        ]

    def findings(self, config: Config) -> Iterator[Finding]:
        socket = config.socket
        cure = f"put {_mc_line(socket)} in sendmail.mc, rebuild sendmail.cf and restart Sendmail"
        if not (fields := self._fields_for(socket)):
            yield critical("mta", f"{self._path} does not use the milter, {socket}", cure)
        else:
            yield ok("mta", f"Sendmail sends mail through {fields['S']}")
            if flag := fields.get("F"):
                text = f"F={flag} stops mail whenever the filter is down"
                yield critical("default-action", text, cure)
        folders = Path(socket.path).absolute().parents if socket.path else ()
        unsafe = [folder for folder in folders if folder.exists() and folder.stat().st_mode & 0o022]
        if unsafe:
            yield critical(
                "socket-access",
                f"Sendmail refuses a socket under {unsafe[0]}, which others may write to",
                f"use `socket: {Config.socket}` or unix:/run/milterspam/milter.sock",
            )
        yield from self.clashes(config)

    def _fields_for(self, socket: Address) -> dict[str, str]:
        ours = (each for each in self._milters.values() if leads_to(each.get("S", ""), socket))
        return next(ours, {})


def _swapped(spec: re.Match[str]) -> str:
    return f":{spec[2]}:{spec[1]}"


def _mc_line(socket: Address) -> str:
    fields = f"S={socket.for_sendmail()}, T=C:10s;S:30s;R:30s;E:2m"
    return f"INPUT_MAIL_FILTER(`milterspam', `{fields}')dnl"
