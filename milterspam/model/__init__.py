"""Tokens to a score and the clues behind it. `formula.py` says how they add up."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config import SPAM_SCORE
from ..reading import Bag, Keys, Reader, Tokens
from .formula import WHOLE_TEXT, WORST_VIEW, Floats, Formula, Outcome
from .index import KeyIndex

__all__ = ["Assessment", "Clue", "Floats", "Model", "Provenance", "Scale"]

_FEWEST_TEXT_FEATURES = 3
_UNKNOWN = np.array(-1, np.int32)
_ONE_VIEW = np.eye(len(WORST_VIEW.views), dtype=np.float32)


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


class _Sums(NamedTuple):
    places: NDArray[np.int32]  # of each token among the features,
    is_known: NDArray[np.bool_]  # where it is one
    outcome: Outcome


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
        sums = self._sums(tokens)
        self._latest[:] = [(tokens, sums)]
        score = self.scale.score(self.bias + max(sums.outcome.log_odds))
        text_features = int(np.count_nonzero(sums.is_known)) - sums.outcome.known_in_header
        if self.reader.as_in_paper:  # it reads so few words that one or two are usual
            return Assessment(score, not text_features and score >= SPAM_SCORE)
        return Assessment(score, text_features < _FEWEST_TEXT_FEATURES and not tokens.has_links)

    def clues(self, tokens: Tokens, most: int | None = None) -> list[Clue]:
        """Strongest first. With `base_score`, the shares of all add up to the score."""
        sums = next((s for of, s in self._latest if of is tokens), None) or self._sums(tokens)
        scales, log_odds, _ = sums.outcome
        worst, views = log_odds.index(max(log_odds)), self._formula.views
        by_zone = self._formula.slopes(_ONE_VIEW[worst, : len(views)], np.array(scales, np.float32))
        shares = self.weights.take(sums.places, mode="clip") * sums.is_known
        shares *= by_zone.take(tokens.zones)
        strongest = (-np.abs(shares)).argsort()[: np.count_nonzero(shares)][:most]
        found = sums.places.take(strongest)
        clues = list(
            map(
                Clue,
                tokens.names_of(self.keys.take(found)),
                (shares.take(strongest) * self.scale.slope).tolist(),
                self.spam_counts.take(found).tolist(),
                self.ham_counts.take(found).tolist(),
            )
        )
        if handicap := views[worst].handicap:
            clues.append(
                Clue(f"(judged by {views[worst].name})", -handicap * self.scale.slope, 0, 0)
            )
        return sorted(clues, key=lambda clue: -abs(clue.share))[:most]

    @property
    def base_score(self) -> float:
        return self.scale.score(self.bias)

    @cached_property
    def _latest(self) -> list[tuple[Tokens | Bag, _Sums]]:
        """What `assess` last worked out: the history asks for its clues next."""
        return []

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    @cached_property
    def _formula(self) -> Formula:
        has_views = self.provenance.tokenizer_version > 1 and not self.reader.as_in_paper
        return WORST_VIEW if has_views else WHOLE_TEXT

    @cached_property
    def _rows(self) -> NDArray[np.float64]:
        """For `Formula.of_message`: a row for each feature, and a last for any other token."""
        rows = np.zeros((len(self.keys) + 1, 4))
        rows[:-1, 0], rows[:-1, 1], rows[:-1, 2], rows[-1, 3] = self.weights, self.spreads, 1, 1
        return rows

    def _sums(self, tokens: Tokens | Bag) -> _Sums:
        places, is_known = self._index.find(tokens.keys)
        rows = self._rows.take(np.where(is_known, places, _UNKNOWN), 0)
        return _Sums(places, is_known, self._formula.of_message(tokens.zones, rows))
