"""Which stored messages to learn from, and what each one's place says about it."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from ..config import Config
from ..errors import UserError
from .folders import (
    HAM,
    SPAM,
    TRASH,
    Folder,
    find_folders,
    find_mailboxes,
    has_junk_name,
    keyword_labels,
)
from .left_out import LeftOut, Reason
from .listing import Listed, list_maildir, list_path
from .shares import beyond_share
from .stored import Stored

_DELIVERY_SECONDS = 60  # mail that has lain still since then was filed by a rule, not a person


class Evidence(Enum):
    FILED = "filed"  # by a person, or in a folder that the administrator named
    VOUCHED = "vouched"  # ham that its user answered, flagged, archived or rescued
    ARCHIVED = "archived"  # until it is read: then VOUCHED, or FILED if its address filed it
    TRAPPED = "trapped"  # sent to a spam trap, to which anyone can write
    UNTOUCHED = "untouched"  # unread in Junk; if we tagged it, perhaps good mail that nobody saw
    CORRECTION = "correction"  # handed to `learn`
    OUT_OF_JUNK = "out of junk"  # teaches nothing, but shows that a kept copy was rescued


class Sample(NamedTuple):
    stored: Stored
    is_spam: bool
    mailbox: str = ""  # empty for a path on the command line
    evidence: Evidence = Evidence.FILED
    arrived: float = 0.0
    voted: float = 0.0  # when it was put where it is
    kept: bool = False  # the trainer's own copy

    @property
    def owner(self) -> str:
        """Whose share it takes up. All traps have one between them."""
        return "/traps" if self.evidence is Evidence.TRAPPED else self.mailbox


class Source(NamedTuple):
    """One folder, as `train --dry-run` lists it."""

    path: str
    role: str
    spam: int
    ham: int
    neither: int


class LastRun(NamedTuple):
    """When the mailboxes were last listed. Before the first time, nothing can need a rescue."""

    time: float = math.inf
    junk_folders: tuple[str, ...] = ()


class Gathering:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self.sources: list[Source] = []
        self.left_out = LeftOut()
        self.warnings: list[str] = []

    def add_paths(self, spam: Sequence[str], ham: Sequence[str]) -> None:
        spam_places = set(map(os.path.realpath, spam))
        for path in ham:
            if os.path.realpath(path) in spam_places:
                raise UserError(f"{path} is given as both --spam and --ham")
            if has_junk_name(path):
                self.warnings.append(f"--ham {path} is named like junk; are the flags swapped?")
        self._add_paths(spam, is_spam=True)
        self._add_paths(ham, is_spam=False)

    def _add_paths(self, paths: Sequence[str], is_spam: bool) -> None:
        for path in paths:
            listed = used = list_path(path, self.left_out)
            if not is_spam and any("S" in message.flags for message in listed):
                used = [message for message in listed if "S" in message.flags]
            self.left_out.add(Reason.UNREAD, count=len(listed) - len(used))
            samples = [Sample(found.stored, is_spam, arrived=found.times()[0]) for found in used]
            self._add(path, SPAM if is_spam else HAM, samples, len(listed))

    def add_mailboxes(self, config: Config, last_run: LastRun) -> None:
        """Mail that moved since `last_run`, or whose folder is junk no longer, may be rescued."""
        mailboxes = find_mailboxes(config.mailboxes)
        if not mailboxes:
            raise UserError(
                f"no folder matches `mailboxes` ({', '.join(config.mailboxes)}); "
                "is the mail store mounted, and may this user read it?"
            )
        for pattern in config.mailboxes:
            if not find_mailboxes((pattern,)):
                self.warnings.append(f"no folder matches {pattern} in `mailboxes`")
        withdrawn = tuple(set(last_run.junk_folders) - set(config.junk_folders))
        earlier = replace(config, junk_folders=withdrawn)
        for mailbox in mailboxes:
            former = find_folders(mailbox.root, earlier, LeftOut()) if withdrawn else []
            former_junk = {folder.path for folder in former if folder.role == SPAM}
            for folder in find_folders(mailbox.root, config, self.left_out):
                try:
                    listed = list_maildir(folder.path, self.left_out)
                except OSError as error:
                    self.left_out.add_error(error, folder.path)
                    continue
                since = last_run.time
                if folder.path in former_junk:
                    since = 0.0
                elif folder.role == TRASH:  # spam is thrown away too, so that is no rescue
                    self.left_out.add(Reason.IN_TRASH, count=len(listed))
                    self._add(folder.path, TRASH, [], len(listed))
                    continue
                found = self._label(listed, folder, mailbox.name, since)
                self._add(folder.path, folder.role, list(found), len(listed))

    def _label(
        self, listed: list[Listed], folder: Folder, mailbox: str, since: float
    ) -> Iterator[Sample]:
        keywords, role = keyword_labels(folder.path), folder.role
        for message in listed:
            marked = {keywords[flag] for flag in message.flags if flag in keywords}
            seen = "S" in message.flags
            arrived, voted = message.times()
            # Clients set "not junk" on whatever their own filter passes, so it only counts in Junk.
            if (role == SPAM or SPAM in marked) and HAM not in marked:
                # They also set "junk" on whatever bears our tag, so that shows no person.
                is_spam, evidence = True, Evidence.FILED if seen else Evidence.UNTOUCHED
            elif role == SPAM:
                is_spam, evidence = False, Evidence.FILED
            elif role == HAM and seen:
                is_spam, evidence = False, Evidence.FILED
                if "R" in message.flags or "F" in message.flags:
                    evidence = Evidence.VOUCHED
                elif folder.is_archive and voted - arrived > _DELIVERY_SECONDS:
                    evidence = Evidence.ARCHIVED
            else:
                self.left_out.add(Reason.UNREAD if role == HAM else Reason.ELSEWHERE)
                if voted < since:
                    continue
                is_spam, evidence = False, Evidence.OUT_OF_JUNK
            yield Sample(message.stored, is_spam, mailbox, evidence, arrived, voted)

    def _add(self, path: str, role: str, samples: list[Sample], total: int) -> None:
        self.samples += samples
        counts = Counter(s.is_spam for s in samples if s.evidence is not Evidence.OUT_OF_JUNK)
        self.sources.append(Source(path, role, counts[True], counts[False], total - counts.total()))


def within_limit(samples: list[Sample], most: int, left_out: LeftOut) -> list[Sample]:
    """At most `most` of each class, in their first order. Corrections are always kept."""
    if len(samples) <= most:
        return samples
    exempt, cut = (Evidence.CORRECTION, Evidence.OUT_OF_JUNK), set[int]()
    for is_spam in True, False:
        places = [
            place
            for place, sample in enumerate(samples)
            if sample.is_spam == is_spam and sample.evidence not in exempt
        ]
        places.sort(key=lambda place: samples[place].arrived)
        owners = [samples[place].owner for place in places]
        cut.update(places[each] for each in beyond_share(owners, [1] * len(places), most))
    left_out.add(Reason.OVER_LIMIT, count=len(cut))
    return [sample for place, sample in enumerate(samples) if place not in cut]
