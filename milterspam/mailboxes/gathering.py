"""Which stored messages to learn from, and what each one's place says about it."""

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..config import is_server
from ..errors import UserError
from .folders import has_junk_name
from .left_out import LeftOut, Reason, UnreadableError
from .listing import filed_as
from .roles import Role, Roles
from .samples import Evidence, Sample
from .sources import StoreSettings, mailbox_of, mailboxes_at, messages_at
from .stored import Folder, Listed, Mailbox

_DELIVERY_SECONDS = 60  # mail that has lain still since then was filed by a rule, not a person


class Source(NamedTuple):
    """One folder, as `train --dry-run` lists it."""

    place: str
    role: str
    spam: int
    ham: int
    neither: int


class LastRun(NamedTuple):
    """What is needed to tell which kept spam may have left Junk since."""

    time: float = math.inf
    junk_folders: tuple[str, ...] = ()
    arrivals: Mapping[str, Collection[int]] = {}  # of each mailbox's kept spam


class Gathering:
    def __init__(self, settings: StoreSettings) -> None:
        self._settings = settings
        self._roles = Roles(settings.junk_folders, settings.ham_folders)
        self.samples: list[Sample] = []
        self.sources: list[Source] = []
        self.left_out = LeftOut()
        self.swapped_paths: list[str] = []
        self.unmatched_mailboxes: list[str] = []
        self.unmatched_junk_folders: list[str] = []
        self.mailbox_names: list[str] = []
        self.sent: dict[str, list[Listed]] = {}  # by mailbox

    def warnings(self) -> list[str]:
        return [
            *(
                f"--ham {path} is named like junk; are the flags swapped?"
                for path in self.swapped_paths
            ),
            *(
                f"no folder matches {entry} in the configuration"
                for entry in self.unmatched_mailboxes
            ),
            *(
                f"no folder matches {entry} in `junk_folders`"
                for entry in self.unmatched_junk_folders
            ),
        ]

    def add_paths(self, spam: Sequence[str], ham: Sequence[str]) -> None:
        spam_places = set(map(os.path.realpath, spam))
        for is_spam, paths in (True, spam), (False, ham):
            for path in paths:
                listed = messages_at(path, self._settings, self.left_out)
                is_export = any(message.filed_as for message in listed)  # which holds both
                if not is_spam and not is_export:
                    if os.path.realpath(path) in spam_places:
                        raise UserError(f"{path} is given as both --spam and --ham")
                    self.swapped_paths += [path] * has_junk_name(path)
                self._add_path(path, listed, is_spam)

    def _add_path(self, path: str, listed: list[Listed], is_spam: bool) -> None:
        role = Role.SPAM if is_spam else Role.HAM
        used = filed_as(role, listed, self.left_out)
        if not is_spam and (seen := [message for message in used if "S" in message.flags]):
            self.left_out.add(Reason.UNREAD, count=len(used) - len(seen))
            used = seen
        samples = [Sample(found.stored, is_spam, arrived=found.arrived) for found in used]
        self._add(path, role, samples, len(listed))

    def add_mailboxes(self, last_run: LastRun) -> None:
        settings = self._settings
        mailboxes = self._find(settings.mailboxes)
        if settings.mailboxes and not mailboxes:
            reasons = "".join(f" ({names[0]})" for names in self.left_out.names.values())
            raise UserError(
                f"no folder matches `mailboxes` ({', '.join(settings.mailboxes)}){reasons}; "
                "is the mail store mounted, and may this user read it?"
            )
        traps = self._find(settings.spam_traps, list(mailboxes.values()))
        users = [box for place, box in mailboxes.items() if place not in traps]
        self.mailbox_names = [box.name for box in (traps | mailboxes).values()]
        unmatched = dict.fromkeys(settings.junk_folders)
        former = Roles(set(last_run.junk_folders) - set(settings.junk_folders))
        for mailbox in users:
            arrivals = last_run.arrivals.get(mailbox.name, ())
            for folder, listed in self._folders(mailbox):
                for entry in self._roles.junk_entries(folder.levels):
                    unmatched.pop(entry, None)
                if self._roles.is_sent(folder.levels, folder.special):
                    self.sent.setdefault(mailbox.name, []).extend(listed)
                was_junk = bool(former.junk_entries(folder.levels))
                since = -math.inf if was_junk else last_run.time
                self._add_folder(folder, listed, mailbox.name, since, arrivals)
        for mailbox in traps.values():
            for folder, listed in self._folders(mailbox):
                self._add_trap(folder, listed, mailbox.name)
        self.unmatched_junk_folders = list(unmatched)

    def _find(self, entries: Sequence[str], known: Sequence[Mailbox] = ()) -> dict[str, Mailbox]:
        """An entry may also be the name of a mailbox that is known already."""
        found: dict[str, Mailbox] = {}
        for entry in entries:
            name = "" if is_server(entry) else mailbox_of(entry.lower(), [b.name for b in known])
            named = [box for box in known if box.name == name]
            if not (boxes := named or mailboxes_at(entry, self._settings, self.left_out)):
                self.unmatched_mailboxes.append(entry)
            found = {box.place: box for box in boxes} | found
        return dict(sorted(found.items(), key=lambda item: (item[1].name, item[0])))

    def _folders(self, mailbox: Mailbox) -> Iterator[tuple[Folder, list[Listed]]]:
        for folder in mailbox.folders(self.left_out):
            try:
                yield folder, folder.messages()
            except UnreadableError as error:
                self.left_out.add_error(error, folder.place)

    def _add_folder(
        self,
        folder: Folder,
        listed: list[Listed],
        mailbox: str,
        since: float,
        arrivals: Collection[int],
    ) -> None:
        role = self._roles.of(folder.levels, folder.special)
        is_archive, samples = self._roles.is_archive(folder.levels, folder.special), []
        for message in listed:
            stored, _, arrived, moved, *_ = message
            if isinstance(lesson := _lesson(message, role, is_archive), Reason):
                self.left_out.add(lesson)
                # A move keeps the time of arrival, which holds even if the clock steps back.
                may_be_kept = arrivals and (moved >= since or int(arrived) in arrivals)
                if not may_be_kept or not (since == -math.inf or _shows_rescue(message, role)):
                    continue
                lesson = False, Evidence.OUT_OF_JUNK
            samples.append(Sample(stored, lesson[0], mailbox, lesson[1], arrived, moved))
        self._add(folder.place, role, samples, sum("T" not in each.flags for each in listed))

    def _add_trap(self, folder: Folder, listed: list[Listed], mailbox: str) -> None:
        receives = self._roles.of(folder.levels, folder.special) in (Role.SPAM, Role.HAM)
        samples = [
            Sample(message.stored, True, mailbox, Evidence.TRAPPED, message.arrived)
            for message in listed
            if receives and "T" not in message.flags
        ]
        self._add(folder.place, "trap" if receives else Role.IGNORED, samples, len(listed))

    def _add(self, place: str, role: str, samples: list[Sample], total: int) -> None:
        self.samples += samples
        labels = [each.is_spam for each in samples if each.evidence is not Evidence.OUT_OF_JUNK]
        spam = sum(labels)
        self.sources.append(Source(place, role, spam, len(labels) - spam, total - len(labels)))


