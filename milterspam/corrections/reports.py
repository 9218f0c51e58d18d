"""Corrections that no training has weighed, and the points that they give to mail like them.

A report is worth the points that take its own message safely across the line, and none if it is
well across already. Other mail gets a share of those by its likeness. Only the strongest report
counts, never their sum: so no number of reports adds up to more than one, and their order is moot.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config import SPAM_SCORE
from ..model import Clue, Model
from ..reading import Bag, Tokens
from ..reading.authentication import Origin
from ..reading.credit import author_marks
from ..reading.words import mark_keys
from .likeness import Likeness, Numbers
from .parties import Hasher, Parties

_HAM_AIM, _HIGHEST = SPAM_SCORE - 4, SPAM_SCORE + 2
_UNRELATED, _RELATED = 0.07, 0.3  # the likeness at which a report starts to count, and fully does
# What a spam report aims at, by likeness. The margin is narrow but for near copies, so that mail
# which scores well below the reported spam falls short.
_SPAM_AIMS = (0.3, 1.0), (SPAM_SCORE + 1, SPAM_SCORE + 7)
# The most that it gives, by likeness: only a near copy is tagged if the model finds it good.
_MOST_POINTS = (0, 0.2, 0.45, 0.65, 1), (0, 5, 7, 12, 30)
_OPENS_ALIKE = 0.4  # the likeness of a pitch alone to the same pitch with padding


class Report(NamedTuple):
    id: str
    is_spam: bool
    mailbox: int
    is_sitewide: bool  # even if no other mailbox agrees
    has_vote: bool  # false if the last training listed the mailboxes, and this was none of them
    parties: Parties
    bag: Bag
    score: float  # by the model


class Reports:
    def __init__(self, model: Model, hasher: Hasher, reports: Sequence[Report]) -> None:
        """`reports` come oldest first. Only a mailbox's last word on a message counts."""
        latest = {(each.mailbox, each.parties.message): each for each in reports}
        self.all = [each for each in reports if latest[each.mailbox, each.parties.message] is each]
        self._model, self._hasher = model, hasher
        self._likeness = Likeness(model, [each.bag for each in self.all])
        self.is_spam = np.array([each.is_spam for each in self.all])
        self.is_sitewide = np.array([each.is_sitewide for each in self.all])
        self.has_vote = np.array([each.has_vote for each in self.all])
        self.mailboxes = np.array([each.mailbox for each in self.all], np.uint64)
        self._senders = np.array([each.parties.sender for each in self.all], np.uint64)
        self._clients = np.array([each.parties.client for each in self.all], np.uint64)
        self._is_proven = np.array([each.parties.is_proven for each in self.all])
        self._has_failed = np.array([each.parties.has_failed for each in self.all])
        self._scores = np.array([each.score for each in self.all])

    def reach(
        self, tokens: Tokens, origin: Origin, score: float
    ) -> tuple[NDArray[np.intp], Numbers, NDArray[np.bool_]]:
        """The reports that bear on a message, their points, and which are of its sender."""
        likeness = self._likeness.of(tokens)
        near = (likeness > _UNRELATED).nonzero()[0]
        likeness, is_spam, scores = likeness[near], self.is_spam[near], self._scores[near]
        if origin.has_failed:  # that costs points beside the model's, and did so for a rescue too
            scores = scores + ~is_spam * (score - self._model.assess(tokens).score)
        worth = np.where(is_spam, np.interp(likeness, *_SPAM_AIMS) - scores, scores - _HAM_AIM)
        points = np.maximum(0, worth) * np.interp(likeness, (_UNRELATED, _RELATED), (0, 1))
        is_own = self._are_of(origin)[near]
        # A rescue is for its sender alone, or any spam could copy from it.
        is_liable = (is_own | (not _is_known_for_good(origin, self._model))) & (score < _HIGHEST)
        counts = np.where(is_spam, is_liable, is_own)
        most = np.minimum(np.interp(likeness, *_MOST_POINTS), _HIGHEST - score)
        points = np.where(is_spam, np.minimum(points, most), points)
        if score < SPAM_SCORE <= score + points[counts & is_spam].max(initial=0):
            # What a spam is padded with lacks its pitch: it opens otherwise, or it scores lower.
            lacks_pitch = (likeness < _OPENS_ALIKE) | (score < scores)
            counts &= ~(is_spam & lacks_pitch & self._likeness.quoting(tokens)[near])
        return near[counts], points[counts], is_own[counts]

    def _are_of(self, origin: Origin) -> NDArray[np.bool_]:
        """Which reports are of this very sender, and neither of a forger nor for one."""
        has_address = self._senders == np.uint64(self._hasher.address(origin.address))
        has_client = self._clients == np.uint64(self._hasher.of(origin.client_site))
        for_spam = (has_client & ~self._has_failed) | (self._is_proven & origin.is_proven)
        for_ham = has_client | (self._clients == 0) | origin.is_proven
        if origin.has_failed:  # as does mail that a list or a forwarder brings
            for_spam = for_ham = has_client & self._has_failed & bool(origin.client_site)
        are_of: NDArray[np.bool_] = has_address & np.where(self.is_spam, for_spam, for_ham)
        return are_of


