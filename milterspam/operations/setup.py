"""Write a config and systemd units that fit this machine, and say what is left to do."""

import ipaddress
import json
import os
import pwd
import shlex
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from .. import config as configuration
from ..atomic import replacing
from ..config import DEFAULT_FILE, Config, Network
from ..errors import UserError
from ..mailboxes.folders import find_mailboxes
from .config_file import sample_config
from .mta import Mta
from .system import READ, WRITE, obstacle

DAEMON_USER = "milterspam"
_UNITS = Path(__file__).parent / "units"
_SHIPPED_PROGRAM = "/opt/milterspam/bin/milterspam"
_READ_ANYTHING = "CAP_DAC_READ_SEARCH"


class Trouble(str):
    """A line that is printed even under --quiet."""


def require_unchanged(path: str, flags: Mapping[str, str], globs: list[str] | None) -> None:
    """Flags that differ from an existing config would be dropped without a word."""
    if not os.path.exists(path):
        return
    config, wanted = configuration.load(path), configuration.parse_flags(_absolute(flags))
    if globs:
        wanted["mailboxes"] = tuple(map(os.path.abspath, globs))
    if changed := [key for key, value in wanted.items() if getattr(config, key) != value]:
        raise UserError(
            f"{path} exists and is never written over; set {' and '.join(changed)} there, "
            "or delete it and run this again"
        )


def set_up(path: str, flags: Mapping[str, str], mta: Mta | None, globs: list[str]) -> Iterator[str]:
    """Yields the lines to print. A config that exists, or an edited unit, is never written over."""
    path = os.path.abspath(path)
    yield f"MTA: {mta.name}" if mta else "MTA: neither Postfix nor Sendmail was found"
    if os.path.exists(path):
        yield f"Keeping {path}"
    else:
        values: dict[str, object] = {
            **_absolute(flags),
            "mailboxes": list(map(os.path.abspath, globs)),
        }
        if others := mta and mta.spam_filters():
            values["observe"] = True
            yield f"Another filter is at work ({others[0]}), so milterspam will only observe."
        _write(path, sample_config(values))
        yield f"Wrote {path}"
    config = configuration.load(path)
    roots = [mailbox.root for mailbox in find_mailboxes(config.mailboxes)]
    if roots:
        yield f"Mailboxes: {len(roots)}, at {', '.join(config.mailboxes)}"
    else:
        yield Trouble(f"Mailboxes: none found. Set `mailboxes` in {path}, and run this again.")
    if proposed := _untrusted_own_networks(mta, config):
        networks = json.dumps([*map(str, config.trusted_networks), *proposed])
        yield "The MTA relays for other hosts too. If only your own mail comes from them, set:"
        yield f"  trusted_networks: {networks}"

    trainer, reads_others = _trainer(roots)
    units = []
    for name, text in _units(path, config, trainer, reads_others).items():
        units.append(os.path.join(os.path.dirname(path), name))
        if not os.path.exists(units[-1]) or _is_as_written(Path(units[-1])):
            _write(units[-1], _signed(text))
        else:
            yield f"Keeping {units[-1]}, which was edited. Delete it to have it written again."
    for part in sys.executable, __file__:
        if closed := obstacle("nobody", part, READ):
            yield Trouble(
                f"The daemon's account cannot run this installation, since {closed} is closed to "
                "it. Install under /opt, with /usr/bin/python3 and a umask of 022."
            )
            break
    yield from ("", "Now run, as root:")
    yield from (f"  {step}" for step in _steps(config, trainer, units))
    if mta:
        yield from (f"  {step}" for step in mta.steps(config.socket))
    else:
        yield f"  # Postfix: smtpd_milters = {{ {config.socket}, default_action=accept }}"
        yield f"  # Sendmail: INPUT_MAIL_FILTER(`milterspam', `S={config.socket.for_sendmail()}')"
    yield from ("", f"Then `{_command(path, 'doctor')}` sends a test message and checks it all.")


def _absolute(flags: Mapping[str, str]) -> dict[str, str]:
    return {key: os.path.abspath(text) if key == "model" else text for key, text in flags.items()}


def _signed(unit: str) -> str:
    """The checksum tells a unit that may be fitted to the config again from an edited one."""
    return f"# Written by `milterspam setup` ({zlib.crc32(unit.encode()):08x}).\n{unit}"


