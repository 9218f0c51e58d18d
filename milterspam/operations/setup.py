"""Write a config, systemd units and Dovecot's rules that fit this machine, and say what is left."""

import ipaddress
import json
import os
import pwd
import shlex
import sys
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from .. import config as configuration
from ..config import DEFAULT_FILE, Config, Network, is_server
from ..errors import UserError
from ..mailboxes.folders import find_mailboxes, has_junk_name
from ..model import trainings
from . import units
from .config_file import fill_in, sample_config
from .discovery import Machine, find_mail, maildirs
from .dovecot_rules import Rules, are_declined
from .installation import DAEMON_USER, IS_PACKAGE, command
from .mta import Mta
from .system import READ, WRITE, obstacle, run
from .verifiers import Verifiers
from .written import State, refit, write

_TRAIN = f"systemctl start {units.TRAINING}"
_Steps = Generator[str, None, list[str]]  # yields lines to print, and returns commands


class Trouble(str):
    """A line that is printed even under --quiet."""


def set_up(machine: Machine, flags: Mapping[str, str], mailboxes: list[str]) -> Iterator[str]:
    """Yields the lines to print. A setting, or an edited file, is never written over."""
    path, mta = machine.config_file, machine.mta
    flags = {key: os.path.abspath(text) if key == "model" else text for key, text in flags.items()}
    mailboxes = [entry if is_server(entry) else os.path.abspath(entry) for entry in mailboxes]
    if path.exists():
        _require_unchanged(path, flags, mailboxes)
    yield f"MTA: {mta.name}" if mta else "MTA: neither Postfix nor Sendmail was found"
    found = mailboxes or find_mail(machine)
    yield from _update_config(path, found) if path.exists() else _new_config(machine, flags, found)
    config = configuration.load(str(path))
    yield from _mailbox_lines(path, config)
    if proposed := _untrusted_own_networks(mta, config):
        networks = json.dumps([*map(str, config.trusted_networks), *proposed])
        yield "The MTA relays for other hosts too. If only your own mail comes from them, set:"
        yield f"  trusted_networks: {networks}"
    yield from Verifiers(mta, config).advice()

    trainer = units.choose_trainer(config)
    if trainer.needs_root:
        yield "Training will run as root, since Dovecot is to open the mail of several users."
    steps = yield from _units(path, config, trainer)
    steps += yield from _dovecot(machine, config, trainer.user)
    needs_model = config.mailboxes and not os.path.exists(config.model)
    if _manages_machine(path):
        yield from _take(steps)
        yield from _train_first(config) if needs_model else ()
        steps = []
    elif needs_model:
        steps.append(_TRAIN)
    steps += mta.steps(config.socket) if mta else _steps_for_any_mta(config)
    if steps:
        yield from ("", "Now run, as root:", *(f"  {step}" for step in steps))
    doctor = shlex.join(command("doctor", path))
    yield from ("", f"Then `{doctor}` sends a test message and checks it all.")


def _require_unchanged(path: Path, flags: Mapping[str, str], mailboxes: list[str]) -> None:
    """Flags that differ from an existing config would be dropped without a word."""
    config, wanted = configuration.load(str(path)), configuration.parse_flags(flags)
    if mailboxes and config.mailboxes:
        wanted["mailboxes"] = tuple(mailboxes)
    if changed := [key for key, value in wanted.items() if getattr(config, key) != value]:
        raise UserError(
            f"{path} exists and is never written over; set {' and '.join(changed)} there, "
            "or delete it and run this again"
        )


def _new_config(machine: Machine, flags: Mapping[str, str], found: list[str]) -> Iterator[str]:
    values: dict[str, object] = {**flags, "mailboxes": found}
    if machine.dovecot:  # a maildir does not show which folder is marked as Junk
        names = (folder.inner_name for folder in machine.dovecot.folders_for("Junk"))
        values["junk_folders"] = [name for name in names if not has_junk_name(name)]
    if others := machine.mta and machine.mta.spam_filters():
        values["observe"] = True
        yield f"Another filter is at work ({others[0]}), so milterspam will only observe."
    write(machine.config_file, sample_config(values).encode())
    yield f"Wrote {machine.config_file}"


def _update_config(path: Path, found: list[str]) -> Iterator[str]:
    configured = list(configuration.load(str(path)).mailboxes)
    if found and not configured and fill_in(path, "mailboxes", found):
        yield f"Added `mailboxes` to {path}"
        return
    yield f"Keeping {path}"
    known = set(maildirs(configured))
    if new := [e for e in found if e not in configured and known.isdisjoint(maildirs([e]))]:
        yield "There is more mail to learn from. To use it, set:"
        yield f"  mailboxes: {json.dumps(configured + new, ensure_ascii=False)}"


