"""The systemd units for one config: who trains, and no more rights than the settings need."""

import os
import pwd
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..address import Address
from ..config import Config
from ..mailboxes.folders import find_mailboxes
from ..mailboxes.sources import needs_dovecot, needs_network
from .installation import DAEMON_USER, command
from .written import fill

DAEMON, TRAINING, TIMER = "milterspam.service", "milterspam-train.service", "milterspam-train.timer"
_MAKE_FOLDERS = "make-folders.sh"
_POSTFIX_QUEUE = "/var/spool/postfix/"
_FIRST_FREE_PORT = 1024
_TO_BECOME_ANYONE = "CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_KILL CAP_SETGID CAP_SETUID"


class Trainer(NamedTuple):
    user: str  # who owns the model, and files corrections
    rights: str = ""  # capabilities
    needs_root: bool = False


def choose_trainer(config: Config) -> Trainer:
    """The one owner of all mail, unless that is a person: the next mailbox will not be theirs."""
    entries = _entries(config)
    found = find_mailboxes(tuple(map(folders_of, entries)))
    owners = {os.stat(mailbox.root).st_uid for mailbox in found}
    if len(owners) == 1 and (owner := owners.pop()):
        with suppress(KeyError):
            name = pwd.getpwuid(owner).pw_name
            if all(mailbox.name != name.lower() for mailbox in found):
                return Trainer(name)
    if needs_dovecot(entries):  # which becomes each mailbox's user, and only if it starts as root
        return Trainer("mail", _TO_BECOME_ANYONE, needs_root=True)
    is_all_remote = entries and all(needs_network((entry,)) for entry in entries)
    return Trainer("mail", "" if is_all_remote else "CAP_DAC_READ_SEARCH")


def folders_of(entry: str) -> str:
    """The glob in an entry of `mailboxes`, also where Dovecot is to read those folders."""
    return (
        entry.removeprefix("doveadm:").partition("?")[0] if entry.startswith("doveadm:/") else entry
    )


def _entries(config: Config) -> tuple[str, ...]:
    return config.mailboxes + config.spam_traps


def state_folder(config: Config) -> str:
    return os.path.dirname(os.path.abspath(config.model))


def unit_files(config_file: Path, config: Config, trainer: Trainer) -> dict[Path, str]:
    """They lie beside the config."""
    home, model = config_file.parent, os.path.abspath(config.model)
    addresses = [value for value in vars(config).values() if isinstance(value, Address)]
    has_low_port = any(0 < address.port < _FIRST_FREE_PORT for address in addresses)
    folders = _daemon_folders(config.history_file, addresses)
    told = [f"{model}.corrections", f"{model}.recent"] if config.spamd_tell else []
    writable = dict.fromkeys([*folders, *told, f"{_POSTFIX_QUEUE}milterspam"])
    needed = sys.executable, __file__, str(config_file), model, *folders
    is_in_a_home = any(path.startswith(("/home/", "/root/")) for path in needed)
    is_remote = needs_network(_entries(config))
    runs_dovecot = needs_dovecot(_entries(config))  # which writes indexes wherever it is told to
    values = {
        "make_folders": _command_line([str(home / _MAKE_FOLDERS)]),
        "serve": _command_line(command("serve", config_file)),
        "daemon_folders": " ".join(_word(f"-{folder}") for folder in writable),
        "daemon_rights": "CAP_NET_BIND_SERVICE" if has_low_port else "",
        "protect_home": "read-only" if is_in_a_home else "yes",
        "train": _command_line(command("train", config_file)),
        "trainer": "root" if trainer.needs_root else trainer.user,
        "trainer_protect_home": "no" if runs_dovecot else "read-only",
        "trainer_protect_system": "full" if runs_dovecot else "strict",
        "trainer_folders": _word(state_folder(config)),
        "trainer_rights": trainer.rights,
        "private_network": "no" if is_remote else "yes",
        "address_families": "AF_UNIX AF_INET AF_INET6" if is_remote else "AF_UNIX",
    }
    files = {home / name: fill(name, **values) for name in (DAEMON, TRAINING, TIMER)}
    files[home / _MAKE_FOLDERS] = fill(
        _MAKE_FOLDERS,
        model=shlex.quote(model),
        trainer=shlex.quote(trainer.user),
        files_corrections=str(config.spamd_tell).lower(),
        usual_state=state_folder(Config()),
        daemon_folders="\n".join(
            shlex.join(["folder", folder, f"{DAEMON_USER}:{group}", mode])
            for folder, (group, mode) in folders.items()
        ),
    )
    return files


def _daemon_folders(history: str, addresses: list[Address]) -> dict[str, tuple[str, str]]:
    """Where the daemon writes, with the group and mode of each. A socket takes its folder's."""
    folders = {os.path.dirname(os.path.abspath(history)): (DAEMON_USER, "700")} if history else {}
    for path in (os.path.abspath(address.path) for address in addresses if address.path):
        group = "postfix" if path.startswith(_POSTFIX_QUEUE) else DAEMON_USER
        folders[os.path.dirname(path)] = group, "2750"
    return folders


def _word(text: str) -> str:
    text = text.replace("%", "%%")
    if re.fullmatch(r"[\w/.,:=@%+$-]+", text):
        return text
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def _command_line(words: list[str]) -> str:
    return " ".join(_word(word.replace("$", "$$")) for word in words)
