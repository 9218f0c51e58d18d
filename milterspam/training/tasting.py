"""What labelled mail shows of each user's taste, and which junkings are a matter of taste only."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from ..corrections.parties import Hasher, Parties
from ..corrections.tastes import Fact, Kind, of_good_mail, of_report
from ..mailboxes.samples import Evidence, Sample
from .examples import Example

_VALUED = Evidence.VOUCHED, Evidence.CORRECTION
_KEPT = 2  # messages of a sender that show a mailbox to want them, if it has valued none


class Tasting:
    """`examples` are all the copies that were found, before the vote."""

    def __init__(
        self, hasher: Hasher, examples: Sequence[Example], rescued: Sequence[Example]
    ) -> None:
        self._hasher, self._rescued, self._now = hasher, rescued, time.time()
        self._junked: list[tuple[Sample, Parties]] = []
        self._good: list[tuple[Sample, Parties]] = []
        for example in examples:
            sample = example.sample
            if sample.mailbox and not sample.is_spam:
                if sample.evidence is not Evidence.OUT_OF_JUNK:
                    self._good.append((sample, Parties.unpack(example.parties)))
            elif sample.mailbox and _is_junking(example):
                self._junked.append((sample, Parties.unpack(example.parties)))
        self._routes = {
            (parties.sender, parties.client): parties
            for _, parties in self._good
            if parties.client and not parties.has_failed
        }

    def facts(self) -> Iterator[Fact]:
        mailboxes = {each.mailbox for each, _ in self._good + self._junked}
        hashed = {name: self._hasher.address(name) for name in mailboxes}
        for parties in self._routes.values():
            yield from of_good_mail(parties, self._now)
        aliases = {(a, s.mailbox) for s, each in self._good + self._junked for a in each.aliases}
        yield from (Fact(alias, Kind.ALIAS, hashed[name], self._now) for alias, name in aliases)
        reported = [each for each in self._good if each[0].evidence is Evidence.CORRECTION]
        for sample, parties in self._junked + reported:
            when = sample.arrived or self._now
            yield from of_report(parties, sample.is_spam, hashed[sample.mailbox], when)
        for example in self._rescued:
            sample, parties = example.sample, Parties.unpack(example.parties)
            mailbox, when = self._hasher.address(sample.mailbox), sample.voted or self._now
            yield from of_report(parties, False, mailbox, min(when, self._now))

    def without_disputed(self, winners: list[Example], exempt: Collection[str]) -> list[Example]:
        """A genuine sender whom as many mailboxes keep as junk is no spammer for the site.

        Their own taste serves those who junk it. Corrections by the `exempt` always count.
        """
        junkers, kept = defaultdict(set), Counter[tuple[int, str]]()
        for sample, parties in self._junked:
            if self._is_genuine(parties):
                junkers[parties.sender].add(sample.mailbox)
        for sample, parties in self._good:
            if parties.sender in junkers and self._is_genuine(parties):
                kept[parties.sender, sample.mailbox] += _KEPT if sample.evidence in _VALUED else 1
        keepers = Counter(
            sender
            for (sender, mailbox), count in kept.items()
            if count >= _KEPT and mailbox not in junkers[sender]
        )
        disputed = {sender for sender, count in keepers.items() if count >= len(junkers[sender])}

        def is_disputed(example: Example) -> bool:
            sample = example.sample
            if not sample.is_spam or not sample.mailbox or sample.mailbox in exempt:
                return False
            parties = Parties.unpack(example.parties)
            return parties.sender in disputed and self._is_genuine(parties)

        return [each for each in winners if not is_disputed(each)] if disputed else winners

    def _is_genuine(self, parties: Parties) -> bool:
        """Proven, or likely."""
        is_likely = (parties.sender, parties.client) in self._routes and not parties.has_failed
        return bool(parties.sender) and (parties.is_proven or is_likely)


def _is_junking(example: Example) -> bool:
    """What we tagged ourselves is none, or a junked sender would stay so for ever."""
    evidence = example.sample.evidence
    is_moved = evidence is Evidence.FILED and not example.is_tagged and not example.sample.wrapped
    return is_moved or evidence is Evidence.CORRECTION
