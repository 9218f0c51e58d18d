"""What a correction does before any training has weighed it."""

import json
import os

import pytest

from milterspam.corrections import folder
from milterspam.mailboxes.corrections import file_correction, pending
from tests.rig.mail import html, message
from tests.rig.processes import Daemon, wait_for
from tests.rig.users import Users, sent_by

ANN, BOB, CY = "ann@example.org", "bob@example.org", "cy@example.org"


def body(raw):
    return raw.partition(b"\n\n")[2].decode()


def test_a_report_is_its_users_own_until_a_second_agrees(site, campaign):
    site.report("spam", campaign[:2], "ann")
    assert site.tags(campaign[3:], ANN) >= 0.9
    assert site.tags(campaign[3:], "Ann+shop@example.org") >= 0.9
    assert site.tags(campaign, BOB) == site.tags(campaign) == site.tags(campaign, ANN, BOB) == 0
    site.report("spam", site.writer.series(1, like="ham"), "bob")
    typo = site.run("learn", "--spam", "--mailbox=anne", input=campaign[2])
    assert "no mailbox named anne" in typo.stderr
    site.report("spam", campaign[2:3], ANN)  # her other login
    assert site.tags(campaign, CY) == 0
    site.report("spam", campaign[2:3], "bob")
    assert min(site.tags(campaign[3:], CY), site.tags(campaign[3:])) >= 0.9
    assert site.tags(site.writer.ham(1000), ANN) <= 0.003


@pytest.mark.parametrize(("name", "share"), [(None, 1), ("root", 0), ("admin.spam.root", 0)])
def test_only_the_administrators_report_is_everyones(site, campaign, name, share):
    site.report("spam", campaign[:1], name)
    assert site.tags(campaign[1:], BOB) == pytest.approx(share, abs=0.1)


@pytest.mark.parametrize(("users", "share"), [(["ann", "bob"], 1), (["ann", "bob", "cy"], 0)])
def test_at_a_small_site_each_report_is_everyones(tmp_path, users, share):
    site = Users(tmp_path, users)
    site.retrain()
    first, *rest = site.writer.series(11, like="ham")
    site.report("spam", [first], "ann")
    assert site.tags(rest, BOB) == pytest.approx(share, abs=0.1)
    (site.home / "state/model.recent/tastes").unlink()  # the mailboxes have not been counted
    assert site.tags(rest, BOB) == 0


def test_a_rescue_lets_the_next_number_pass_but_no_copy(site):
    numbers = site.writer.series(3, like="spam")
    rescued, upcoming = (sent_by(raw, "news@shop.example", "a.esp.example") for raw in numbers[:2])
    copies = [
        sent_by(numbers[0], "other@spam.example", "a.esp.example"),
        sent_by(numbers[0], "news@shop.example", "a.spam.example"),
        b"Authentication-Results: mx.example.org; dmarc=fail header.from=shop.example\n" + rescued,
    ]
    assert site.tags([upcoming, *copies]) == 1
    site.report("ham", [rescued])
    assert (site.tags([upcoming]), site.tags(copies)) == (0, 1)
    site.report("ham", copies[2:])
    assert (site.tags(copies[2:]), site.tags(copies[:2])) == (0, 1)


def test_what_a_reported_spam_borrows_is_not_tagged(site, campaign):
    good = [message(body(raw) * 2) for raw in site.writer.ham(20)]
    pitch = body(campaign[0])
    for raw in good:
        hidden = html(f'<p>{pitch}</p><p style="display:none">{body(raw)}</p>')
        site.report("spam", [hidden, message(f"{pitch} {body(raw)}")])
    for raw in good[:5]:
        site.report("spam", [message(f"{body(raw)} {body(site.writer.spam(1)[0])}")])
    assert site.tags(campaign[1:]) >= 0.9
    assert site.tags(good) == 0


@pytest.mark.parametrize("author", ["x@spam.example", "pat@friend.example"])
def test_a_regular_correspondent_is_not_tagged_for_a_copy_of_their_letter(site, author):
    first, *letters = site.writer.series(4, like="ham")
    site.put("ann", "", [sent_by(raw, "pat@friend.example") for raw in site.writer.ham(2)])
    site.retrain()
    site.report("spam", [sent_by(first, author, "mx.spam.example")])
    assert site.tags([sent_by(raw, "y@spam.example") for raw in letters]) == 1
    assert site.tags([sent_by(raw, "pat@friend.example") for raw in letters]) == 0


@pytest.mark.parametrize("label", ["spam", "ham"])
def test_one_user_with_500_false_reports_steers_nobody(site, label):
    ham, spam = site.writer.ham(1500), site.writer.spam(500)
    lost, caught = site.tags(ham, BOB), site.tags(spam, BOB)
    abused = site.writer.ham(500) if label == "spam" else site.writer.spam(500)
    before = [each.verdict.score for each in site.judged(abused, BOB)]
    site.report(label, abused, "ann")
    assert [each.verdict.score for each in site.judged(abused, BOB)] == before
    assert site.tags(abused, ANN) == pytest.approx(float(label == "spam"), abs=0.05)
    site.retrain()
    assert site.tags(ham, BOB) <= lost + 0.003
    assert site.tags(spam, BOB) >= caught - 0.03


