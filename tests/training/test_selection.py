"""Each selector against figures worked out from its formula, on 4 spam and 6 ham."""

from math import log, log2

import numpy as np
import pytest

from milterspam.training.selection import SELECTORS, Counts, best

#                            offer  the  minutes  rare
COUNTS = Counts(
    df_spam=np.array([3, 4, 0, 1], np.float32),
    df_ham=np.array([1, 6, 5, 0], np.float32),
    freq_spam=np.array([9, 20, 0, 1], np.float32),
    freq_ham=np.array([1, 30, 7, 0], np.float32),
    n_spam=4,
    n_ham=6,
)  # fmt: skip


def entropy(share):
    return -share * log2(share) - (1 - share) * log2(1 - share)


EXPECTED = {
    "im-tfidf": [
        (log(9) + 1) * log(3),  # |log(4/4) - log(6/2)|
        (log(11) + 1) * abs(log(4 / 5) - log(6 / 7)),
        (log(8) + 1) * log(4),  # |log(4/1) - log(6/6)|
        (log(2) + 1) * log(3),  # |log(4/2) - log(6/1)|
    ],
    "tfidf": [log(11) * log(10 / 4), 0, log(8) * log(2), log(2) * log(10)],
    "df": [4, 10, 5, 1],
    "ig": [
        entropy(0.4) - 0.4 * entropy(3 / 4) - 0.6 * entropy(1 / 6),
        0,
        entropy(0.4) - 0.5 * entropy(4 / 5),
        entropy(0.4) - 0.9 * entropy(3 / 9),
    ],
}


@pytest.mark.parametrize("name", SELECTORS)
def test_weights(name):
    assert SELECTORS[name](COUNTS) == pytest.approx(EXPECTED[name], abs=1e-5)


@pytest.mark.parametrize(
    ("name", "kept"), [("im-tfidf", [0, 2]), ("tfidf", [0, 3]), ("df", [1, 2]), ("ig", [0, 2])]
)
def test_the_best_two(name, kept):
    assert best(COUNTS, name, 2).tolist() == kept


def test_ties_do_not_overfill_the_list():
    assert best(Counts(*[np.ones(5, np.float32)] * 4, 2, 2), "df", 3).tolist() == [0, 1, 2]
