"""The learner with no files or processes around it, for sweeps that would be slow with them."""

import numpy as np

from milterspam.config import Config
from milterspam.mailboxes.samples import Evidence, Sample
from milterspam.reading import Reader
from milterspam.training.corpus import Corpus
from milterspam.training.examples import Example
from milterspam.training.learner import learn
from milterspam.training.recipe import Recipe


def bags(messages):
    return [Reader().read(raw).bag() for raw in messages]


def filed(bags, is_spam, mailbox="one", evidence=Evidence.FILED):
    return [Example(Sample(None, is_spam, mailbox, evidence), "", None, bag) for bag in bags]


def learned(examples, **settings):
    recipe = Config(**settings).part(Recipe)
    return learn(Corpus(examples), np.ones(len(examples), bool), recipe, lambda *_: None)


def scores(model, bags):
    return np.array([model.assess(bag).score for bag in bags])


def tagged(model, bags):
    return float(np.mean(scores(model, bags) >= 5))
