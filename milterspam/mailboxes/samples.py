"""Which stored messages to learn from, and what each one's place says about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ..config import Config
from ..errors import UserError
from .folders import HAM, IGNORED, SPAM, TRASH, find_folders, find_mailboxes, keyword_labels
from .listing import LeftOut, Listed, list_maildir, list_path
from .stored import Stored


class Evidence(Enum):
    FILED = "filed"  # by a person, or in a folder that the administrator named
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


class Source(NamedTuple):
    """One folder, as `train --dry-run` lists it."""

    path: str
    role: str
    spam: int
    ham: int
    neither: int


class Gathering:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self.sources: list[Source] = []
        self.left_out = LeftOut()

    def add_paths(self, paths: Sequence[str], is_spam: bool) -> None:
        for path in paths:
            listed = used = list_path(path, self.left_out)
            if not is_spam and any("S" in message.flags for message in listed):
                used = [message for message in listed if "S" in message.flags]
            self.left_out.add("unread", count=len(listed) - len(used))
            samples = [Sample(found.stored, is_spam, arrived=found.times()[0]) for found in used]
            self._add(path, SPAM if is_spam else HAM, samples, len(listed))

    def add_mailboxes(self, config: Config, last_run: float) -> None:
        """Mail that moved since `last_run` may have been rescued from Junk."""
        mailboxes = find_mailboxes(config.mailboxes)
        if not mailboxes:
            raise UserError(
                f"no folder matches `mailboxes` ({', '.join(config.mailboxes)}); "
                "is the mail store mounted, and may this user read it?"
            )
        for mailbox in mailboxes:
            for folder in find_folders(mailbox.root, config, self.left_out):
                try:
                    listed = list_maildir(folder.path, self.left_out)
                except OSError as error:
                    self.left_out.add(f"unreadable ({error.strerror})", folder.path)
                    continue
                found = self._label(listed, folder.path, folder.role, mailbox.name, last_run)
                self._add(folder.path, folder.role, list(found), len(listed))

    def _label(
        self, listed: list[Listed], path: str, role: str, mailbox: str, last_run: float
    ) -> Iterator[Sample]:
        if role == TRASH:
            return
        keywords = keyword_labels(path)
        for message in listed:
            marked = {keywords[flag] for flag in message.flags if flag in keywords}
            seen = "S" in message.flags
            arrived, voted = message.times()
            # Clients set "not junk" on whatever their own filter passes, so it only counts in Junk.
            if SPAM in marked and HAM not in marked:
                is_spam, evidence = True, Evidence.FILED
            elif role == SPAM:
                is_spam = HAM not in marked
                evidence = Evidence.FILED if seen or marked else Evidence.UNTOUCHED
            elif role == HAM and seen:
                is_spam, evidence = False, Evidence.FILED
            else:
                self.left_out.add("in other folders" if role == IGNORED else "unread")
                if voted < last_run:
                    continue
                is_spam, evidence = False, Evidence.OUT_OF_JUNK
            yield Sample(message.stored, is_spam, mailbox, evidence, arrived, voted)

    def _add(self, path: str, role: str, samples: list[Sample], total: int) -> None:
        self.samples += samples
        counts = Counter(s.is_spam for s in samples if s.evidence is not Evidence.OUT_OF_JUNK)
        self.sources.append(Source(path, role, counts[True], counts[False], total - counts.total()))


def newest(samples: list[Sample], most: int, left_out: LeftOut) -> list[Sample]:
    """The newest `most` of each class, in their first order. Corrections are always kept."""
    old = set()
    for is_spam in True, False:
        places = [
            place
            for place, sample in enumerate(samples)
            if sample.is_spam == is_spam and sample.evidence in (Evidence.FILED, Evidence.UNTOUCHED)
        ]
        old.update(sorted(places, key=lambda place: samples[place].arrived)[:-most])
    left_out.add("older than the newest `max_messages`", count=len(old))
    return [sample for place, sample in enumerate(samples) if place not in old]