class Matches:
    """One message's points, for each of its recipients."""

    def __init__(
        self,
        reports: Reports,
        message: tuple[Tokens, Origin, float],
        mailboxes_of: Callable[[str], Collection[int]],
    ) -> None:
        self._reports, self._mailboxes_of = reports, mailboxes_of
        self._places, self._points, self._is_own = reports.reach(*message)
        self._is_spam = reports.is_spam[self._places]
        self._mailboxes = reports.mailboxes[self._places]
        self._for_all = self._choose(self._sitewide) if len(self._places) else None

    def clues(self, recipient: str) -> Sequence[Clue]:
        """Where an alias leads to several mailboxes, the mildest of their answers."""
        if not len(self._places):
            return ()
        answers = [self._answer(mailbox) for mailbox in self._mailboxes_of(recipient)]
        clues = [self._clue(answer) for answer in answers or [self._for_all]]
        if len({clue.share > 0 for clue in clues}) > 1:
            clues = [self._clue(self._for_all)]
        mildest = min(clues, key=lambda clue: abs(clue.share))
        return [mildest] if mildest.share else []

    def _answer(self, mailbox: int) -> int | None:
        """Its own reports come before those of others, unless those go further the same way."""
        is_theirs = self._mailboxes == np.uint64(mailbox)
        own, shared = self._choose(lambda side: self._strongest(side & is_theirs)), self._for_all
        if own is None or shared is None:
            return shared if own is None else own
        if self._is_spam[own] == self._is_spam[shared]:
            return max(own, shared, key=self._points.__getitem__)
        return own if self._is_own[own] else shared

    def _choose(self, pick: Callable[[NDArray[np.bool_]], int | None]) -> int | None:
        """A rescue outranks a spam report, unless that is later and of the same sender."""
        spam, ham = pick(self._is_spam), pick(~self._is_spam)
        if spam is None or ham is None:
            return ham if spam is None else spam
        return spam if spam > ham and self._is_own[spam] else ham

    def _sitewide(self, side: NDArray[np.bool_]) -> int | None:
        """One mailbox moves everyone's mail only as far as a second one would."""
        side = side & self._reports.has_vote[self._places]
        if (first := self._strongest(side)) is None:
            return None
        is_other = self._mailboxes != self._mailboxes[first]
        return self._strongest(side & (is_other | self._reports.is_sitewide[self._places]))

    def _strongest(self, among: NDArray[np.bool_]) -> int | None:
        """Of equals, the latest."""
        places = among.nonzero()[0][::-1]
        return int(places[self._points[places].argmax()]) if len(places) else None

    def _clue(self, match: int | None) -> Clue:
        if match is None:
            return Clue("", 0.0, 0, 0)
        report, points = self._reports.all[self._places[match]], float(self._points[match])
        if report.is_spam:
            return Clue(f"(like the spam in correction {report.id})", points, 0, 0)
        return Clue(f"(like the good mail in correction {report.id})", -points, 0, 0)


def _is_known_for_good(origin: Origin, model: Model) -> bool:
    """Spam that quotes a regular correspondent must not get their mail tagged."""
    marks: list[str] = []
    author_marks(origin, bool(model.reader.authserv_id), marks, [])
    if not (origin.address and marks):
        return False
    key = mark_keys(marks[:1], is_header=True)[0]
    place = min(int(model.keys.searchsorted(key)), len(model.keys) - 1)
    return bool(model.keys[place] == key and not model.spam_counts[place])
