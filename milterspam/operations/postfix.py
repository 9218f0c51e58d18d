"""Postfix's configuration, as `postconf` tells it."""

import ipaddress
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..address import Address
from ..config import Config
from .findings import Finding, critical, ok, warning
from .mta import Milter, Mta, leads_to
from .system import WRITE, obstacle, output_of

_ACTION = re.compile(r"default_action\s*=\s*(\w+)")
_TRANSPORTS = ("virtual_transport", "local_transport", "mailbox_transport", "mailbox_command")
_TEXT_TABLES = ("cidr", "hash", "btree", "lmdb", "cdb", "texthash", "regexp", "pcre")


class Postfix(Mta):
    name = "Postfix"

    def __init__(self, folder: str | None) -> None:
        self._where = ["-c", folder] if folder else []
        self._main = self._table("-x")
        servers = [line.split() for line in self._lines("-M") if line.split()[7:8] == ["smtpd"]]
        public = [s for s in servers if s[1] == "pass" or s[0].split(":")[-1] in ("smtp", "25")]
        server = (public or servers or [["smtp", "inet", "n", "-", "n"]])[0]
        self._service = f"{server[0]}/{server[1]}/"
        self._public = [f"{name}/{kind}/" for name, kind, *_ in public or [server]]
        self._overrides = self._table("-xP")
        is_old = self._main.get("compatibility_level") == "0"
        self._is_chrooted = server[4] == "y" or (server[4] == "-" and is_old)
        self._queue = self._main.get("queue_directory", "")

    @property
    def is_installed(self) -> bool:
        return bool(self._main)

    def filters(self) -> list[str]:
        others = map(self._setting, ("content_filter", "smtpd_proxy_filter", "mailbox_command"))
        return [*self._milters(), *filter(None, others)]

    def milters(self) -> list[Milter]:
        return [
            Milter(_spec(entry), self._root_for(entry), self._default_action(entry) == "accept")
            for entry in self._milters()
        ]

    def host_name(self) -> str:
        return self._setting("myhostname")

    def neighbours_folder(self) -> Path:
        return Path(self._main.get("config_directory", "/etc/postfix")).parent

    def own_networks(self) -> list[str]:
        return _entries(self._setting("mynetworks"))

    def steps(self, socket: Address) -> list[str]:
        return [] if self._entry_for(socket) else [self._attaching(socket)]

    def findings(self, config: Config) -> Iterator[Finding]:
        socket = config.socket
        if socket.path and self._is_chrooted and not self._inside_queue(socket.path):
            yield critical(
                "chroot",
                f"smtpd runs in a chroot, {self._queue}, and cannot reach {socket.path}",
                f"use `socket: {Config.socket}`, or unix:{self._queue}/milterspam/milter.sock",
            )
        elif not (entry := self._entry_for(socket)):
            is_misspelt = any(leads_to(_spec(each), socket) for each in self._milters())
            problem = "names the socket by its path outside smtpd's chroot"
            text = problem if is_misspelt else f"does not name the milter, {socket}"
            check = "chroot" if is_misspelt else "mta"
            yield critical(check, f"smtpd_milters {text}", self._attaching(socket))
        else:
            yield ok("mta", f"Postfix sends mail through {_spec(entry)}")
            if (action := self._default_action(entry)) != "accept":
                text = f"the default action is {action}: mail stops whenever the filter is down"
                yield critical("default-action", text, self._attaching(socket))
        user = self._setting("mail_owner")
        root = self._queue if self._is_chrooted else "/"
        if socket.path and (place := obstacle(user, socket.path, WRITE, root)):
            cure = f"set `socket_group: {user}` and `socket_mode: 0660`, and restart the daemon"
            yield critical(
                "socket-access",
                f"{place} is closed to the user {user}",
                f"chmod o+x {place}" if place.is_dir() else cure,
            )
        if self._setting("smtpd_proxy_filter"):
            text = "with smtpd_proxy_filter set, Postfix shows a milter no content"
            yield critical("proxy", text, "attach the milter to the smtpd behind the proxy")
        yield from self.bypasses(config)
        yield from self.clashes(config)

    def bypasses(self, config: Config) -> Iterator[Finding]:
        if not self._entry_for(config.socket):
            return
        for service in self._public:
            if "no_milters" in _entries(self._setting("receive_override_options", service)):
                is_own = f"{service}receive_override_options" in self._overrides
                yield critical(
                    "mta-bypass",
                    f"no_milters keeps the mail of {service.rstrip('/')} from every milter",
                    "take no_milters out of receive_override_options in "
                    f"{'master.cf' if is_own else 'main.cf'}, and run `postfix reload`",
                )
        tables = (_entries(self._setting("smtpd_milter_maps", each)) for each in self._public)
        for table in dict.fromkeys(table for listed in tables for table in listed):
            if clients := self._clients_led_past(table, config):
                yield warning(
                    "mta-bypass",
                    f"smtpd_milter_maps ({table}) sets other milters for {', '.join(clients[:5])}",
                    f"add {config.socket} to those entries, or the clients to trusted_networks",
                )

    def mail_store(self) -> str:
        return self._main.get("virtual_mailbox_base", "")

    def may_deliver_to_dovecot(self) -> bool:
        """Not if all local mail is left to Postfix's own delivery agents."""
        tables = "transport_maps", "mailbox_transport_maps", "mailbox_command_maps", "relay_domains"
        if any(self._main.get(name) for name in tables):
            return True
        agents = {self._main.get(name, "").partition(":")[0] for name in _TRANSPORTS}
        return not agents <= {"", "local", "virtual"}

    def _clients_led_past(self, table: str, config: Config) -> list[str]:
        kind, _, path = table.partition(":")
        if kind not in _TEXT_TABLES or not os.access(path, os.R_OK):
            return ["the clients that it lists"]
        text = re.sub(r"(?m)^\s*#.*", "", Path(path).read_text(errors="replace"))
        rows = re.findall(r"(?m)^(?!if\s)(\S+)[ \t]+(.*)", re.sub(r"\n+[ \t]+", " ", text))
        return [
            client
            for client, milters in rows
            if not self._entry_for(config.socket, _entries(milters))
            and not _is_trusted(client, config)
        ]

    def _lines(self, flag: str) -> list[str]:
        return (output_of("postconf", *self._where, flag) or "").splitlines()

    def _table(self, flag: str) -> dict[str, str]:
        pairs = (line.partition(" =") for line in self._lines(flag))
        return {name: value.strip() for name, _, value in pairs}

    def _setting(self, name: str, service: str = "") -> str:
        return self._overrides.get((service or self._service) + name, self._main.get(name, ""))

    def _milters(self) -> list[str]:
        return _entries(self._setting("smtpd_milters"))

    def _entry_for(self, socket: Address, among: list[str] | None = None) -> str:
        for entry in self._milters() if among is None else among:
            if leads_to(_spec(entry), socket, self._root_for(entry)):
                return entry
        return ""

    def _root_for(self, entry: str) -> str:
        is_relative = ":/" not in _spec(entry)
        return self._queue if self._is_chrooted or is_relative else "/"

    def _default_action(self, entry: str) -> str:
        own = _ACTION.search(entry)
        return own[1] if own else self._setting("milter_default_action")

    def _inside_queue(self, path: str) -> str:
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self._queue))
        return "" if relative.startswith("..") else relative

    def _attaching(self, socket: Address) -> str:
        inside = socket.path and self._inside_queue(socket.path)
        ours = f"{{ {f'unix:{inside}' if inside else socket}, default_action=accept }}"
        old, override = self._entry_for(socket), f"{self._service}smtpd_milters"
        entries = [ours if e == old or leads_to(_spec(e), socket) else e for e in self._milters()]
        if ours not in entries and override not in self._overrides:  # any $name stays a name
            entries = _entries(self._table("-n").get("smtpd_milters", ""))
        value = ", ".join(dict.fromkeys([*entries, ours]))
        command = ["postconf", *self._where, "-e", f"smtpd_milters = {value}"]
        commands = [command, ["postfix", *self._where, "reload"]]
        if override in self._overrides:
            command[-1] = f"milterspam_milters = {value}"  # an override cannot hold spaces
            commands.insert(1, ["postconf", *self._where, "-P", f"{override}=$milterspam_milters"])
        return " && ".join(map(shlex.join, commands))


def _entries(value: str) -> list[str]:
    """The items of a list. Spaces and commas part them, but not within braces, which nest."""
    entries, depth = [""], 0
    for character in value:
        depth += (character == "{") - (character == "}")
        if depth <= 0 and (character.isspace() or character == ","):
            entries.append("")
        else:
            entries[-1] += character
    return list(filter(None, entries))


def _is_trusted(client: str, config: Config) -> bool:
    with suppress(ValueError):
        network = ipaddress.ip_network(client.replace("[", "").replace("]", ""), strict=False)
        return any(network[0] in own and network[-1] in own for own in config.trusted_networks)
    return False


def _spec(entry: str) -> str:
    return re.split(r"[\s,]", entry.strip("{} \t"))[0]
