"""Whether OpenDKIM and OpenDMARC are set up so that no sender's forged pass reaches the filter."""

import os
import re
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..address import parse_address
from ..config import Config
from .findings import Finding, critical, ok, warning
from .mta import Milter, Mta, leads_to

_CURE = "set them up as docs/senders.md shows, or take authserv_id out of the config"


class Verifier(NamedTuple):
    file: Path
    settings: dict[str, str]  # by lower-case name
    place: int  # among the MTA's milters

    def says(self, name: str) -> bool:
        """Both programs read a switch by its first letter."""
        return self.settings.get(name.lower(), "")[:1].lower() in ("t", "y", "1")


class Verifiers:
    def __init__(self, mta: Mta | None, config: Config) -> None:
        self._milters, self._config = mta.milters() if mta else [], config
        self._mta = mta
        folder = mta.neighbours_folder() if mta else Path("/etc")
        self._dkim, self._dmarc = (self._found(folder, name) for name in ("opendkim", "opendmarc"))

    def advice(self) -> Iterator[str]:
        """For `setup`. It is only proposed: the site's other mail servers were not examined."""
        if self._config.authserv_id or not self._dkim:
            return
        if any(self._holes(own_id := self._id_of(self._dkim))):
            yield "OpenDKIM's passes will not count, since a forged one could reach the filter."
            yield "  docs/senders.md shows how to close that."
        else:
            yield "The verifiers leave no forged pass standing. To let their passes count, set:"
            yield f"  authserv_id: {own_id}"

    def findings(self) -> Iterator[Finding]:
        if not (own_id := self._config.authserv_id):
            lists = [self._config.allowed_senders]
            lists += (entry.allowed_senders for entry in self._config.recipients)
            is_fooled = self._dmarc and not self._dmarc.says("SPFIgnoreResults")
            if is_fooled and any(lists):
                text = "OpenDMARC believes a forged SPF pass, so forgeries of allowed senders pass"
                yield warning("verifiers", text, "set it up as docs/senders.md shows")
        elif not self._dkim:
            text = "no OpenDKIM was found among the MTA's milters, so nothing is known to remove"
            yield warning("authserv-id", f"{text} a pass that a sender forges as {own_id}", _CURE)
        elif holes := list(self._holes(own_id)):
            yield critical("authserv-id", f"a forged pass can count: {'; '.join(holes)}", _CURE)
        else:
            yield ok("authserv-id", f"the verifiers leave no forged pass as {own_id} standing")

    def _holes(self, own_id: str) -> Iterator[str]:
        dkim, dmarc = self._dkim, self._dmarc
        assert dkim
        needs = [(dkim, "RemoveARAll"), (dkim, "AlwaysAddARHeader")]
        needs += [(dmarc, "SPFIgnoreResults")] if dmarc else []
        yield from (
            f"{each.file} lacks `{name} yes`" for each, name in needs if not each.says(name)
        )
        if dkim.says("KeepAuthResults"):
            yield f"{dkim.file} sets KeepAuthResults"
        for name in "RemoveARFrom", "PeerList":
            if name.lower() in dkim.settings:
                yield f"{dkim.file} sets {name}, so some fields are left alone"
        if "v" not in dkim.settings.get("mode", "v"):
            yield f"{dkim.file} has a Mode that only signs"
        if self._milters[dkim.place].may_be_skipped:
            yield "the MTA lets mail pass while OpenDKIM is down"
        verifiers = [dkim, dmarc] if dmarc else [dkim]
        for verifier in verifiers:
            if (theirs := self._id_of(verifier)) != own_id:
                yield f"{verifier.file} gives the id {theirs}, not {own_id}"
        places = [verifier.place for verifier in verifiers]
        places += [n for n, m in enumerate(self._milters) if _reaches(m, str(self._config.socket))]
        if places != sorted(places):
            yield "the milters are not in the order OpenDKIM, OpenDMARC, milterspam"

    def _id_of(self, verifier: Verifier) -> str:
        given = verifier.settings.get("authservid") or (self._mta.host_name() if self._mta else "")
        return (socket.gethostname() if given == "HOSTNAME" else given).lower()

    def _found(self, folder: Path, name: str) -> Verifier | None:
        for file in folder / f"{name}.conf", folder / name / f"{name}.conf":
            if os.access(file, os.R_OK):
                pairs = re.findall(r"(?m)^[ \t]*([\w-]+)[ \t]+([^#\s]+)", file.read_text("latin-1"))
                settings = {key.lower(): value for key, value in pairs}
                for place, milter in enumerate(self._milters):
                    if _reaches(milter, settings.get("socket", "")):
                        return Verifier(file, settings, place)
        return None


def _reaches(milter: Milter, listens_on: str) -> bool:
    try:
        return leads_to(milter.spec, parse_address(listens_on), milter.root)
    except ValueError:
        return False
