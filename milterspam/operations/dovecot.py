"""Dovecot 2.3's or 2.4's configuration, as `doveconf` tells it when our own rules are left out."""

import contextlib
import fnmatch
import glob
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .system import output_of, run

USUAL_FILE = "/etc/dovecot/dovecot.conf"
RULES = "milterspam.conf"
_HAND_COPIED = "95-milterspam.conf"  # the rules as 0.1.0 shipped them
_INCLUDE = re.compile(r'\s*!include(?:_try)?\s+"?([^#"]*[^#"\s])')
_VARIABLE = re.compile(r"%[\d.A-Z]*[a-z]|%\{[^}]*\}")


class Folder(NamedTuple):
    prefix: str  # its namespace's
    inner_name: str

    @property
    def name(self) -> str:
        return self.prefix + self.inner_name


class Dovecot:
    def __init__(self, file: str) -> None:
        self.file = Path(file).absolute()
        self.version = (output_of("dovecot", "--version") or "").partition(" ")[0]
        self.is_old = self.version.startswith(("2.2", "2.3"))
        self.included_rules: list[Path] = []
        self.hand_copied_rules: list[Path] = []
        self._lines: list[str] = []
        self._patterns: dict[str, int] = {}  # each include, and the number of lines up to its end
        self._read(self.file, ())
        done = self.run_with("", "doveconf", "-a")
        if done.returncode:
            raise UserError(f"doveconf cannot read {file}: {done.stderr.strip()}")
        self._settings = _parse(done.stdout)
        self.base_dir, self.state_dir = (  # which 2.4 leaves out of the list
            Path(self.run_with("", "doveconf", "-h", name).stdout.strip())
            for name in ("base_dir", "state_dir")
        )

    def setting(self, *names: str) -> str:
        """The names of its blocks, then its own."""
        return self._settings.get(names, "")

    def sieve_setting(self, name: str) -> str:
        return self.setting("plugin", name) if self.is_old else self.setting(name)

    def run_with(self, more: str, program: str, *words: str) -> subprocess.CompletedProcess[str]:
        """Runs one of Dovecot's programs on the site's settings and `more`."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(os.fsencode("\n".join([*self._lines, more, ""])))
            file.flush()
            return run(program, "-c", file.name, *words)

    @property
    def is_running(self) -> bool:
        return (self.base_dir / "master.pid").exists()

    @property
    def inbox_prefix(self) -> str:
        return self.setting(self._inbox_namespace(), "prefix")

    def folders_for(self, use: str) -> list[Folder]:
        """Those with a special use such as Junk. One that every mailbox is given comes first."""
        inbox = self._inbox_namespace()
        blocks = [
            names[:-1]
            for names, value in self._settings.items()
            if names[-1] == "special_use"
            and names[:-2] in ((inbox,), ())
            and f"\\{use}".lower() in value.lower().split()
        ]
        blocks.sort(key=lambda block: self.setting(*block, "auto") not in ("create", "subscribe"))
        return [
            Folder(self.inbox_prefix, self.setting(*block, "name") or block[-1].partition(" ")[2])
            for block in blocks
        ]

    def store(self) -> tuple[str, str]:
        """The mail's format, and a glob of where it lies. ~ is a home that the userdb knows."""
        inbox = self._inbox_namespace()
        if self.is_old:
            location = self.setting(inbox, "location") or self.setting("mail_location")
            driver, path, *_ = f"{location}:".split(":")
        else:
            driver, path = (
                self.setting(inbox, name) or self.setting(name)
                for name in ("mail_driver", "mail_path")
            )
        homes = [self.setting("mail_home")]
        for names, value in self._settings.items():
            if names[0].startswith("userdb"):
                given = re.findall(r"\bhome=(\S+)", value)
                homes[:0] = [value] if names[-1] == "home" else given
        home = next((home for home in homes if home.startswith("/")), "~")
        path = re.sub(r"^(~|%h|%\{home\})", lambda _: home, path)
        return driver, re.sub(r"\*+", "*", _VARIABLE.sub("*", path))

    @property
    def encrypts_mail(self) -> bool:
        return any(
            "mail_plugins" in names and "mail_crypt" in (*names, *value.split())
            for names, value in self._settings.items()
        )

    def sockets(self) -> set[Path]:
        blocks = {name for names in self._settings for name in names[:-1]}
        paths = (name.partition(" ")[2] for name in blocks if name.startswith("unix_listener "))
        return {(self.base_dir / path).resolve() for path in paths}

    def last_file(self) -> Path:
        """Where a line comes after all of the site's settings: best in a file of its own."""
        own = self.file.parent / "conf.d/99-milterspam.conf"
        for pattern, end in self._patterns.items():
            if fnmatch.fnmatch(str(own), pattern) and end == len(self._lines):
                later = (Path(name) for name in glob.glob(pattern) if name > str(own))
                if not any(later):
                    return own
        local = self.file.with_name("local.conf")
        return local if self._patterns.get(str(local)) == len(self._lines) else self.file

    def _inbox_namespace(self) -> str:
        inboxes = (
            names[0]
            for names, value in self._settings.items()
            if names[1:] == ("inbox",) and value == "yes"
        )
        return next(inboxes, "namespace inbox")

    def _read(self, path: Path, parents: tuple[Path, ...]) -> None:
        """Takes in included files, since doveconf cannot be told to leave one out."""
        for line in os.fsdecode(path.read_bytes()).splitlines():
            if not (include := _INCLUDE.match(line)):
                if line.strip()[:1] not in ("", "#"):
                    beside = rf"\g<0>{path.parent}/"
                    self._lines.append(re.sub(r"^[^=]*=\s*<(?=[^/\s])", beside, line))
                continue
            pattern = os.path.normpath(path.parent / include[1])
            if pattern.endswith(f"/dovecot/{RULES}") and Path(pattern).parent != self.file.parent:
                self.included_rules.append(Path(pattern))
                continue
            for file in map(Path, sorted(glob.glob(pattern))):
                if file.name == _HAND_COPIED:
                    self.hand_copied_rules.append(file)
                elif file not in (path, *parents):
                    with contextlib.suppress(PermissionError):  # passwords, for root alone
                        self._read(file, (path, *parents))
            self._patterns[pattern] = len(self._lines)


def _parse(text: str) -> dict[tuple[str, ...], str]:
    settings = {}
    blocks: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if found := re.fullmatch(r"([^\s=#]+) =\s*(.*)", line):
            settings[(*blocks, found[1])] = _unquoted(found[2])
        elif line.endswith("{"):
            kind, _, name = line[:-1].strip().partition(" ")
            blocks.append(f"{kind} {_unquoted(name)}".strip())
        elif line == "}":
            blocks.pop()
    return settings


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch('".*"', text) else text
