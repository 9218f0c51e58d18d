"""The budget for ham holds on the mail that real sites have."""

import pytest

from tests.rig.mail import Writer, folders, scores, tagged
from tests.rig.processes import run


def train(home, spam, ham, *flags):
    return run("train", *folders(home, spam, ham), "--model", home / "model", *flags).stdout


@pytest.mark.parametrize("budget", [0.1, 1, 5])
def test_ham_is_lost_at_about_the_budget(tmp_path, budget):
    writer = Writer(distinctness=0.15)
    train(tmp_path, writer.spam(1000), writer.ham(3000), "--ham-budget", budget)
    assert budget / 5 <= 100 * tagged(tmp_path / "model", writer.ham(10_000)) <= 2 * budget


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("spam", "ham"), [(10, 10), (30, 30), (30, 1500), (1500, 30)])
def test_with_little_of_a_class_it_errs_on_the_safe_side(tmp_path, seed, spam, ham):
    writer = Writer(seed)
    summary = train(tmp_path, writer.spam(spam), writer.ham(ham))
    assert ("errs on the safe side" in summary) == (ham < 1000)
    unseen = scores(tmp_path / "model", writer.ham(2000))
    assert (unseen >= 5).mean() <= 0.01
    assert unseen.max() < 10


def test_two_percent_of_labels_are_wrong(tmp_path):
    writer = Writer(distinctness=0.4)
    spam, ham = writer.spam(1500), writer.ham(1500)
    for place in range(0, 1500, 50):
        spam[place], ham[place] = ham[place], spam[place]
    assert "look misfiled" in train(tmp_path, spam, ham)
    assert tagged(tmp_path / "model", writer.ham(3000)) <= 0.002
    assert tagged(tmp_path / "model", writer.spam(1000)) > 0.75


def test_a_campaign_that_arrives_500_times(tmp_path):
    writer = Writer(distinctness=0.4)
    campaign = writer.series(520, "spam")
    train(tmp_path, writer.spam(300) + campaign[:500], writer.ham(1500))
    assert tagged(tmp_path / "model", campaign[500:]) == 1
    assert tagged(tmp_path / "model", writer.spam(500)) > 0.8
    assert tagged(tmp_path / "model", writer.ham(3000)) <= 0.003


@pytest.mark.parametrize(("spam", "ham"), [(9, 50), (50, 9), (0, 50)])
def test_under_ten_of_a_class_is_refused(tmp_path, spam, ham):
    writer = Writer()
    paths = folders(tmp_path, writer.spam(spam), writer.ham(ham))
    error = run("train", *paths, "--model", tmp_path / "model", expect=1).stderr
    assert f"found {spam} spam and {ham} ham; training needs at least 10" in error
    assert not (tmp_path / "model").exists()
