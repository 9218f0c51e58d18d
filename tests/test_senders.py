"""Sender rules, DMARC failures, users' say and logins, from a message to what is done with it."""

import re
from dataclasses import dataclass, field

import pytest

from milterspam import config as configuration
from milterspam.daemon.counters import Counters
from milterspam.daemon.log_line import log_line
from milterspam.filter import Filter, FilterSettings
from milterspam.judgement import Envelope, Taste, Via
from milterspam.milter.transaction import received_line
from milterspam.model import Clue
from milterspam.model.file import load
from milterspam.policy import Policy, decide, status_text
from tests.rig import mail
from tests.rig.mail import HAM, SPAM, TEST_SPAM, message
from tests.rig.manual import blocks
from tests.rig.processes import run

MANUALS_RULES = blocks("senders.md", "Allowing and blocking")[0]
ANN, BOB = "ann@example.org", "bob@example.org"
FAILED = b"Authentication-Results: any.example; dmarc=fail header.from=example.net\n"
PASSED = b"Authentication-Results: mx.example.org; dmarc=pass header.from=example.net\n"
THIN = message("", "")


@dataclass
class Taught:
    points: dict = field(default_factory=dict)
    tastes: dict = field(default_factory=dict)

    def matches(self, tokens, origin, score):
        return self

    def clues(self, recipient):
        return [Clue("(taught)", self.points[recipient], 0, 0)] if recipient in self.points else []

    def taste(self, origin, recipient):
        return self.tastes.get(recipient)


@pytest.fixture
def offer(tmp_path, shared_model):
    model = load(str(shared_model))

    def offer(rules, raw, *to, client=("", "192.0.2.1"), taught=None, model=model, **more):
        """The action's name and the judgement. The message's From is sender@example.net."""
        (tmp_path / "site.yaml").write_text(rules)
        config = configuration.load(str(tmp_path / "site.yaml"))
        envelope = Envelope(
            client[1], "bounce@else.example", to or [ANN], client[0], via=Via.MILTER
        )
        raw = received_line(client[0] or "unknown", client[1]) + raw
        judge = Filter(config.part(FilterSettings), model, taught)
        judgement = judge.judgement_on(raw, envelope._replace(**more))
        if judgement.is_summed:
            total = model.base_score + sum(clue.share for clue in judgement.clues())
            assert total == pytest.approx(judgement.verdict.score, abs=1e-3)
        return decide(judgement, config.part(Policy)).name, judgement

    return offer


@pytest.mark.parametrize(
    ("sender", "to", "action", "rule"),
    [
        ("a@partner.example", BOB, "passed", "allowed_senders: @partner.example"),
        ("a@x.partner.example", BOB, "passed", None),
        ("Sales+1@Partner.example.", BOB, "rejected", "blocked_senders: sales@partner.example"),
        ("a@offers.example", BOB, "rejected", "blocked_senders: .offers.example"),
        ("a@goodoffers.example", BOB, "passed", None),
        ("news@shop.offers.example", BOB, "rejected", "blocked_senders: .offers.example"),
        ("a@offers.example", "x@legal.example.org", "tagged", "blocked_senders: .offers.example"),
        ("a@offers.example", "postmaster", "tagged", "blocked_senders: .offers.example"),
        (
            "news@shop.offers.example",
            "Ann+shop@example.org",
            "passed",
            f"allowed_senders: news@shop.offers.example for {ANN}",
        ),
    ],
)
def test_the_manuals_rules(offer, sender, to, action, rule):
    done, judgement = offer(MANUALS_RULES, HAM, to, sender=sender)
    assert (done, judgement.rule and str(judgement.rule)) == (action, rule)


@pytest.mark.parametrize(
    ("allowed", "blocked", "state"),
    [
        ("bounce@else.example", "@else.example", "allowed"),
        ("@else.example", ".else.example", "allowed"),
        (".else.example", ".example", "allowed"),
        (".example", "*.else.example", "blocked"),
        ("@else.example", "sender@example.net", "blocked"),
        ("bounce@else.example", "sender@example.net", "blocked"),
    ],
)
def test_the_most_specific_rule_wins_even_with_no_model(offer, allowed, blocked, state):
    rules = f"allowed_senders: '{allowed}'\nblocked_senders: '{blocked}'"
    assert offer(rules, HAM, model=None)[1].verdict.state == state


