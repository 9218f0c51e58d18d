"""Unfamiliar is not spam, and what a spammer adds to a pitch does not excuse it."""

import numpy as np
import pytest

from milterspam.reading import Reader
from milterspam.training import reference
from milterspam.training.reference.__main__ import counted, messages
from tests.rig.learning import bags, filed, learned, scores, tagged
from tests.rig.mail import Writer, bundled, html, message


def is_chinese(raw):
    content = Reader().content(raw)
    return sum(letter >= "\u4e00" for letter in content.body) > len(content.body) / 4


def without_reference(monkeypatch):
    monkeypatch.setattr(reference, "counts", lambda keys: (np.zeros(len(keys), np.float32), 1))


def test_the_references_counts_are_those_of_todays_tokens():
    """If not: python -m milterspam.training.reference"""
    with np.load(reference.COUNTS) as stored:
        assert all(np.array_equal(stored[name], value) for name, value in counted().items())


def test_a_language_seen_only_in_spam_is_not_spam(monkeypatch):
    ham = bundled("ham")
    site = filed(bags(bundled("spam")), True) + filed(
        bags(r for r in ham if not is_chinese(r)), False
    )
    strangers = bags(filter(is_chinese, ham))
    assert len(strangers) > 20
    assert tagged(learned(site).model, strangers) <= 0.05
    without_reference(monkeypatch)
    assert tagged(learned(site).model, strangers) > 0.3


@pytest.mark.parametrize("weights", ["fitted", "plain"])
def test_the_reference_earns_no_credit_and_is_in_no_count(monkeypatch, writer, weights):
    """This site's spam is copied from the reference, and its ham has none of those words."""
    copied = [message(Reader().content(raw).body) for raw in messages()[::4]]
    spam, ham = (
        [Reader(weights == "plain").read(raw).bag() for raw in own]
        for own in (copied + writer.spam(200), writer.ham(300))
    )
    site = filed(spam, True) + filed(ham, False)
    model = learned(site, weights=weights).model
    without_reference(monkeypatch)
    bare = learned(site, weights=weights).model
    assert (model.provenance.spam, model.provenance.ham) == (len(spam), len(ham))
    assert np.array_equal(model.ham_counts, bare.ham_counts)
    in_spam_only = model.ham_counts == 0
    assert model.weights[in_spam_only].min() >= min(0, bare.weights[in_spam_only].min())
    assert np.array_equal(model.weights, bare.weights) == (weights == "plain")


@pytest.fixture(scope="module")
def site():
    writer = Writer(distinctness=0.4)
    model = learned(
        filed(bags(writer.spam(800)), True) + filed(bags(writer.ham(1500)), False)
    ).model
    pitches = [Reader().content(raw) for raw in writer.spam(200)]
    caught = [each for each in pitches if tagged(model, bags([message(each.body, each.subject)]))]
    return model, caught, " ".join(Reader().content(raw).body for raw in writer.ham(6))[:2000]


def test_a_token_that_all_mail_held_carries_no_bias(site):
    model, caught, _ = site
    assert tagged(model, bags(html(each.body, each.subject) for each in caught)) > 0.9


def test_good_text_below_a_pitch_does_not_wash_it_out(site):
    model, caught, padding = site
    padded = bags(message(f"{each.body} {padding}", each.subject) for each in caught)
    assert tagged(model, padded) > 0.6


def test_hidden_text_condemns_but_never_excuses(site):
    model, caught, padding = site

    def page(shown, hidden, subject):
        return html(f"<p hidden>{hidden}</p><p>{shown}</p>", subject)

    bare = scores(model, bags(page(each.body, "", each.subject) for each in caught))
    padded = scores(model, bags(page(each.body, padding, each.subject) for each in caught))
    assert (padded >= bare - 1e-4).all()
    assert tagged(model, bags(page("", each.body, each.subject) for each in caught)) > 0.6
