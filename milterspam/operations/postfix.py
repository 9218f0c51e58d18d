"""Postfix's configuration, as `postconf` tells it."""

import os
import re
import shlex
from collections.abc import Iterator

from ..address import Address
from ..config import Config
from .findings import Finding, critical, ok
from .mta import Mta, leads_to
from .system import WRITE, obstacle, output_of

_ENTRY = re.compile(r"\{[^}]*\}|[^\s,]+")
_ACTION = re.compile(r"default_action\s*=\s*(\w+)")


class Postfix(Mta):
    name = "Postfix"

    def __init__(self, folder: str | None) -> None:
        self._where = ["-c", folder] if folder else []
        self._main = self._table("-x")
        servers = [line.split() for line in self._lines("-M") if line.split()[7:8] == ["smtpd"]]
        public = [s for s in servers if s[1] == "pass" or s[0].split(":")[-1] in ("smtp", "25")]
        server = (public or servers or [["smtp", "inet", "n", "-", "n"]])[0]
        self._service = f"{server[0]}/{server[1]}/"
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

    def own_networks(self) -> list[str]:
        return _ENTRY.findall(self._setting("mynetworks"))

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
            own = _ACTION.search(entry)
            if (action := own[1] if own else self._setting("milter_default_action")) != "accept":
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
        yield from self.clashes(config)

    def _lines(self, flag: str) -> list[str]:
        return (output_of("postconf", *self._where, flag) or "").splitlines()

    def _table(self, flag: str) -> dict[str, str]:
        pairs = (line.partition(" =") for line in self._lines(flag))
        return {name: value.strip() for name, _, value in pairs}

    def _setting(self, name: str) -> str:
        return self._overrides.get(self._service + name, self._main.get(name, ""))

    def _milters(self) -> list[str]:
        return _ENTRY.findall(self._setting("smtpd_milters"))

    def _entry_for(self, socket: Address) -> str:
        for entry in self._milters():
            is_relative = ":/" not in _spec(entry)
            if leads_to(
                _spec(entry), socket, self._queue if self._is_chrooted or is_relative else "/"
            ):
                return entry
        return ""

    def _inside_queue(self, path: str) -> str:
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self._queue))
        return "" if relative.startswith("..") else relative

    def _attaching(self, socket: Address) -> str:
        inside = socket.path and self._inside_queue(socket.path)
        ours = f"{{ {f'unix:{inside}' if inside else socket}, default_action=accept }}"
        old = self._entry_for(socket)
        entries = [ours if e == old or leads_to(_spec(e), socket) else e for e in self._milters()]
        value = ", ".join(dict.fromkeys([*entries, ours]))
        command = ["postconf", *self._where, "-e", f"smtpd_milters = {value}"]
        commands = [command, ["postfix", *self._where, "reload"]]
        if (override := f"{self._service}smtpd_milters") in self._overrides:
            command[-1] = f"milterspam_milters = {value}"  # an override cannot hold spaces
            commands.insert(1, ["postconf", *self._where, "-P", f"{override}=$milterspam_milters"])
        return " && ".join(map(shlex.join, commands))


def _spec(entry: str) -> str:
    return re.split(r"[\s,]", entry.strip("{} \t"))[0]
