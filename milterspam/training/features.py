"""The features that matter most, in words."""

from typing import NamedTuple

import numpy as np

from ..mailboxes.left_out import UnreadableError
from .corpus import Corpus
from .learner import Learned


class Feature(NamedTuple):
    token: str
    spam: int  # messages that hold it
    ham: int


def strongest_features(corpus: Corpus, learned: Learned, count: int) -> list[list[Feature]]:
    """For spam, then for ham. A model holds only hashes, so the words are found in the mail."""
    model = learned.model
    reach = model.weights * np.log1p(model.spam_counts + model.ham_counts)
    order = np.argsort(reach)
    sides = [order[::-1][:count], order[:count]]
    sides = [side[sign * reach[side] > 0] for side, sign in zip(sides, (1, -1), strict=True)]
    holders = iter(corpus.holders(learned.columns[np.concatenate(sides)]))
    features: list[list[Feature]] = [[], []]
    for found, side in zip(features, sides, strict=True):
        for place in side:
            try:
                raw = corpus.samples[next(holders)].stored.read(model.reader.max_bytes)
            except UnreadableError:
                continue
            if token := model.reader.read(raw).names().get(int(model.keys[place])):
                counts = int(model.spam_counts[place]), int(model.ham_counts[place])
                found.append(Feature(token, *counts))
    return features