def test_a_block_only_tags_and_its_header_names_no_recipient(offer):
    rules = f"quarantine_score: 5\nrecipients: {{{ANN}: {{blocked_senders: '@bücher.example'}}}}"
    action, judgement = offer(rules, THIN, sender="a@xn--bcher-kva.example")
    named = " state=blocked rule=recipients.blocked_senders:@xn--bcher-kva.example"
    assert action == "tagged" and named in log_line(judgement, 0, action, 0)
    assert status_text(judgement.verdict, configuration.Config()).endswith(named)


def test_a_second_from_does_not_escape_a_block(offer):
    assert offer("blocked_senders: '@example.net'", b"From: a@b.example\n" + HAM)[0] == "tagged"


@pytest.mark.parametrize(
    ("head", "more", "is_allowed"),
    [
        (b"", {}, False),
        (b"", {"sender": "a@example.net"}, True),
        (FAILED, {"sender": "a@example.net"}, False),
        (b"", {"client": ("mail.example.net", "192.0.2.1")}, True),
        (FAILED, {"client": ("mail.example.net", "192.0.2.1")}, False),
        (b"From: a@b.example\n", {"client": ("mail.example.net", "192.0.2.1")}, False),
        (received_line("mail.example.net", "192.0.2.2"), {}, False),
        (received_line("mail.example.net", "192.0.2.2"), {"client": ("", "10.0.0.1")}, False),
        (PASSED, {}, True),
        (PASSED.replace(b"mx.", b"other."), {}, False),
        (b"Return-Path: <a@example.net>\n", {"sender": ""}, False),
        (b"Return-Path: <a@example.net>\n", {"sender": "", "via": Via.STORE}, True),
        (b"Return-Path: <a@example.net>\n", {"sender": "", "via": Via.SPAMD}, False),
        (PASSED, {"client": ("mail.example.net", "192.0.2.1"), "via": Via.SPAMD}, False),
    ],
)
def test_what_satisfies_an_allow_rule(offer, head, more, is_allowed):
    rules = "allowed_senders: '@example.net'\nauthserv_id: MX.example.org"
    assert offer(rules, head + SPAM, **more)[0] == ("passed" if is_allowed else "tagged")


ALLOWS, BLOCKS = "allowed_senders: '@else.example'", "blocked_senders: '@else.example'"


@pytest.mark.parametrize(
    ("site", "anns", "bobs", "raw", "action"),
    [
        ("", "", "", SPAM, "rejected"),
        ("", ALLOWS, "", SPAM, "passed"),
        ("", ALLOWS, BLOCKS, SPAM, "passed"),
        ("", ALLOWS, "", TEST_SPAM, "tagged"),
        (BLOCKS, "", ALLOWS, HAM, "passed"),
        (ALLOWS, BLOCKS, "", SPAM, "passed"),
        (ALLOWS, BLOCKS, BLOCKS, HAM, "rejected"),
        ("", BLOCKS, "", HAM, "passed"),
        ("", BLOCKS, "", SPAM, "rejected"),
        ("", BLOCKS, f"{BLOCKS}, reject_score: none", HAM, "tagged"),
        ("", "reject_score: 900", "", SPAM, "tagged"),
        ("quarantine_score: 5", "reject_score: none", "", SPAM, "tagged"),
        ("quarantine_score: 5", "reject_score: none", "reject_score: 900", SPAM, "held"),
    ],
)
def test_one_answer_for_two(offer, site, anns, bobs, raw, action):
    rules = f"reject_score: 5\n{site}\nrecipients:\n  {ANN}: {{{anns}}}\n  {BOB}: {{{bobs}}}"
    assert offer(rules, raw, ANN, BOB)[0] == offer(rules, raw, BOB, ANN)[0] == action