def _is_as_written(unit: Path) -> bool:
    text = unit.read_text(errors="replace")
    return text == _signed(text.partition("\n")[2])


def _write(path: str, text: str) -> None:
    try:
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.makedirs(folder)
            os.chmod(folder, 0o755)
        with replacing(path, 0o644) as file:
            file.write(text.encode())
    except PermissionError:
        raise UserError(f"cannot write {path}; run as root, or give --config FILE") from None


def _untrusted_own_networks(mta: Mta | None, config: Config) -> list[str]:
    """Only proposed: a backup MX or a proxy is often among them, and relays spam."""
    networks: list[Network] = []
    for text in mta.own_networks() if mta else ():
        with suppress(ValueError):  # lookup tables and host names
            networks.append(ipaddress.ip_network(text.replace("[", "").replace("]", ""), False))
    return [
        str(network)
        for network in networks
        if not (getattr(network[0], "ipv4_mapped", None) or network[0]).is_loopback
        and network not in config.trusted_networks
    ]


def _trainer(roots: list[str]) -> tuple[str, bool]:
    """Who trains, and whether that user needs the right to read other users' mailboxes."""
    owners = {os.stat(root).st_uid for root in roots}
    if len(owners) == 1 and (owner := owners.pop()):
        with suppress(KeyError):
            return pwd.getpwuid(owner).pw_name, False
    return "mail", True


def _units(path: str, config: Config, trainer: str, reads_others: bool) -> dict[str, str]:
    writable = "ReadWritePaths=-/var/spool/postfix/milterspam"
    changes = {
        f"{_SHIPPED_PROGRAM} serve": _command(path, "serve"),
        f"{_SHIPPED_PROGRAM} train": _command(path, "train"),
        "User=vmail": f"User={trainer}",
    }
    if reads_others:
        rights = f"CapabilityBoundingSet={_READ_ANYTHING}\nAmbientCapabilities={_READ_ANYTHING}"
        changes["idle\n\nCapabilityBoundingSet="] = f"idle\n\n{rights}"
    if _state(config) != _state(Config()):
        changes["StateDirectory=milterspam"] = f"ReadWritePaths={shlex.quote(_state(config))}"
    if config.socket.path:
        changes[writable] = f"ReadWritePaths={shlex.quote(os.path.dirname(config.socket.path))}"
    if any(p.startswith(("/home/", "/root/")) for p in (sys.executable, path, config.model)):
        changes["ProtectHome=yes"] = "ProtectHome=read-only"
    units = {unit.name: unit.read_text() for unit in sorted(_UNITS.iterdir())}
    for old, new in changes.items():
        units = {name: text.replace(old, new) for name, text in units.items()}
    return units


def _steps(config: Config, trainer: str, units: list[str]) -> Iterator[str]:
    try:
        pwd.getpwnam(DAEMON_USER)
    except KeyError:
        yield f"useradd --system --user-group --shell /usr/sbin/nologin {DAEMON_USER}"
    if (state := _state(config)) != _state(Config()):
        if not os.path.isdir(state) or not os.listdir(state):
            yield shlex.join(["install", "-d", "-o", trainer, state])
        elif obstacle(trainer, state, WRITE):  # other things live there, so it is not given away
            yield f"# let {trainer} write to {state}, or give `model` a folder of its own"
    if config.socket.path:  # the folder hands its group to the socket
        group = "postfix" if config.socket.path.startswith("/var/spool/postfix/") else DAEMON_USER
        folder = os.path.dirname(config.socket.path)
        if not os.path.exists(folder):
            yield shlex.join(
                ["install", "-d", "-o", DAEMON_USER, "-g", group, "-m", "2750", folder]
            )
    yield shlex.join(["systemctl", "enable", "--now", *units])


def _state(config: Config) -> str:
    return os.path.dirname(os.path.abspath(config.model))


def _command(path: str, name: str) -> str:
    script = Path(sys.executable).with_name("milterspam")
    program = [str(script)] if script.exists() else [sys.executable, "-m", "milterspam"]
    return shlex.join([*program, name, *(["--config", path] * (path != DEFAULT_FILE))])
