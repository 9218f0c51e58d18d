"""The pending corrections and the tastes at one moment, as the filter asks them."""

from collections.abc import Collection, Mapping, Sequence

from ..judgement import Taste
from ..model import Clue, Model
from ..reading import Tokens
from ..reading.authentication import Origin
from .digest import Digest
from .directory import Directory
from .folder import Entry
from .parties import Hasher, Name
from .reports import Matches, Report, Reports
from .tastes import Fact, Kind, Tastes, of_report

_FEWEST_TO_OUTVOTE = 3  # mailboxes; at a smaller site each report is everyone's


class _NoMatches:
    def clues(self, recipient: str) -> Sequence[Clue]:
        return ()


class Corrections:
    """It never changes, so any thread may use it."""

    def __init__(
        self,
        model: Model,
        hasher: Hasher,
        tastes: Tastes,
        digests: Mapping[Entry, tuple[Digest, float]],
    ) -> None:
        """Each digest comes with the model's score of it, oldest first."""
        self._hasher, self._directory = hasher, Directory()
        listed = tastes.of_kind(Kind.MAILBOX)
        for fact in listed:
            self._directory.add(Name(fact.subject, fact.other))
        for fact in tastes.of_kind(Kind.REPORTER):
            self._directory.enter(Name(fact.subject, fact.other))
        for fact in tastes.of_kind(Kind.ALIAS):
            self._directory.add_alias(fact.subject, fact.other)
        for digest, _ in digests.values():
            if not digest.is_administrators:
                self._directory.enter(digest.reporter)
        is_small = len(self._directory) < _FEWEST_TO_OUTVOTE
        voters = {fact.subject for fact in listed}
        reports, facts = [], list[Fact]()
        for entry, (digest, score) in digests.items():
            mailbox, parties = self._directory.enter(digest.reporter), digest.parties
            is_counted = bool(listed) or not digest.has_mailboxes
            is_sitewide = digest.is_administrators or (is_small and is_counted)
            has_vote = is_sitewide or not listed or mailbox in voters
            reports.append(
                Report(
                    entry.id,
                    entry.is_spam,
                    mailbox,
                    is_sitewide,
                    has_vote,
                    parties,
                    digest.bag,
                    score,
                )
            )
            facts += of_report(parties, entry.is_spam, mailbox, entry.time)
            for alias in () if digest.is_administrators else parties.aliases:
                self._directory.add_alias(alias, mailbox)
        self._reports = Reports(model, hasher, reports) if reports else None
        self._tastes = tastes.with_facts(facts)

    def matches(self, tokens: Tokens, origin: Origin, score: float) -> Matches | _NoMatches:
        if self._reports is None:
            return _NoMatches()
        return Matches(self._reports, (tokens, origin, score), self._mailboxes_of)

    def taste(self, origin: Origin, recipient: str) -> Taste | None:
        """Where an alias leads to several mailboxes, one can want a sender, but all must junk."""
        if origin.has_failed or not (origin.is_proven or origin.client_site):
            return None
        if not self._tastes.knows(sender := self._hasher.address(origin.address)):
            return None
        client = self._hasher.of(origin.client_site)
        found = {
            self._tastes.taste(sender, client, origin.is_proven, mailbox)
            for mailbox in self._mailboxes_of(recipient)
        }
        return next((each for each in (Taste.WANTED, Taste.LIKELY) if each in found), None) or (
            Taste.JUNKED if found == {Taste.JUNKED} else None
        )

    def _mailboxes_of(self, recipient: str) -> Collection[int]:
        return self._directory.mailboxes(self._hasher.name(recipient)) if recipient else ()
