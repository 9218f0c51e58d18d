"""One training, from the lock to the live model."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..config import Config, without_password
from ..errors import UserError, describe
from ..model import Model
from ..model.store import ModelPlace, Store, write_private
from ..model.trainings import Outcome, Record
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
    store = Store(config.part(ModelPlace))
    sources = (*spam, *ham) or config.mailboxes + config.spam_traps
    record = Record(0.0, Outcome.FAILED, sources=tuple(map(without_password, sources)))
    with store.locked():
        try:
            live = None if force else _live_model(store)
            mail = LabelledMail(config, spam, ham, progress)
            record = record._replace(spam=mail.spam, ham=mail.ham)
            _save_cache(mail)
            mail.require_enough()
            if live:
                gate.check_mail(mail, live, config.max_messages)
            corpus = mail.into_corpus()
            learned = learn(corpus, np.ones(len(corpus), bool), config.part(Recipe), progress)
            if live:
                gate.check_candidate(learned.model, live)
            model = store.install(learned.model)
            record = record._replace(outcome=Outcome.LIVE, model=model.id)
            _settle(mail, model)
        except gate.RefusalError as refusal:
            record = record._replace(outcome=Outcome.REFUSED, reason=refusal.reason)
            raise
        except BaseException as error:
            record = record._replace(reason=describe(error))
            raise
        finally:
            store.record(record._replace(time=time.time()))
    return Training(mail, corpus, learned._replace(model=model))


def _save_cache(mail: LabelledMail) -> None:
    if mail.cache:
        try:
            write_private(mail.cache.path, mail.cache.pieces())
        except OSError as error:
            mail.warnings.append(f"the next training must read all mail again: {describe(error)}")


def _settle(mail: LabelledMail, model: Model) -> None:
    try:
        mail.settle()
    except (OSError, UserError) as error:
        raise UserError(
            f"model {model.id} is live, but mail could not be kept: {describe(error)}"
        ) from None


def _live_model(store: Store) -> Model | None:
    try:
        return store.reference()
    except UserError as error:
        raise UserError(f"{error}\nTo replace it all the same, add --force.") from None