def _mailbox_lines(path: Path, config: Config) -> Iterator[str]:
    places = ", ".join(config.mailboxes)
    if count := len(find_mailboxes(tuple(map(units.folders_of, config.mailboxes)))):
        yield f"Mailboxes: {count}, at {places}"
    elif any(map(is_server, config.mailboxes)):
        yield f"Mailboxes: at {places}"
    else:
        yield Trouble(f"Mailboxes: none found. Set `mailboxes` in {path}, and run this again.")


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


def _units(path: Path, config: Config, trainer: units.Trainer) -> _Steps:
    files = units.unit_files(path, config, trainer)
    states = {file: refit(file, text) for file, text in files.items()}
    yield from _edited(states)
    for part in sys.executable, __file__:
        if closed := obstacle("nobody", part, READ):
            yield Trouble(
                f"The daemon's account cannot run this installation, since {closed} is closed to "
                "it. Install under /opt, with /usr/bin/python3 and a umask of 022."
            )
            break
    state = units.state_folder(config)
    is_shared = state != units.state_folder(Config()) and os.path.isdir(state) and os.listdir(state)
    if is_shared and obstacle(trainer.user, state, WRITE):
        yield Trouble(f"Let {trainer.user} write to {state}, or give `model` a folder of its own.")
    steps = []
    try:
        pwd.getpwnam(DAEMON_USER)
    except KeyError:
        steps.append(f"useradd --system --user-group --shell /usr/sbin/nologin {DAEMON_USER}")
    daemon, training, timer = (
        shlex.quote(str(path.with_name(name)))
        for name in (units.DAEMON, units.TRAINING, units.TIMER)
    )
    steps.append(f"systemctl link {training} && systemctl enable --now {daemon} {timer}")
    if states[path.with_name(units.DAEMON)] is not State.MISSING:
        steps.append(f"systemctl restart {units.DAEMON}")
    return steps


def _dovecot(machine: Machine, config: Config, trainer: str) -> _Steps:
    if are_declined(machine.config_file):
        return []
    if not machine.dovecot:
        if machine.dovecot_trouble:
            yield Trouble(f"Dovecot: no rules were written, since {machine.dovecot_trouble}")
        return []
    rules = Rules(machine.dovecot, machine.config_file, config, trainer)
    try:
        states = rules.write()
    except UserError as error:
        yield Trouble(f"Dovecot: no rules were written, since {error}")
        return []
    junk = rules.junk[0].name
    yield f"Dovecot {machine.dovecot.version}: rules for the folder {junk} in {rules.path.parent}"
    yield from _edited(states)
    return rules.steps(has_changed=states[rules.path] is not State.CURRENT)


def _edited(states: Mapping[Path, State]) -> Iterator[str]:
    for file in (file for file, state in states.items() if state is State.EDITED):
        yield Trouble(f"Keeping {file}, which was edited. Delete it to have it written again.")


def _manages_machine(path: Path) -> bool:
    """A package starts its own services. Any other copy may be a trial beside the real one."""
    has_systemd = os.path.isdir("/run/systemd/system")
    return IS_PACKAGE and path == Path(DEFAULT_FILE) and has_systemd and not os.geteuid()


def _take(steps: list[str]) -> Iterator[str]:
    for step in steps:
        yield f"Running: {step}"
        if (done := run("sh", "-c", f"PATH=$PATH:/usr/sbin; {step}")).returncode:
            raise UserError(f"`{step}` failed: {done.stderr.strip()}")


def _train_first(config: Config) -> Iterator[str]:
    """A new server has too little mail, which is no reason to stop."""
    yield f"Running: {_TRAIN}"
    if run(*_TRAIN.split()).returncode:
        reasons = [record.reason for record in trainings.recent(config.model)]
        yield Trouble(f"No model yet: {reasons[-1] if reasons else 'see the journal'}")
        yield Trouble("Mail passes unscored until a nightly training succeeds.")


def _steps_for_any_mta(config: Config) -> list[str]:
    return [
        f"# Postfix: smtpd_milters = {{ {config.socket}, default_action=accept }}",
        f"# Sendmail: INPUT_MAIL_FILTER(`milterspam', `S={config.socket.for_sendmail()}')",
    ]
