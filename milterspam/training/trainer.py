"""One training, from the lock to the live model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..config import Config
from ..errors import UserError, describe
from ..mailboxes.stored import UnreadableError
from ..model import Model
from ..model.store import Store
from . import gate
from .corpus import Corpus
from .examples import Progress
from .learner import Learned, learn
from .material import Material


class Feature(NamedTuple):
    token: str
    spam: int  # messages that hold it
    ham: int


class Training(NamedTuple):
    material: Material
    corpus: Corpus
    learned: Learned


def train(
    config: Config, spam: Sequence[str], ham: Sequence[str], force: bool, progress: Progress
) -> Training:
    store = Store(config)
    with store.locked():
        live = None if force else _live_model(store)
        material = Material(config, spam, ham, progress)
        material.require_enough()
        if live:
            gate.check_material(material, live, config)
        corpus = material.into_corpus()
        learned = learn(corpus, np.ones(len(corpus), bool), config, progress)
        if live:
            gate.check_candidate(learned.model, live)
        model = store.install(learned.model)
        try:
            material.settle()
        except OSError as error:
            raise UserError(
                f"model {model.id} is live, but mail could not be kept: {describe(error)}"
            ) from None
    return Training(material, corpus, learned._replace(model=model))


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


def _live_model(store: Store) -> Model | None:
    try:
        return store.reference()
    except UserError as error:
        raise UserError(f"{error}\nTo replace it all the same, add --force.") from None
