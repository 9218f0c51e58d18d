"""The mail whose label training doubts, as a person would know it."""

from typing import NamedTuple

import numpy as np

from ..mailboxes.left_out import UnreadableError
from ..reading.headers import subject_and_sender
from ..training.corpus import Corpus
from ..training.learner import Learned


class Suspect(NamedTuple):
    path: str
    filed_as: str
    score: float  # under a fit that had not seen it
    subject: str
    sender: str


def suspects(corpus: Corpus, learned: Learned) -> list[Suspect]:
    """Those deepest among the other class come first."""
    wrongness = np.where(corpus.is_spam, -learned.held_out, learned.held_out)
    doubted, found = np.flatnonzero(learned.is_doubted), []
    for place in doubted[np.argsort(-wrongness[doubted])]:
        sample = corpus.samples[place]
        try:
            subject, sender = subject_and_sender(sample.stored.read(2**18))
        except UnreadableError:
            subject = sender = ""
        score = learned.model.scale.score(float(learned.held_out[place]))
        filed_as = "spam" if sample.is_spam else "ham"
        found.append(Suspect(sample.stored.name, filed_as, score, subject, sender))
    return found