def test_it_is_a_clue_and_can_be_listed_and_undone(site, campaign):
    site.learn("spam", campaign[0], "ann")
    (listed,) = map(json.loads, site.run("learn", "--list", "--json").stdout.splitlines())
    assert (listed["label"], listed["mailbox"], listed["administrator"]) == ("spam", "ann", False)
    assert listed["id"] in site.run("learn", "--list", "--mailbox", ANN).stdout
    told = site.run("explain", "--json", "--recipient", ANN, "-", input=campaign[1]).stdout
    told = json.loads(told)
    assert told["verdict"] == "spam" and listed["id"] in told["clues"][0]["token"]
    shares = sum(clue["share"] for clue in told["clues"])
    assert told["base_score"] + shares == pytest.approx(told["score"], abs=1e-3)
    assert site.run("check", "--recipient", ANN, "-", input=campaign[1]).stdout.startswith("spam")
    assert site.do("learn", "--undo", listed["id"], "nosuch") == 1 and site.tags(campaign, ANN)
    assert site.do("learn", "--undo", listed["id"]) == 0
    assert not site.tags(campaign, ANN) and not pending(str(site.model))


def test_the_last_word_on_a_message_counts(site, campaign):
    for label in "spam", "ham", "spam":
        site.report(label, campaign[:1], "ann")
        assert site.tags(campaign[:1], ANN) == (label == "spam")


def test_it_outlasts_a_refusal_and_a_rollback(site, campaign):
    def is_a_clue():
        return bool(site.judged(campaign[1:2])[0].extra_clues)

    site.report("spam", campaign[:1])
    assert not os.path.exists(f"{site.model}.previous")
    swapped = "--spam", site.home / "mail/ann", "--ham", site.home / "mail/ann/.Junk"
    assert site.do("train", *swapped) == 1 and is_a_clue()
    for _ in range(2):
        site.retrain()
        assert not is_a_clue()
        assert site.do("rollback") == 0 and is_a_clue() and site.tags(campaign) >= 0.9
    for _ in range(2):
        site.put("ann", "", site.writer.ham(1))
        site.retrain()
    assert not is_a_clue() and not folder.entries(str(site.model))


def test_what_a_hook_or_the_last_release_spooled_counts_once_digested(site, campaign):
    filed = file_correction(str(site.model), campaign[0], True, "ann")
    spool = site.home / "state/model.corrections"
    os.mkfifo(spool / "1.aa.spam.bob")
    (spool / "2.aa.spam.bob").symlink_to(filed.path)
    (spool / "3.aa.spam.bob").write_bytes(b"\x89PNG")
    (spool / "4.aa.spam.bob").mkdir()
    assert site.do("learn", "--pending") == site.do("learn", "--list") == 0
    assert site.tags(campaign, ANN) >= 0.9 and not site.tags(campaign, BOB)
    os.unlink(filed.path)
    assert site.do("learn", "--pending") == 0 and not site.tags(campaign, ANN)
    site.retrain()


def test_bad_files_cost_no_other_correction(site, campaign, capsys):
    site.report("spam", campaign[:1])
    recent = site.home / "state/model.recent"
    (digest,) = (path.read_bytes() for path in recent.glob("*.spam"))
    for size in range(130):
        (recent / f"{size}.{size:010}.ham").write_bytes(digest[:size] + b"\xff" * (size % 2 * 999))
    os.mkfifo(recent / "1.aaaaaaaaaa.ham")
    (recent / "1.bbbbbbbbbb.ham").mkdir()
    (recent / "tastes").write_bytes(b"MSTS")
    assert site.tags(campaign) >= 0.9
    assert "tastes is damaged" in capsys.readouterr().err
    site.retrain()
    assert site.tags(campaign[:1]) and "damaged" not in capsys.readouterr().err


def test_every_worker_follows_and_only_tags(site, campaign, engine):
    workers = 2 if engine == "builtin" else 1
    settings = {"model": site.model, "engine": engine, "workers": workers, "reject_score": 5.5}

    def answers(daemon):
        return {daemon.status_of(campaign[1], to=[ANN])[:3] for _ in range(12)}

    with Daemon(site.home, **settings) as daemon:
        assert answers(daemon) == {"No,"}
        site.report("spam", campaign[:1], "ann")
        wait_for(lambda: answers(daemon) == {"Yes"})
        assert daemon.status_of(campaign[1], to=[BOB]).startswith("No")
    with Daemon(site.home, **settings) as daemon:
        assert answers(daemon) == {"Yes"}
        assert site.judged(campaign[1:2], ANN)[0].verdict.score > 5.5
        assert site.do("learn", "--undo", pending(str(site.model))[0].id) == 0
        wait_for(lambda: answers(daemon) == {"No,"})