def _lesson(message: Listed, role: Role, is_archive: bool) -> tuple[bool, Evidence] | Reason:
    """Whether it is spam, and on what grounds; or why it teaches nothing."""
    flags, label = message.flags, message.label
    if "T" in flags:
        return Reason.DELETED
    if role is Role.TRASH:
        return Reason.IN_TRASH
    # Clients set "not junk" on whatever their own filter passes, so it only counts in Junk.
    if role is Role.SPAM and label is Role.HAM:
        return False, Evidence.FILED
    # They also set "junk" on whatever bears our tag, so that shows no person.
    if Role.SPAM in (role, label):
        return True, Evidence.FILED if "S" in flags else Evidence.UNTOUCHED
    if role is not Role.HAM:
        return Reason.ELSEWHERE
    if "S" not in flags:
        return Reason.UNREAD
    if "R" in flags or "F" in flags:
        return False, Evidence.VOUCHED
    was_moved = message.moved - message.arrived > _DELIVERY_SECONDS
    return False, Evidence.ARCHIVED if is_archive and was_moved else Evidence.FILED


def _shows_rescue(message: Listed, role: Role) -> bool:
    """Spam is thrown away too, so there it takes a sign that its user valued it."""
    if role in (Role.TRASH, Role.SPAM):
        return message.label is Role.HAM or "R" in message.flags or "F" in message.flags
    return message.label is not Role.SPAM
