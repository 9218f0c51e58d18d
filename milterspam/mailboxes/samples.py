"""A stored message with its label, and how well that label is founded."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

from .left_out import LeftOut, Reason
from .shares import beyond_share
from .stored import Stored

_FLOOD = 1000  # messages in one hour, in one mailbox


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
    wrapped: bool = False  # found inside SpamAssassin's wrapper, which a sender can forge

    @property
    def owner(self) -> str:
        """Whose share it takes up. All traps have one between them."""
        return "/traps" if self.evidence is Evidence.TRAPPED else self.mailbox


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
        # A flood goes before its mailbox's older mail, which may be all of its real spam.
        hours = {place: (samples[place].owner, samples[place].arrived // 3600) for place in places}
        in_hour = Counter(hours.values())
        places.sort(key=lambda place: (in_hour[hours[place]] < _FLOOD, samples[place].arrived))
        owners = [samples[place].owner for place in places]
        cut.update(places[each] for each in beyond_share(owners, [1] * len(places), most))
    left_out.add(Reason.OVER_LIMIT, count=len(cut))
    return [sample for place, sample in enumerate(samples) if place not in cut]
