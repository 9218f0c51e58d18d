"""All that a training or an evaluation learns from: gathered, read and put to the vote.

Nothing is changed on disk until `settle`, which follows a training that went live.
"""

import contextlib
import gc
import os
import time
from collections.abc import Iterator, Sequence

from ..config import Config
from ..corrections import folder
from ..corrections.parties import Hasher
from ..corrections.tastes import Fact, Kind, Tastes
from ..errors import UserError
from ..mailboxes import corrections
from ..mailboxes.gathering import Gathering, Source
from ..mailboxes.kept import KeptMail, KeptSettings, rescue_digest
from ..mailboxes.left_out import Concern, LeftOut, Reason
from ..mailboxes.samples import Evidence, Sample, within_limit
from ..mailboxes.sources import StoreSettings, hang_up, mailbox_of, mailboxes_at
from .cache import TokenCache
from .corpus import Corpus
from .examples import Example, Progress, read_examples
from .learner import require_enough
from .recipe import Recipe
from .reporting import administrators, user_name
from .sent import sent_facts
from .tasting import Tasting
from .votes import tally, vouched


class LabelledMail:
    """It hands each part below it the settings that the part uses."""

    def __init__(
        self, config: Config, spam: Sequence[str], ham: Sequence[str], progress: Progress
    ) -> None:
        self._store, self._most = config.part(StoreSettings), config.max_messages
        self._model_path, self._progress = config.model, progress
        self.reader = config.part(Recipe).reader
        has_store = bool(config.mailboxes or config.spam_traps)
        self._listed_at = time.time() if has_store and not (spam or ham) else None
        self.examples: list[Example] = []
        with _uncollected():
            self._kept = KeptMail(config.part(KeptSettings))
            self._hasher = _hasher(config.model, is_needed=has_store)
            cache = TokenCache(f"{config.model}.cache", self.reader, self._hasher)
            self.cache: TokenCache | None = cache
            found = self._gather(spam, ham)
            self._vote(self._with_kept(self._read(found)))
        self.spam = sum(example.sample.is_spam for example in self.examples)
        self.ham = len(self.examples) - self.spam
        self.from_kept = sum(example.sample.kept for example in self.examples)

    def require_enough(self) -> None:
        reasons = [
            reason.counted(count)
            + (
                f", such as {self.left_out.names[reason][0]}"
                if reason.concern is Concern.TROUBLE
                else ""
            )
            for rank, (reason, count) in enumerate(self.left_out.counts.most_common())
            if rank < 3 or reason.concern is Concern.TROUBLE
        ]
        require_enough(self.spam, self.ham, f" (left out: {'; '.join(reasons)})" * bool(reasons))

    def into_corpus(self) -> Corpus:
        """The examples are given up, to free their memory for the fit."""
        examples, self.examples = self.examples, []
        self.cache = None
        return Corpus(examples, self._administrators())

    @property
    def filed(self) -> list[Sample]:
        """The corrections that were taken from the spool."""
        return self._filed

    def tastes(self, known: Tastes) -> Tastes:
        """What is known, with what this mail shows. Sent folders are read here."""
        assert self._hasher
        facts, now, name = self._taste_facts, time.time(), self._hasher.name
        if self._names:
            known = known.without(Kind.MAILBOX)
        for names, kind in (self._names, Kind.MAILBOX), (self._reporters, Kind.REPORTER):
            facts += [Fact(whole, kind, local, now) for whole, local in map(name, names)]
        facts += sent_facts(self._sent, self._hasher, known, self._listed_at or now)
        hang_up()
        return known.with_facts(facts).tidied()

    def settle(self) -> None:
        """Keep copies of spam and of corrections, and empty the spool."""
        if self._listed_at is None and not self._filed:
            self._kept.drop_expired_corrections()
            return
        with _uncollected():
            self._kept.update(self._votes, self._overruled, self._kept_fingerprints)
        hang_up()
        if self._listed_at:
            self._kept.note_listing(self._listed_at, self._rescued)
        corrections.remove(self._filed)

    def _gather(self, spam: Sequence[str], ham: Sequence[str]) -> list[Sample]:
        gathering, filed = Gathering(self._store), corrections.pending_samples(self._model_path)
        if spam or ham:
            gathering.add_paths(spam, ham)
        elif self._listed_at:
            gathering.add_mailboxes(self._kept.last_run())
        elif not filed and not any(map(_is_report, (copy.sample for copy in self._kept.copies))):
            raise UserError(
                "no mail to learn from: give --spam PATH and --ham PATH, or set `mailboxes` in the "
                "configuration (`milterspam setup` finds them)"
            )
        self.left_out, self.sources = gathering.left_out, gathering.sources
        self.warnings = gathering.warnings()
        self._sent = gathering.sent
        self._names = names = gathering.mailbox_names if self._listed_at else self._mailbox_names()
        owners = {login: mailbox_of(login, names) for login in {each.mailbox for each in filed}}
        self._filed = [sample._replace(mailbox=owners[sample.mailbox]) for sample in filed]
        self._list_source(corrections.spool(self._model_path), "corrections", self._filed)
        return within_limit(gathering.samples, self._most, self.left_out) + self._filed

    def _mailbox_names(self) -> list[str]:
        """A training from paths does not depend on the mailboxes being in reach."""
        entries, store = self._store.mailboxes, self._store
        with contextlib.suppress(UserError):
            return [box.name for each in entries for box in mailboxes_at(each, store, LeftOut())]
        return []

    def _with_kept(self, live: list[Example]) -> list[Example]:
        """A kept copy is read only when its original has gone or has changed sides."""
        present = {(e.sample.mailbox, e.fingerprint) for e in live if e.sample.is_spam}
        kept = [
            sample
            for sample, fingerprint, _ in self._kept.copies
            if _is_report(sample)
            or (self._listed_at and (sample.mailbox, fingerprint) not in present)
        ]
        self._list_source(self._kept.folder, "kept", kept)
        if kept and len(live) + len(kept) > self._most:
            both = [example.sample for example in live] + kept
            chosen = set(map(id, within_limit(both, self._most, self.left_out)))
            live = [example for example in live if id(example.sample) in chosen]
            kept = [sample for sample in kept if id(sample) in chosen]
        copies = self._read(kept)
        self._kept_fingerprints = {copy.sample.stored: copy.fingerprint for copy in copies}
        return live + copies

    def _vote(self, examples: list[Example]) -> None:
        self._rescued: list[str] = []
        if rescues := self._kept.rescues():
            for place, example in enumerate(examples):
                if not example.sample.is_spam and (digest := _digest(example)) in rescues:
                    self._rescued.append(digest)
                    examples[place] = vouched(example)
        self.examples, votes, overruled, rescued = tally(examples, self.left_out)
        self._rescued += map(_digest, rescued)
        self._votes = [(vote.sample, vote.fingerprint) for vote in votes]
        self._overruled = [example.sample for example in overruled]
        if self._hasher:
            self._taste(Tasting(self._hasher, examples, rescued))

    def _administrators(self) -> set[str]:
        return set(map(user_name, administrators(self._model_path))) - set(self._names)

    def _taste(self, tasting: Tasting) -> None:
        accounts = self._administrators()
        self._reporters = {sample.mailbox for sample in self._filed} - accounts - set(self._names)
        self._taste_facts = list(tasting.facts())
        count, self.examples = len(self.examples), tasting.without_disputed(self.examples, accounts)
        self.left_out.add(Reason.TASTE, count=count - len(self.examples))

    def _read(self, samples: list[Sample]) -> list[Example]:
        return read_examples(
            samples,
            self.reader,
            self.left_out,
            self._progress,
            self.cache,
            self._hasher,
            _load_scipy,
        )

    def _list_source(self, place: str, role: str, samples: list[Sample]) -> None:
        if samples:
            spam = sum(sample.is_spam for sample in samples)
            self.sources.append(Source(place, role, spam, len(samples) - spam, 0))


def _hasher(model_path: str, is_needed: bool) -> Hasher | None:
    """A dry run makes no key, but must come to the same labels."""
    with contextlib.suppress(UserError, OSError):
        return Hasher(folder.read_key(model_path))
    return Hasher(os.urandom(32)) if is_needed else None


def _load_scipy() -> None:
    import scipy.sparse  # noqa: F401  (slow to load, and needed next)


def _is_report(sample: Sample) -> bool:
    return sample.evidence is Evidence.CORRECTION


def _digest(example: Example) -> str:
    return rescue_digest(example.sample.mailbox, example.fingerprint)


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """The collector would walk millions of small tuples over and over, and find no cycle."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
