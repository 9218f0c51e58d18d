"""The rules that make Dovecot file tagged mail in Junk, and report what users move in and out."""

import glob
import itertools
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..config import Config
from ..errors import UserError
from ..mailboxes.corrections import spool
from .dovecot import RULES, Dovecot, Folder
from .findings import Finding, ok, warning
from .installation import command
from .system import find_program, is_listening
from .written import State, fill, refit, state_of, write

_PIPE = "vnd.dovecot.pipe"


def rules_file(config_file: Path) -> Path:
    return config_file.parent / "dovecot" / RULES


def are_declined(config_file: Path) -> bool:
    """An empty file says so. Dovecot may go on including it."""
    path = rules_file(config_file)
    return path.exists() and not path.stat().st_size


def decline(config_file: Path) -> None:
    write(rules_file(config_file), b"")


class Rules:
    def __init__(self, dovecot: Dovecot, config_file: Path, config: Config, trainer: str) -> None:
        self._dovecot, self._config_file, self._config = dovecot, config_file, config
        self._trainer = trainer
        self.path = rules_file(config_file)
        self._sockets = _socket_folder(dovecot)
        self._socket = (dovecot.base_dir / self._sockets).resolve() / "milterspam-learn"
        named = [name for name in config.junk_folders if not glob.has_magic(name)]
        prefix = dovecot.inbox_prefix
        self.junk = dovecot.folders_for("Junk") or [
            Folder(prefix, name.removeprefix(prefix)) for name in named or ["Junk"]
        ]

    def write(self) -> dict[Path, State]:
        """Dovecot's own compiler tries the settings before they are put where it reads them."""
        if not find_program("sievec"):
            raise UserError("Sieve is not installed (Debian's dovecot-sieve)")
        if not re.fullmatch(r"[\w/.@+-]+", str(self.path)):
            raise UserError(f"Dovecot cannot run a script in a folder named {self.path.parent}")
        states = {path: refit(path, text) for path, text in self._scripts().items()}
        for script in (path for path in states if path.suffix == ".sieve"):
            if (done := self._dovecot.run_with(self._settings(), "sievec", str(script))).returncode:
                raise UserError(f"sievec refuses them: {' '.join(done.stderr.split())}")
            script.with_suffix(".svbin").chmod(0o644)
        return states | {self.path: refit(self.path, self._settings())}

    def steps(self, has_changed: bool) -> list[str]:
        """The command that puts the rules in force; none if they are."""
        dovecot = self._dovecot
        parts = [shlex.join(["mv", str(old), f"{old}.old"]) for old in dovecot.hand_copied_rules]
        if self.path not in dovecot.included_rules:
            line = shlex.quote(f"\\n!include_try {self.path}\\n")
            parts.append(f"printf {line} >> {shlex.quote(str(dovecot.last_file()))}")
        if dovecot.is_running and (parts or has_changed or not is_listening(self._socket)):
            parts.append("systemctl restart dovecot")
        return [" && ".join(parts)] if parts else []

    def findings(self) -> Iterator[Finding]:
        setup = shlex.join(command("setup", self._config_file))
        refitting = f"run `{setup}`, and any step that it prints"
        files = self._scripts() | {self.path: self._settings()}
        states = {state_of(path, text) for path, text in files.items()}
        if self._dovecot.hand_copied_rules:
            old = self._dovecot.hand_copied_rules[0]
            yield warning("dovecot", f"{old} may override your own Sieve settings", refitting)
        elif State.MISSING in states or self.steps(False):
            cure = refitting if State.MISSING in states else self.steps(False)[0]
            yield warning(
                "dovecot",
                "Dovecot's rules are not in force: spam is not filed, and moves teach nothing",
                f"{cure}  # to do without them: {setup} --dovecot none",
            )
        elif State.OUTDATED in states:
            yield warning("dovecot", f"{self.path.parent} no longer fits the settings", refitting)
        else:
            yield ok("dovecot", f"moves into and out of {self.junk[0].name} are reported")

    def _scripts(self) -> dict[Path, str]:
        discards = [*self.junk, *self._dovecot.folders_for("Trash")]
        values = {
            "junk": _quoted(self.junk[0].name),
            "junks": ", ".join(_quoted(folder.name) for folder in self.junk),
            "discards": ", ".join(_quoted(folder.name) for folder in discards),
            "spool": shlex.quote(spool(os.path.abspath(self._config.model))),
            "learn": shlex.join(command("learn", self._config_file)),
        }
        names = "learn.sh", "learn-spam.sieve", "learn-ham.sieve", "spam-to-junk.sieve"
        scripts = {self.path.with_name(name): fill(f"dovecot/{name}", **values) for name in names}
        if self._config.observe:  # an X-Spam field is then another filter's, or a forgery
            scripts[self.path.with_name(names[-1])] = "# Nothing is filed under `observe`.\n"
        return scripts

    def _settings(self) -> str:
        dovecot, version = self._dovecot, "2.3" if self._dovecot.is_old else "2.4"
        plugins = dovecot.sieve_setting("sieve_plugins").split()
        extensions = dovecot.sieve_setting("sieve_global_extensions").split()
        # Naming it as global would take it from users whom the site has given it.
        is_everyones = dovecot.setting("sieve_extensions", _PIPE) == "yes" or any(
            name.lstrip("+") == _PIPE for name in dovecot.sieve_setting("sieve_extensions").split()
        )
        if not is_everyones and _PIPE not in (name.lstrip("+") for name in extensions):
            extensions.append(f"+{_PIPE}")
        afters = itertools.chain([""], map(str, itertools.count(2)))
        values = {
            "folder": self.path.parent,
            "sockets": self._sockets,
            "socket": self._socket,
            "trainer": self._trainer,
            "group": dovecot.setting("default_internal_group"),
            "plugins": " ".join(dict.fromkeys([*plugins, "sieve_imapsieve", "sieve_extprograms"])),
            "extensions": " ".join(extensions),
            "restricts_pipe": "no" if is_everyones else "yes",
            "after": next(n for n in afters if not dovecot.sieve_setting(f"sieve_after{n}")),
        }
        free = (
            n for n in itertools.count(1) if not dovecot.sieve_setting(f"imapsieve_mailbox{n}_name")
        )
        learning = [
            fill(
                f"dovecot/{version}-junk.conf",
                name=_quoted(folder.name),
                inner_name=_quoted(folder.inner_name),
                pattern=_quoted(f"{folder.name}*"),
                into=next(free),
                out=next(free),
                **values,
            )
            for folder in self.junk
        ]
        general, service = (fill(f"dovecot/{name}.conf", **values) for name in (version, "service"))
        return "\n".join([general, *learning, service])


def _socket_folder(dovecot: Dovecot) -> str:
    """From base_dir, as Sieve takes it. Dovecot cannot start if the folder is missing, so it is
    one in which the site has sockets already, or else the state folder, which Dovecot makes."""
    own = dovecot.sieve_setting("sieve_pipe_socket_dir")
    if own and (dovecot.base_dir / own).resolve() in (path.parent for path in dovecot.sockets()):
        return own
    return os.path.relpath(dovecot.state_dir.resolve(), dovecot.base_dir.resolve())


def _quoted(text: str) -> str:
    """For Sieve and for Dovecot's settings alike."""
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))
