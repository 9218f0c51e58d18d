import hashlib
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milterspam.errors import UserError
from milterspam.model import Model, Provenance, Scale
from milterspam.model.file import decode, encode
from milterspam.model.formula import WHOLE_TEXT, WORST_VIEW
from milterspam.reading import Bag, Reader
from milterspam.reading.bag import ZONES

# Even keys are the body's, and odd ones the header's.
SMALL = Model(
    keys=np.array([2, 4, 7, 2**32 - 2], np.uint32),
    weights=np.array([3, -1, 2, 0.5], np.float32),
    spreads=np.array([1, 2, 7, 0], np.float32),
    spam_counts=np.array([5, 0, 3, 1], np.uint32),
    ham_counts=np.array([0, 4, 1, 1], np.uint32),
    bias=-0.5,
    scale=Scale(threshold=1.0, slope=2.0),
    reader=Reader(),
    provenance=Provenance(1, {}, 10, 10, 0.01),
)
DATA = encode(SMALL)


def bag(*zones):
    keys = np.array([key for zone in zones for key in zone], np.uint32)
    sizes = (*map(len, zones), *[0] * (5 - len(zones)))
    return Bag(keys, np.zeros(len(keys), np.uint8), sizes, False, 0)


def test_the_score_of_an_older_model_worked_by_hand():
    log_odds = -0.5 + (3 - 1) / (1 + 1 + 2) ** 0.65 + 2 / (1 + 7) ** 0.65
    score, _ = SMALL.assess(bag([7, 9, 2**32 - 1], [2, 0], [], [4], [2**32 - 2]))
    assert score == pytest.approx(5 + 2 * (log_odds - 1))
    assert SMALL.scale.probability(score) == pytest.approx(1 / (1 + math.exp(-log_odds)))


@pytest.mark.parametrize(
    ("zones", "text_term"),
    [
        (([2, 4],), (3 - 1) / (1 + 3) ** 0.65),
        (([2], [], [4]), 3 / (1 + 1) ** 0.65 - 1),  # good text below does not excuse
        (([2], [], [], [4]), 3 / (1 + 1) ** 0.65),  # nor does hidden text,
        (([4], [], [], [2]), (3 - 1) / (1 + 3) ** 0.65 - 1),  # which can condemn
        (([2, 100],), 3 / (1 + 1 + 0.5) ** 0.65),  # an unknown token makes it less sure,
        (([2, *range(100, 900, 2)],), 3 / (1 + 1 + 0.5) ** 0.65),  # but gibberish no more
    ],
)
def test_the_worst_view_worked_by_hand(zones, text_term):
    model = replace(SMALL, provenance=SMALL.provenance._replace(tokenizer_version=2))
    log_odds = -0.5 + text_term + 2 / (1 + 7) ** 0.65
    assert model.assess(bag([7], *zones)).score == pytest.approx(5 + 2 * (log_odds - 1))


@pytest.mark.parametrize("formula", [WHOLE_TEXT, WORST_VIEW])
@pytest.mark.parametrize("count", [0, 1, 7, 3000])
def test_scoring_and_training_work_out_the_same_log_odds(formula, count):
    chance = np.random.default_rng(count)
    zones, known = chance.integers(ZONES, size=count), chance.random(count) < 0.5
    columns = [chance.normal(size=count) * known, chance.random(count) * known, known, ~known]
    weights, *lengths = (np.bincount(zones, column, ZONES) for column in columns)
    outcome = formula.of_message(zones, np.array(columns).T)
    scales = formula.scales(*lengths)
    assert outcome.scales == pytest.approx(scales)
    assert outcome.log_odds == pytest.approx(formula.log_odds(weights, scales))


def test_probability_survives_any_score():
    assert [SMALL.scale.probability(score) for score in (-1e9, 3, 1e9)] == [0, 0.5, 1]


def test_a_model_comes_back_whole():
    assert encode(decode(DATA, "model")) == DATA


def test_every_truncation_is_refused():
    for size in range(len(DATA)):
        with pytest.raises(UserError, match="damaged or cut short"):
            decode(DATA[:size], "model")


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
def test_any_changed_byte_is_refused(place, change):
    data = bytearray(DATA)
    data[place] ^= change
    with pytest.raises(UserError):
        decode(bytes(data), "model")


@given(st.integers(25, len(DATA) - 33), st.binary(min_size=1, max_size=4))
def test_a_forged_checksum_gives_an_error_or_a_working_model(place, junk):
    content = DATA[:place] + junk + DATA[place + len(junk) : -32]
    try:
        model = decode(content + hashlib.sha256(content).digest(), "model")
    except UserError as error:
        assert "damaged" in str(error)
    else:
        assert math.isfinite(model.assess(bag([], model.keys)).score)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [(DATA[:17] + b"\x63" + DATA[18:], "newer milterspam"), (b"key: value", "not a milterspam")],
)
def test_other_files_are_named_for_what_they_are(data, complaint):
    with pytest.raises(UserError, match=complaint):
        decode(data, "model")
