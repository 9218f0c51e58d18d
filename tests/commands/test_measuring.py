"""`evaluate` and `experiment`."""

import json
import re

import numpy as np
import pytest

from milterspam.evaluation.rates import rate
from tests.rig.mail import Writer, folders
from tests.rig.processes import run


def test_wilsons_interval():
    assert rate(np.arange(100) < 10)[2:] == pytest.approx((10, 5.52, 17.44), abs=0.01)
    assert rate(np.zeros(1000, bool))[2:] == pytest.approx((0, 0, 0.383), abs=0.001)


@pytest.mark.parametrize(("ham", "supports_rejecting"), [(300, False), (1500, True)])
def test_evaluate_advises_rejecting_only_on_enough_ham(tmp_path, ham, supports_rejecting):
    writer = Writer(distinctness=0.5)
    paths = folders(tmp_path, writer.spam(500), writer.ham(ham))
    told = json.loads(run("evaluate", "--json", *paths).stdout)
    assert (told["ham_lost"]["total"], told["spam_missed"]["total"]) == (ham * 0.9, 450)
    assert told["ham_lost"]["percent"] < 0.5
    assert told["spam_missed"]["percent"] < 30
    assert bool(told["reject_score"]) == supports_rejecting


def test_evaluate_leads_with_tomorrow_and_lists_what_it_doubts(tmp_path):
    writer = Writer(distinctness=0.2)
    ham = writer.ham(1100) + [
        raw.replace(b"Subject: ", b"Subject: stray ") for raw in writer.spam(3)
    ]
    paths = folders(tmp_path, writer.spam(500), ham)
    told = json.loads(run("evaluate", "--json", *paths).stdout)
    budgets = [each["ham_budget"] for each in told["budgets"]]
    missed = [each["spam_missed"]["percent"] for each in told["budgets"]]
    assert (budgets, told["tomorrow"]) == ([0.1, 0.3, 1], told["budgets"][0])
    assert missed[0] > missed[1] > missed[2]
    assert told["tomorrow"]["spam_missed"]["total"] == 100
    assert sum(each["subject"].startswith("stray") for each in told["misfiled"]) == 3
    first = run("evaluate", *paths).stdout.splitlines()[0]
    assert re.fullmatch(
        rf"Tomorrow: about [\d.]+% of ham lost and {missed[0]:.0f}% of spam missed.", first
    )
    doubted = re.search(
        r"Doubted (\d+) ham and (\d+) spam",
        run("train", *paths, "--model", tmp_path / "model").stdout,
    )
    assert sum(map(int, doubted.groups())) == len(told["misfiled"])


def test_experiment_on_a_corpus_of_numbers(tmp_path):
    chance = np.random.default_rng(1)
    for number in range(200):
        is_spam = number % 4 < 2
        words = [*chance.integers(200, size=40), *chance.integers(30, size=8) + 200 + 30 * is_spam]
        path = tmp_path / f"part{number // 20 + 1}/{number}{'spmsg' if is_spam else 'legit'}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"Subject: 1\n\n{' '.join(map(str, words))}\n")
    flags = "--json", "--features", "50,260", "--figures", tmp_path / "figures"
    lines = map(json.loads, run("experiment", tmp_path, *flags).stdout.splitlines())
    recall = {(line["selector"], line["features"]): line["recall"] for line in lines}
    assert len(recall) == 8
    assert min(recall["im-tfidf", 50], recall["ig", 50]) > 95
    assert recall["df", 50] < 80  # the commonest words here say nothing
    assert len(list((tmp_path / "figures").glob("*.png"))) == 4


def test_experiment_says_what_layout_it_needs(tmp_path):
    assert "part1" in run("experiment", tmp_path, expect=1).stderr


def test_a_wrong_path_is_not_blamed_on_the_report(tmp_path):
    flags = "--spam", "nowhere", "--ham", tmp_path, "--report", tmp_path / "report.html"
    assert "nowhere: No such file" in run("evaluate", *flags, expect=1).stderr


def test_the_report_is_not_written_over_mail(tmp_path):
    (mail := tmp_path / "keep.eml").write_text("Subject: keep")
    assert "not an HTML page" in run("evaluate", "--report", mail, expect=1).stderr
    assert mail.read_text() == "Subject: keep"
