"""One training, from the lock to the live model."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..config import Config, without_password
from ..corrections import folder
from ..corrections.tastes import Tastes
from ..errors import UserError, describe
from ..history.corrections import note_absorbed
from ..mailboxes.corrections import id_of, spool
from ..model import Model
from ..model.file import load
from ..model.store import ModelPlace, Store, write_private
from ..model.trainings import Outcome, Record
from . import gate
from .corpus import Corpus
from .examples import Progress
from .labelled import LabelledMail
from .learner import Learned, learn
from .recipe import Recipe
from .reporting import Reporting, ReportSettings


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
            reporting, warnings = _reporting(config)
            mail = LabelledMail(config, spam, ham, progress)
            mail.warnings += warnings
            record = record._replace(spam=mail.spam, ham=mail.ham)
            _save_cache(mail)
            if reporting:  # users' tastes hold even if this model is refused
                with _or_warn(mail, "users' tastes are as they were"):
                    _save_tastes(mail, reporting, config.model)
            mail.require_enough()
            if live:
                gate.check_mail(mail, live, config.max_messages)
            corpus = mail.into_corpus()
            learned = learn(corpus, np.ones(len(corpus), bool), config.part(Recipe), progress)
            if live:
                gate.check_candidate(learned.model, live)
            former_id = live.id if live else _id_of_live(store)
            model = store.install(learned.model)
            record = record._replace(outcome=Outcome.LIVE, model=model.id)
            if reporting:
                with _or_warn(mail, "corrections may count twice"):
                    ids = {id_of(sample.stored.name) for sample in mail.filed}
                    reporting.absorb(ids, model.id, former_id)
            with _or_warn(mail, "the history will lack these corrections"):
                note_absorbed(config.model, [(each.arrived, each.is_spam) for each in mail.filed])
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
        with _or_warn(mail, "the next training must read all mail again"):
            write_private(mail.cache.path, mail.cache.pieces())


def _save_tastes(mail: LabelledMail, reporting: Reporting, model_path: str) -> None:
    try:
        known = Tastes.load(model_path)
    except UserError:
        known = Tastes()
    reporting.writer.write(folder.TASTES, mail.tastes(known).encode())


def _reporting(config: Config) -> tuple[Reporting | None, list[str]]:
    """None where there are no users. Each pending correction now counts, come what may."""
    folders = spool(config.model), folder.path_of(config.model)
    if not (config.mailboxes or any(map(os.path.isdir, folders))):
        return None, []
    reporting = Reporting(config.part(ReportSettings))
    try:
        reporting.writer  # noqa: B018 (makes the folder and its key)
        reporting.catch_up()
    except (UserError, OSError) as error:
        return None, [f"corrections cannot count between trainings: {describe(error)}"]
    return reporting, []


@contextlib.contextmanager
def _or_warn(mail: LabelledMail, consequence: str) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        mail.warnings.append(f"{consequence}: {describe(error)}")


def _id_of_live(store: Store) -> str:
    with contextlib.suppress(UserError, OSError):
        return load(store.path).id
    return ""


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
