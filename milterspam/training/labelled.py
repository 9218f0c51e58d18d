"""All that a training or an evaluation learns from: gathered, read and put to the vote.

Nothing is changed on disk until `settle`, which follows a training that went live.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from ..config import Config
from ..errors import UserError
from ..mailboxes import corrections
from ..mailboxes.folders import find_mailboxes
from ..mailboxes.kept import KeptMail
from ..mailboxes.samples import Evidence, Gathering, Sample, Source, within_limit
from ..mailboxes.stored import Stored
from .corpus import Corpus
from .examples import Example, Progress, read_examples
from .learner import require_enough
from .recipe import Recipe
from .votes import tally


class LabelledMail:
    def __init__(
        self, config: Config, spam: Sequence[str], ham: Sequence[str], progress: Progress
    ) -> None:
        self._config, self._progress = config, progress
        self._kept = KeptMail(config)
        self._listed_at = None if spam or ham else time.time()
        gathering = self._gather(spam, ham)
        self.left_out, self.sources = gathering.left_out, gathering.sources
        self.warnings = gathering.warnings
        self._filed = self._pending_corrections()
        live = self._read(
            within_limit(gathering.samples, config.max_messages, self.left_out) + self._filed
        )
        self.examples, votes, overruled = tally(self._with_kept(live), self.left_out)
        self._votes = [(vote.sample, vote.fingerprint) for vote in votes]
        self._overruled = [example.sample for example in overruled]
        self.spam = sum(example.sample.is_spam for example in self.examples)
        self.ham = len(self.examples) - self.spam
        self.from_kept = sum(example.sample.kept for example in self.examples)

    def require_enough(self) -> None:
        reasons = ", ".join(reason.counted(n) for reason, n in self.left_out.counts.most_common(3))
        require_enough(self.spam, self.ham, reasons and f" (left out: {reasons})")

    def into_corpus(self) -> Corpus:
        """The examples are given up, to free their memory for the fit."""
        examples, self.examples = self.examples, []
        return Corpus(examples)

    def settle(self) -> None:
        """Keep copies of spam and of corrections, and empty the spool."""
        if self._listed_at is None and not self._filed:
            return
        for sample in self._overruled:
            self._kept.drop(sample)
        self._kept.update(self._votes, self._listed_at)
        for sample in self._filed:
            with suppress(FileNotFoundError):
                if os.access(sample.stored.path, os.R_OK):
                    os.unlink(sample.stored.path)

    def _gather(self, spam: Sequence[str], ham: Sequence[str]) -> Gathering:
        gathering = Gathering()
        if spam or ham:
            gathering.add_paths(spam, ham)
        elif self._config.mailboxes:
            gathering.add_mailboxes(self._config, self._kept.last_run())
        else:
            raise UserError(
                "no mail to learn from: give --spam PATH and --ham PATH, or set `mailboxes` in the "
                "configuration (`milterspam setup` finds them)"
            )
        return gathering

    def _pending_corrections(self) -> list[Sample]:
        pending = corrections.pending(self._config.model)
        names = [box.name for box in find_mailboxes(self._config.mailboxes)] if pending else []
        samples = [
            Sample(Stored(path), is_spam, _mailbox_of(user, names), Evidence.CORRECTION, when, when)
            for path, is_spam, user, when in pending
        ]
        self._list_source(corrections.spool(self._config.model), "corrections", samples)
        return samples

    def _with_kept(self, live: list[Example]) -> list[Example]:
        """A kept copy is read only when its original has gone or has changed sides."""
        present = {(e.sample.mailbox, e.fingerprint, e.sample.is_spam) for e in live}
        kept = [
            sample
            for sample, fingerprint, *_ in self._kept.copies()
            if sample.evidence is Evidence.CORRECTION
            or (self._listed_at and (sample.mailbox, fingerprint, sample.is_spam) not in present)
        ]
        if not kept:
            return live
        self._list_source(self._kept.folder, "kept", kept)
        both = [example.sample for example in live] + kept
        chosen = set(within_limit(both, self._config.max_messages, self.left_out))
        live = [example for example in live if example.sample in chosen]
        return live + self._read([sample for sample in kept if sample in chosen])

    def _read(self, samples: list[Sample]) -> list[Example]:
        return read_examples(
            samples, self._config.part(Recipe).reader, self.left_out, self._progress
        )

    def _list_source(self, path: str, role: str, samples: list[Sample]) -> None:
        if samples:
            spam = sum(sample.is_spam for sample in samples)
            self.sources.append(Source(path, role, spam, len(samples) - spam, 0))


def _mailbox_of(user: str, names: list[str]) -> str:
    """Dovecot's login and the mailbox's folder may differ in whether they hold the domain."""
    if user in names:
        return user
    local = user.partition("@")[0]
    alike = [name for name in names if local == name or user == name.partition("@")[0]]
    return alike[0] if len(alike) == 1 else user
