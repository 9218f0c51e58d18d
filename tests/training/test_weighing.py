"""More of the same counts logarithmically."""

from math import log

import numpy as np
import pytest

from milterspam.mailboxes.samples import Evidence
from milterspam.training.corpus import Corpus
from milterspam.training.folds import in_time, within_mailboxes
from milterspam.training.weighing import thinned, weigh
from tests.rig.learning import bags, filed


def weights(*piles):
    """The total weight of each pile."""
    corpus = Corpus([example for pile in piles for example in pile])
    each = weigh(corpus, np.ones(len(corpus), bool))
    return [float(own.sum()) for own in np.split(each, np.cumsum([*map(len, piles)])[:-1])]


def unsigned(messages):
    return [bag._replace(sender=0) for bag in bags(messages)]


@pytest.fixture
def ham(writer):
    return filed(unsigned(writer.ham(40)), False)


def test_500_copies_of_a_campaign_count_as_seven(writer, ham):
    others, copies = filed(unsigned(writer.spam(40)), True), unsigned(writer.spam(1)) * 500
    assert weights(filed(copies, True), others, ham) == pytest.approx(
        [1 + log(500), 40, 40], rel=0.01
    )


def test_one_senders_spam_is_damped_but_not_a_colleagues_ham(writer):
    piles = (
        filed(bags(writer.spam(300)), True),
        filed(unsigned(writer.spam(900)), True),
        filed(bags(writer.ham(300)), False),
        filed(unsigned(writer.ham(100)), False),
    )
    assert weights(*piles) == pytest.approx([10 * (1 + log(30)), 900, 300, 100], rel=0.05)


@pytest.mark.parametrize(
    ("mailboxes", "evidence", "total"),
    [
        (["large"], Evidence.FILED, 80 * (1 + log(10))),
        ([""], Evidence.FILED, 800),
        (["trap1", "trap2", "trap3", "trap4"], Evidence.TRAPPED, 80 * (1 + log(10))),
    ],
)
def test_a_mailbox_has_a_share_and_all_traps_have_one(writer, ham, mailboxes, evidence, total):
    users = [filed(unsigned(writer.spam(40)), True, f"user{number}") for number in range(20)]
    each = 800 // len(mailboxes)
    large = [
        e for name in mailboxes for e in filed(unsigned(writer.spam(each)), True, name, evidence)
    ]
    assert weights(large, *users, ham)[:2] == pytest.approx([total, 40], rel=0.1)


def test_damping_a_whole_class_changes_nothing(writer, ham):
    assert weights(filed(bags(writer.spam(300)), True), ham) == pytest.approx([300, 40], rel=0.02)


def test_a_thinned_sample_keeps_the_proportions():
    own = np.repeat([1, 0.01, 0, 1], [1000, 25_000, 50, 30]).astype(np.float32)
    sample = thinned(own, np.arange(len(own)) < 26_050, 500)
    parts = [part.sum() for part in np.split(sample, [1000, 26_000, 26_050])]
    assert parts == pytest.approx([400, 100, 0, 30], abs=1.5)


@pytest.mark.parametrize("cut", [in_time, within_mailboxes])
def test_folds_keep_a_campaign_whole(writer, ham, cut):
    copy = unsigned(writer.spam(1))
    corpus = Corpus(filed(copy + unsigned(writer.spam(60)) + copy, True) + ham)
    folds = cut(corpus, np.ones(len(corpus), np.float32), 3)
    assert folds[0] == folds[61] != folds[60]
    assert np.bincount(folds[:61]) == pytest.approx([20] * 3, abs=1)