@pytest.mark.parametrize(
    ("taught", "raw", "alone", "with_bob"),
    [
        (Taught({ANN: 50}), HAM, "tagged", "passed"),
        (Taught({ANN: 50, BOB: 50, "": 50}), HAM, "tagged", "tagged"),
        (Taught({ANN: 50}), THIN, "tagged", "passed"),
        (Taught({ANN: 1}), SPAM, "rejected", "rejected"),
        (Taught({ANN: -50}), SPAM, "passed", "tagged"),
        (Taught(tastes={ANN: Taste.WANTED}), SPAM, "passed", "tagged"),
        (Taught(tastes={ANN: Taste.WANTED}), FAILED + SPAM, "rejected", "rejected"),
        (Taught(tastes={ANN: Taste.JUNKED}), HAM, "tagged", "passed"),
        (Taught(tastes={ANN: Taste.JUNKED}), THIN, "tagged", "passed"),
        (Taught(points=None), SPAM, "rejected", "rejected"),  # which raises
    ],
)
def test_users_get_mail_tagged_or_passed_but_never_refused(offer, taught, raw, alone, with_bob):
    assert offer("reject_score: 5", raw, ANN, taught=taught)[0] == alone
    assert offer("reject_score: 5", raw, ANN, BOB, taught=taught)[0] == with_bob


def test_a_likely_sender_gets_a_bounded_credit(offer):
    likely = offer("", SPAM, taught=Taught(tastes={ANN: Taste.LIKELY}))[1].verdict
    assert likely.score == pytest.approx(offer("", SPAM)[1].verdict.score - 3)


def test_rules_come_before_what_users_taught(offer):
    assert offer(ALLOWS, HAM, taught=Taught({ANN: 50}, {ANN: Taste.JUNKED}))[0] == "passed"
    assert offer(BLOCKS, HAM, taught=Taught({ANN: -50}, {ANN: Taste.WANTED}))[0] == "tagged"


def test_a_failure_counts_unless_its_client_has_brought_good_mail_that_failed(offer, tmp_path):
    lists, stranger = ("lists.example.com", "192.0.2.7"), ("", "198.51.100.1")
    failure = b"Authentication-Results: mx; dmarc=fail\n"
    posts = [received_line(*lists) + failure + raw for raw in mail.bundled("unseen/ham")]
    folder = mail.maildir(tmp_path / "list", posts)
    run("train", *mail.BUNDLED, "--ham", folder, "--model", tmp_path / "model")

    def cost(client):
        model = load(str(tmp_path / "model"))
        scores = [offer("", h + HAM, client=client, model=model)[1] for h in (FAILED, b"")]
        return scores[0].verdict.score - scores[1].verdict.score

    assert cost(lists) < 1 and cost(stranger) > 3.5


def test_a_failure_alone_gets_nothing_rejected(offer):
    line = offer("", FAILED + SPAM)[1].verdict.score - 1
    assert offer(f"reject_score: {line:.2f}", FAILED + SPAM)[0] == "tagged"


@pytest.mark.parametrize(
    ("settings", "raw", "action", "state"),
    [
        ("quarantine_score: 5", SPAM, "passed", "trusted"),
        ("score_logins: true\nreject_score: 5", SPAM, "passed", "login"),
        ("score_logins: true", THIN, "passed", "trusted"),
        (f"login_quarantine_score: 5\n{ALLOWS}", SPAM, "held", "login"),
        ("login_quarantine_score: 5", TEST_SPAM, "held", "login"),
        ("login_quarantine_score: 900", SPAM, "passed", "login"),
        ("login_quarantine_score: 5\nobserve: true", SPAM, "observed", "login"),
    ],
)
def test_a_logged_in_users_mail(offer, settings, raw, action, state):
    done, judgement = offer(settings, raw, login="ann x=y")
    assert (done, judgement.verdict.state) == (action, state)
    assert " login=ann\\x20x=y from=" in log_line(judgement, 0, done, 0)
    (counters := Counters()).record(judgement, done, 0)
    assert sum(counters.login_score_buckets()) == (state == "login")
    assert not any(counters.score_buckets())


@pytest.mark.parametrize("command", blocks("senders.md", "Allowing and blocking")[1].splitlines())
def test_the_manuals_commands_name_the_rule(command, tmp_path, shared_model):
    (tmp_path / "site.yaml").write_text(f"{MANUALS_RULES}model: {shared_model}")
    (tmp_path / "message.eml").write_bytes(b"Return-Path: <news@shop.offers.example>\n" + SPAM)
    printed = run(*command.split()[1:], "--config", "site.yaml", cwd=tmp_path).stdout
    assert "allowed" in printed
    assert "check" in command or re.search("allowed_senders: ?news@shop.offers.example", printed)
