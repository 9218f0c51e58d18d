"""The threshold, from log-odds whose tails are known."""

from math import log

import numpy as np
import pytest

from milterspam.training.calibration import Calibration, HeldOut, error_area, line_by_odds

BUDGET = 0.001
LINE = line_by_odds(BUDGET)


def tail(count, at_the_budget):
    """Exponential, with a thousandth of it above the given place."""
    return at_the_budget + log(BUDGET) - np.log((np.arange(count) + 0.5) / count)


def threshold(ham, spam_from=-5, vouched=False, weights=1.0, bias=0, has_true_odds=True):
    spam = HeldOut(np.linspace(spam_from, spam_from + 20, 1000), np.ones(1000))
    held_out = HeldOut(ham, np.ones(len(ham)) * weights)
    is_vouched = np.ones(len(ham), bool) & vouched
    return Calibration(spam, held_out, is_vouched, bias, has_true_odds).scale(BUDGET).threshold


@pytest.mark.parametrize("place", [1, 4, 30])
def test_the_tail_alone_meets_the_budget(place):
    assert threshold(tail(20_000, place), has_true_odds=False) == pytest.approx(place, abs=0.05)


def test_a_long_tail_does_not_raise_the_line_unless_users_vouch_for_it():
    assert threshold(tail(20_000, 7)) == pytest.approx(LINE)
    assert threshold(tail(20_000, 7), vouched=True) == pytest.approx(7, abs=0.05)


def test_ham_that_is_not_believed_does_not_count():
    ham, beliefs = np.append(tail(20_000, 2), [15] * 400), np.append([1] * 20_000, [0] * 400)
    assert threshold(ham, weights=beliefs, has_true_odds=False) == pytest.approx(2, abs=0.05)


def test_a_short_tail_is_given_the_margin_that_costs_little_spam():
    assert threshold(tail(20_000, 1)) == pytest.approx(1 + 0.03 * 20, abs=0.05)
    assert threshold(tail(20_000, 1), spam_from=8) == pytest.approx(LINE)


def test_the_less_ham_the_higher_the_line_may_go():
    lines = [threshold(tail(count, 12)) for count in (2000, 1000, 999, 300, 100)]
    assert lines[:3] == pytest.approx([LINE] * 3, abs=0.01)
    assert LINE + 2 < lines[3] < lines[4]


def test_what_is_more_likely_good_is_never_tagged():
    assert threshold(tail(20_000, -9), has_true_odds=False) == 0


def test_mail_with_no_evidence_is_never_tagged():
    assert threshold(tail(20_000, 1), bias=3) > 3 + LINE / 2
    assert threshold(tail(20_000, 1), bias=1) == pytest.approx(2.5)


def test_the_error_area():
    spam, ham = np.array([1.0, 5.0]), np.array([0.0, 1.0, 2.0, 3.0])
    assert error_area(spam, ham) == 2.5 / 8
    assert error_area(spam, ham, np.array([1.0, 3.0])) == 2.5 / 16
