"""A bad training never replaces a good model, and a good one can always be undone."""

import stat

import pytest

from tests.rig.mail import Writer, folders
from tests.rig.processes import run

WRITER = Writer(distinctness=0.5)
SPAM, HAM = WRITER.spam(200), WRITER.ham(200)
ROUNDS = {
    "spam has shrunk": (SPAM[:90], HAM),
    "ham has shrunk": (SPAM, HAM[:90]),
    "swapped": (HAM[:90], SPAM),
    "quality has fallen": (SPAM[::2] + HAM[::2], SPAM[1::2] + HAM[1::2]),
}


@pytest.fixture
def live(tmp_path):
    run("train", *folders(tmp_path, SPAM, HAM), "--model", tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("reason", ROUNDS)
def test_a_refusal_says_why_and_how_to_go_on(live, tmp_path, reason):
    before = live.read_bytes()
    command = "train", "--quiet", *folders(tmp_path / "next", *ROUNDS[reason]), "--model", live
    refusal = run(*command, expect=1).stderr
    assert reason in refusal
    assert "--force" in refusal
    assert live.read_bytes() == before
    run(*command, "--force")
    assert live.read_bytes() != before
    run(*command)


def test_success_is_silent_and_can_be_rolled_back(live, tmp_path):
    first = live.read_bytes()
    assert "no previous model" in run("rollback", "--model", live, expect=1).stderr
    paths = folders(tmp_path / "next", SPAM[:150], HAM)
    done = run("train", "--quiet", *paths, "--model", live, umask=0)
    assert done.stdout + done.stderr == ""
    second = live.read_bytes()
    for expected in first, second:
        run("rollback", "--model", live)
        assert live.read_bytes() == expected
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("model*")} <= {0o640, 0o600}


def test_a_file_that_is_not_a_model_is_not_written_over(tmp_path):
    (notes := tmp_path / "notes").write_text("Do not lose this.")
    error = run("train", *folders(tmp_path, SPAM, HAM), "--model", notes, expect=1).stderr
    assert "not a milterspam model" in error
    assert notes.read_text() == "Do not lose this."


def test_slips_in_a_first_training_are_pointed_out(tmp_path):
    _, spam, _, ham = folders(tmp_path, SPAM, HAM)
    mixed = folders(tmp_path / "mixed", *ROUNDS["quality has fallen"])
    for paths, status, words in (
        (("--spam", ham, "--ham", f"{ham}/"), 1, "both --spam and --ham"),
        (("--spam", ham, "--ham", spam), 0, "are the flags swapped?"),
        (mixed, 0, "little better than chance"),
    ):
        flags = "--quiet", "--force", "--model", tmp_path / "model"
        assert words in run("train", *paths, *flags, expect=status).stderr
