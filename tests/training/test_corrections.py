"""What users' reports and mistakes do to everyone's model."""

import os
import re
import stat

import pytest

from tests.rig.mail import Writer, scores, tagged
from tests.rig.site import Site


@pytest.fixture
def site(tmp_path, writer):
    site = Site(tmp_path)
    for user in "one", "two", "three":
        site.put(user, "", writer.ham(400))
        site.put(user, ".Junk", writer.spam(200))
    site.train()
    return site


def test_three_reported_copies_get_a_fourth_caught(site, writer):
    *reported, fourth = writer.series(4, like="ham")
    assert not tagged(site.model, [fourth])
    for raw in reported:
        site.learn("spam", raw, "one")
    for _ in range(2):  # the second time from kept copies, the spool being empty
        assert site.train() == (603, 1200)
        assert tagged(site.model, [fourth])
        assert not os.listdir(f"{site.model}.corrections")
    assert tagged(site.model, writer.ham(2000)) <= 0.003


def test_one_users_report_makes_no_good_mail_sure_spam_but_the_administrators_does(site, writer):
    reported = writer.ham(6)
    for raw in reported[:3]:
        site.learn("spam", raw, "one")
    for raw in reported[3:]:
        site.run("learn", "--spam", input=raw)
    site.train()
    assert scores(site.model, reported[:3]).max() < 10 < scores(site.model, reported[3:]).min()


def test_a_rescued_newsletters_next_number_passes(site, writer):
    *old, rescued, upcoming = writer.series(5, like="spam")
    site.put("one", ".Junk", [b"X-Spam: Yes\n" + raw for raw in (*old, rescued)], flags=None)
    site.train()
    assert tagged(site.model, [upcoming])
    site.learn("ham", rescued, "one")
    site.train()
    assert not tagged(site.model, [upcoming])


def test_a_mailboxs_latest_word_is_its_vote_and_a_tie_is_ham(site, writer):
    (disputed,) = writer.spam(1)
    for label, user, counts in (
        ("spam", "one", (601, 1200)),
        ("ham", "two", (600, 1201)),
        ("spam", "one", (600, 1201)),
        ("spam", "two", (601, 1200)),
    ):
        site.learn(label, disputed, user)
        assert site.train() == counts


@pytest.mark.parametrize("name", ["../../outside", ".", "a/b", "-rf", "用户@example.org"])
def test_a_mailbox_name_is_only_a_name(site, writer, name):
    site.run("learn", "--ham", f"--mailbox={name}", input=writer.ham(1)[0])
    assert site.train() == site.train() == (600, 1201)
    (copy,) = site.home.rglob("*.ham.correction")
    assert copy.parent.parent == site.kept
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600


@pytest.mark.parametrize(("given", "reason"), [(b"", "empty"), (b"\x89PNG\r\n", "not a mail")])
def test_learn_refuses_what_is_not_mail(tmp_path, given, reason):
    assert reason in Site(tmp_path).run("learn", "--spam", input=given, expect=1).stderr


@pytest.mark.parametrize("amount", [60, 5000])
def test_one_mailbox_that_mislabels_everything_spoils_nothing(tmp_path, writer, amount):
    site = Site(tmp_path)
    for number in range(20):
        site.put(f"user{number}", "", writer.ham(60))
        site.put(f"user{number}", ".Junk", writer.spam(30))
    ham, spam = writer.ham(3000), writer.spam(1000)
    site.train()
    caught = tagged(site.model, spam)
    site.put("contrary", "", writer.spam(amount))
    site.put("contrary", ".Junk", writer.ham(amount))
    site.train()
    ignored = re.findall(r"ignored the (\w+) of the mailbox (\w+)", site.last_training.stderr)
    assert ignored == [("spam", "contrary"), ("ham", "contrary")]
    assert tagged(site.model, ham) <= 0.003
    assert tagged(site.model, spam) >= caught - 0.03


def test_mistakes_do_not_compound_when_half_of_lost_ham_is_rescued(tmp_path):
    budget, writer = 1, Writer(distinctness=0.18)
    site = Site(tmp_path, ham_budget=budget)
    site.put("one", "", writer.ham(600))
    site.put("one", ".Junk", writer.spam(400))
    losses = []
    for _ in range(10):
        site.train("--quiet")
        fates = []
        for arrivals in writer.ham(600), writer.spam(300):
            judged = list(zip(arrivals, scores(site.model, arrivals) >= 5, strict=True))
            fates.append([b"X-Spam: Yes\n" + raw for raw, is_tagged in judged if is_tagged])
            fates.append([raw for raw, is_tagged in judged if not is_tagged])
        lost, passed, caught, missed = fates
        site.put("one", "", passed + lost[1::2])
        site.put("one", ".Junk", caught + lost[::2], flags=None)
        site.put("one", ".Junk", missed)
        losses.append(len(lost) / 600)
    assert max(sum(losses) / 10, sum(losses[5:]) / 5) <= 2 * budget / 100
    assert len(caught) > 0.7 * 300
