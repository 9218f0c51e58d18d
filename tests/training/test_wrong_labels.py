"""Sweeps from no wrong labels to plenty. A cliff anywhere between fails them."""

import random
from functools import cache

import numpy as np
import pytest

from milterspam.mailboxes.samples import Evidence
from milterspam.training.corpus import Corpus
from milterspam.training.doubt import believe
from tests.rig.learning import bags, filed, learned, scores, tagged
from tests.rig.mail import Writer


@cache
def mail(seed):
    """Spam and ham to learn from, then to judge."""
    writer = Writer(seed, distinctness=0.3)
    return [*map(bags, (writer.spam(900), writer.ham(1500), writer.spam(600), writer.ham(2000)))]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("kind", ["any", "missed"])
def test_spam_left_in_inboxes_has_no_cliff(seed, kind):
    spam, ham, new_spam, new_ham = mail(seed)
    clean = learned(filed(spam[100:], True) + filed(ham, False)).model
    strays = spam[:100]
    if kind == "missed":
        strays = sorted(strays, key=lambda bag: clean.assess(bag).score)[:30]
        random.Random(seed).shuffle(strays)
    caught = [tagged(clean, new_spam)]
    for count in 1, 2, 3, 5, 8, 12, 18, 30:
        inbox = list(ham)
        for number, stray in enumerate(strays[:count]):
            inbox.insert(number * 577 % len(inbox), stray)
        model = learned(filed(spam[100:], True) + filed(inbox, False)).model
        caught.append(tagged(model, new_spam))
        assert tagged(model, new_ham) <= 0.002, count
    assert np.diff(caught).min() > -0.07
    # Missed spam looks like hard ham, so it lifts the threshold, but no further than the odds.
    assert min(caught) > (caught[0] - 0.08 if kind == "any" else 0.78)


@pytest.mark.parametrize("count", [3, 30, 120])
def test_good_mail_in_junk_is_doubted_and_costs_no_ham(count):
    spam, ham, new_spam, new_ham = mail(1)
    result = learned(filed(ham[:count] + spam, True) + filed(ham[count:], False))
    assert result.is_doubted[:count].mean() >= (0.7 if count > 3 else 0)
    assert result.is_doubted[count : count + len(spam)].mean() < 0.02
    assert tagged(result.model, new_ham) <= 0.002
    assert tagged(result.model, new_spam) > 0.7


def test_beliefs_follow_the_evidence_and_the_pile():
    (bag,), odds = bags(Writer().ham(1)), np.linspace(3, 12, 200)
    kinds = Evidence.FILED, Evidence.VOUCHED, Evidence.CORRECTION
    hard = [example for kind in kinds for example in filed([bag], False, "one", kind)]
    trapped = filed([bag], True, "trap", Evidence.TRAPPED)
    honest = filed([bag] * 200, True) + filed([bag] * 200, False)
    corpus = Corpus(hard + trapped + honest + filed([bag] * 100, False, "contrary"))
    log_odds = np.concatenate([[4, 4, 4, -6], odds, -odds, odds[::2]])
    beliefs = believe(corpus, np.ones(len(corpus), np.float32), log_odds)
    read, vouched, rescued, in_trap = beliefs.assumed[:4]
    assert max(read, in_trap) < 0.1 < min(vouched, rescued)
    assert beliefs.counted[0] > 3 * read
    assert beliefs.assumed[4:404].min() > 0.85
    assert not beliefs.trust[404:].any()


@pytest.mark.parametrize("has_sender", [True, False])
@pytest.mark.parametrize("count", [1, 3, 20])
def test_our_own_tags_do_not_harden(count, has_sender):
    spam, ham, *_ = mail(1)
    site, writer = filed(spam, True) + filed(ham, False), Writer(1, distinctness=0.3)
    model = learned(site).model
    newsletters = [bags(writer.series(5 + count, "spam")) for _ in range(80)]
    numbers = min(newsletters, key=lambda own: abs(scores(model, own[count:]).mean() - 5.2))
    numbers = [bag._replace(sender=7 * has_sender) for bag in numbers]
    before = scores(model, numbers[count:]).mean()
    assert 4.8 < before < 5.6
    untouched = learned(site + filed(numbers[:count], True, evidence=Evidence.UNTOUCHED)).model
    assert scores(untouched, numbers[count:]).mean() < before + 0.3
    by_hand = learned(site + filed(numbers[:count], True)).model
    assert scores(by_hand, numbers[count:]).mean() > before + 0.5


@pytest.mark.parametrize("by_hand", [0, 1, 10, 50, 99, 150])
def test_a_site_that_leaves_its_junk_alone_still_learns(by_hand):
    spam, ham, new_spam, _ = mail(1)
    spam = [bag._replace(sender=number) for number, bag in enumerate(spam)]
    junk = filed(spam[:by_hand], True) + filed(spam[by_hand:], True, evidence=Evidence.UNTOUCHED)
    assert tagged(learned(junk + filed(ham, False)).model, new_spam) > 0.55
