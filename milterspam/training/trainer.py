"""One training, from the lock to the live model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..config import Config
from ..errors import UserError, describe
from ..model import Model
from ..model.store import Store
from . import gate
from .corpus import Corpus
from .examples import Progress
from .labelled import LabelledMail
from .learner import Learned, learn
from .recipe import Recipe


class Training(NamedTuple):
    mail: LabelledMail
    corpus: Corpus
    learned: Learned


def train(
    config: Config, spam: Sequence[str], ham: Sequence[str], force: bool, progress: Progress
) -> Training:
    store = Store(config)
    with store.locked():
        live = None if force else _live_model(store)
        mail = LabelledMail(config, spam, ham, progress)
        mail.require_enough()
        if live:
            gate.check_mail(mail, live, config)
        corpus = mail.into_corpus()
        learned = learn(corpus, np.ones(len(corpus), bool), config.part(Recipe), progress)
        if live:
            gate.check_candidate(learned.model, live)
        model = store.install(learned.model)
        try:
            mail.settle()
        except OSError as error:
            raise UserError(
                f"model {model.id} is live, but mail could not be kept: {describe(error)}"
            ) from None
    return Training(mail, corpus, learned._replace(model=model))


def _live_model(store: Store) -> Model | None:
    try:
        return store.reference()
    except UserError as error:
        raise UserError(f"{error}\nTo replace it all the same, add --force.") from None
