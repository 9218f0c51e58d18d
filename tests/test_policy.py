import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milterspam.config import Config, parse_flags
from milterspam.filter import Filter, FilterSettings
from milterspam.judgement import Envelope, Judgement, KeyFields, Reason, Verdict
from milterspam.model.file import load
from milterspam.policy import Edit, Policy, decide, status_text
from milterspam.reading import Reader
from tests.rig.mail import BUNDLED, SPAM, TEST_SPAM, message
from tests.rig.processes import run

REMOTE = Envelope("192.0.2.1", "a@example.net", ["user@example.org"])


def action(score, envelope=REMOTE, present=None, subject=b"Hi", **settings):
    verdict = Verdict("spam" if score >= 5 else "ham", score, model="3f9a1c")
    fields = KeyFields(subject, "", {name: [False] * n for name, n in (present or {}).items()})
    judgement = Judgement(envelope, fields, verdict, Reason.SCORE, None)
    return decide(judgement, Config(**settings).part(Policy))


def test_the_headers_of_spam():
    assert action(11.34).edits == [
        Edit("X-Spam", 0, b"Yes"),
        Edit("X-Spam-Flag", 0, b"YES"),
        Edit("X-Spam-Status", 0, b"Yes, score=11.3 required=5.0 model=3f9a1c"),
        Edit("X-Spam-Level", 0, b"*" * 11),
    ]


def test_the_headers_of_ham():
    assert action(-2.0).edits == [
        Edit("X-Spam", 0, b"No"),
        Edit("X-Spam-Status", 0, b"No, score=-2.0 required=5.0 model=3f9a1c"),
    ]


@given(st.floats(-1e9, 1e9) | st.floats(4.9, 5.1))
def test_the_shown_score_agrees_with_the_verdict(score):
    text = status_text(Verdict("spam" if score >= 5 else "ham", score), Config())
    shown = re.fullmatch(r"(?:Yes|No), score=(-?\d+\.\d) required=5\.0", text)[1]
    assert (float(shown) >= 5) == (score >= 5) == ("yes" in text.lower())


def test_forged_headers_go_last_first():
    edits = action(0, present={"x-spam-flag": 2, "x-milterspam": 1}).edits
    assert [edit for edit in edits if edit.number] == [("X-Spam-Flag", n, b"") for n in (2, 1)]


@pytest.mark.parametrize(
    ("score", "name"), [(4.99, "passed"), (5, "tagged"), (8, "held"), (12, "rejected")]
)
def test_actions(score, name):
    assert action(score, reject_score=12, quarantine_score=8).name == name


@pytest.mark.parametrize("to", ["Postmaster@example.org", "postmaster", "abuse+x@example.org"])
def test_mail_with_an_exempt_recipient_is_only_tagged(to):
    envelope = REMOTE._replace(recipients=["user@example.org", to])
    assert action(20, envelope, reject_score=12, quarantine_score=8).name == "tagged"


def test_observing_touches_only_its_own_header():
    present = {"x-spam": 1, "x-milterspam": 1}
    observed = action(20, present=present, observe=True, reject_score=6, subject_tag="[SPAM]")
    assert not observed.reply
    assert [edit[:2] for edit in observed.edits] == [("X-Milterspam", 1), ("X-Milterspam", 0)]


@pytest.mark.parametrize(
    ("subject", "edits"),
    [(b"Hi", [("Subject", 1, b"[S] Hi")]), (None, [("Subject", 0, b"[S]")]), (b"[S] Hi", [])],
)
def test_the_subject_tag(subject, edits):
    assert action(6, subject=subject, subject_tag="[S]").edits[4:] == edits


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        ({"login": "user"}, "trusted"),
        ({"client_address": "127.0.0.9"}, "trusted"),
        ({"client_address": "::ffff:127.0.0.1"}, "trusted"),
        ({"client_address": "::1"}, "trusted"),
        ({"client_address": "10.0.0.1"}, ""),
        ({"sender": "Anyone@Friend.example"}, "allowed"),
        ({"sender": "a@notfriend.example"}, ""),
        ({"sender": ""}, ""),
    ],
)
def test_which_mail_is_scored(shared_model, change, reason):
    config = Config(
        allowed_senders=(parse_flags({"allowed_senders": "@friend.example"})["allowed_senders"],)
    )
    assert (
        Filter(config, load(str(shared_model))).judge(SPAM, REMOTE._replace(**change)).state
        == reason
    )


def test_gtube_is_spam_from_any_client_with_no_model():
    assert Filter(Config()).judge(TEST_SPAM, Envelope("127.0.0.1")).label == "spam"


def decided(raw, envelope, ours=None, **settings):
    config, fields = Config(**settings), KeyFields(ours=ours or {})
    judgement = Filter(config.part(FilterSettings)).judgement_on(raw, envelope, fields)
    return decide(judgement, config.part(Policy))


@pytest.mark.parametrize(
    ("line", "name"), [("reject_score", "rejected"), ("quarantine_score", "held")]
)
@pytest.mark.parametrize("change", [{"login": "u"}, {"client_address": "::1"}, {"sender": "a@b.c"}])
def test_gtube_only_tags_trusted_and_allowed_mail(line, name, change):
    settings = {line: 5, "allowed_senders": ("a@b.c",)}
    assert decided(TEST_SPAM, REMOTE._replace(**change), **settings).name == "tagged"
    assert decided(TEST_SPAM, REMOTE, **settings).name == name


def test_a_yes_from_a_trusted_network_stands_and_a_no_beside_it_goes():
    ours = {"x-spam-status": [False, True], "x-spam": [False], "x-spam-level": [False]}
    assert decided(SPAM, Envelope("::1"), ours, reject_score=5)[:2] == (
        "upheld",
        [
            ("X-Spam", 1, b""),
            ("X-Spam-Status", 1, b""),
            ("X-Spam", 0, b"Yes"),
            ("X-Spam-Flag", 0, b"YES"),
        ],
    )
    assert decided(SPAM, Envelope("::1"), {"x-milterspam": [True]}, observe=True)[:2] == (
        "upheld",
        [],
    )


@pytest.mark.parametrize(
    ("envelope", "says_yes"),
    [(Envelope("::1"), False), (REMOTE._replace(login="u"), True), (REMOTE, True)],
)
def test_no_other_incoming_answer_is_believed(envelope, says_yes):
    edits = decided(SPAM, envelope, {"x-spam": [says_yes]}).edits
    assert edits[:2] == [("X-Spam", 1, b""), ("X-Spam", 0, b"No")]


def test_too_little_evidence_is_unsure(judge):
    assert judge(message("", "")).state == "thin"


def test_the_papers_filter_judges_by_one_word_but_not_by_its_prior_alone(tmp_path):
    run("train", *BUNDLED, "--weights", "plain", "--features", 800, "--model", tmp_path / "model")
    model = load(str(tmp_path / "model"))
    judge = Filter(Config(), model).judge
    assert judge(message("guaranteed", "")).score > model.base_score
    assert Filter(Config(), replace(model, bias=1000.0)).judge(message("", "")).state == "thin"


def test_a_fault_in_the_reader_is_no_evidence(shared_model, monkeypatch):
    monkeypatch.setattr(Reader, "content", lambda *_: 1 / 0)
    judgement = Filter(Config(), load(str(shared_model))).judgement_on(SPAM, REMOTE)
    assert (judgement.verdict.label, judgement.verdict.state) == ("unsure", "error")
    assert decide(judgement, Config(reject_score=5).part(Policy)).name == "passed"
