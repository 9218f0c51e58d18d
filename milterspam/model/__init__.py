"""Tokens to a score and the clues behind it.

    log-odds = bias + sum over zones of (sum of weights) / (1 + sum of spreads) ** 0.65

The sums run over the features present in the message. Each zone (header, body) is scaled by its
own length, so that neither drowns the other. Plain naive Bayes is the case of zero spreads.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..config import SPAM_SCORE
from ..reading import BODY, HEADER, Bag, Keys, Reader, Tokens
from .index import KeyIndex, distinct

Floats = NDArray[np.float32]
Amount = TypeVar("Amount", float, Floats)

_LENGTH_POWER = 0.65
_FEWEST_TEXT_FEATURES = 3


def zone_length(spread: Amount) -> Amount:
    return (1 + spread) ** _LENGTH_POWER  # type: ignore[no-any-return]


class Scale(NamedTuple):
    """Log-odds to the score: 5.0 at `threshold`, and `slope` points for each unit."""

    threshold: float
    slope: float

    def score(self, log_odds: float) -> float:
        return SPAM_SCORE + (log_odds - self.threshold) * self.slope

    def probability(self, score: float) -> float:
        log_odds = self.threshold + (score - SPAM_SCORE) / self.slope
        odds = math.exp(-abs(log_odds))
        return (1 if log_odds >= 0 else odds) / (1 + odds)


class Provenance(NamedTuple):
    """How a model was built, for `status` and for the gate at the next training."""

    tokenizer_version: int
    settings: dict[str, str | float]
    spam: int
    ham: int
    error: float  # 1-AUC out of fold, as a fraction


class Assessment(NamedTuple):
    score: float
    is_thin: bool  # too little of the message is known to judge it by


class Clue(NamedTuple):
    token: str
    share: float  # in points of score
    spam: int  # training messages that held it
    ham: int


@dataclass(frozen=True)
class Model:
    keys: Keys  # sorted
    weights: Floats
    spreads: Floats
    spam_counts: NDArray[np.uint32]
    ham_counts: NDArray[np.uint32]
    bias: float
    scale: Scale
    reader: Reader
    provenance: Provenance
    id: str = ""  # the start of the file's checksum

    def assess(self, tokens: Tokens | Bag) -> Assessment:
        """Header fields alone condemn no message: it needs some known words, or a link."""
        found, zones, lengths = self._look_up(tokens.keys)
        body, header = np.bincount(zones, self.weights.take(found), 2).tolist()
        score = self.scale.score(self.bias + body / lengths[BODY] + header / lengths[HEADER])
        text_features = len(zones) - int(np.count_nonzero(zones))
        if self.reader.as_in_paper:  # it reads so few words that one or two are usual
            return Assessment(score, not text_features and score >= SPAM_SCORE)
        return Assessment(score, text_features < _FEWEST_TEXT_FEATURES and not tokens.has_links)

    def clues(self, tokens: Tokens) -> list[Clue]:
        """Strongest first. With `base_score`, their shares add up to the score."""
        names = tokens.names()
        found, zones, lengths = self._look_up(tokens.keys)
        shares = self.weights.take(found) / np.take(lengths, zones)
        clues = [
            Clue(
                names[int(self.keys[i])],
                float(share) * self.scale.slope,
                int(self.spam_counts[i]),
                int(self.ham_counts[i]),
            )
            for i, share in zip(found, shares, strict=True)
        ]
        return sorted(clues, key=lambda clue: -abs(clue.share))

    @property
    def base_score(self) -> float:
        return self.scale.score(self.bias)

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def _look_up(self, keys: Keys) -> tuple[NDArray[np.int32], Keys, list[float]]:
        """The place and the zone of each feature present, and the length of each zone."""
        keys = distinct(keys)
        places, known = self._index.find(keys)
        found, zones = places.compress(known), keys.compress(known) & 1
        spreads = np.bincount(zones, self.spreads.take(found), 2).tolist()
        return found, zones, [zone_length(spread) for spread in spreads]
