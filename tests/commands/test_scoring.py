"""`check`, `explain` and `status`."""

import dataclasses
import json
import os
import re
import time

import pytest

from milterspam.model.file import encode, load
from tests.rig import mail
from tests.rig.mail import HAM, SPAM, maildir, message
from tests.rig.processes import Daemon, check, run


def test_check_takes_every_kind_of_path(model, tmp_path):
    (tmp_path / "one.eml").write_bytes(HAM)
    paths = "-", tmp_path / "one.eml", maildir(tmp_path / "box", [SPAM, b""]), mail.BUNDLED[1]
    lines = check(model, *paths, input=SPAM)
    assert [line["verdict"] for line in lines[:4]] == ["spam", "ham", "spam", "unsure"]
    assert lines[-1]["path"].endswith("spam.mbox:90")
    probabilities = [line["probability"] for line in sorted(lines, key=lambda line: line["score"])]
    assert probabilities == sorted(probabilities)


def test_check_gives_the_same_on_many_cores_as_on_one(model, tmp_path):
    messages = mail.bundled("spam") * 2 + mail.bundled("ham") * 2
    lines = check(model, maildir(tmp_path / "box", messages))
    assert [line["score"] for line in lines] == mail.scores(model, messages).tolist()


def test_check_goes_on_past_a_bad_path_and_fails(model, tmp_path):
    done = run("check", "--model", model, tmp_path / "absent", "-", input=HAM, expect=1)
    assert done.stdout.startswith("ham")
    assert "absent: No such file" in done.stderr


def test_a_file_name_cannot_steer_the_terminal(model, tmp_path):
    (tmp_path / "box").mkdir()
    (tmp_path / "box/1\x1b[2J\nspam").write_bytes(HAM)
    assert run("check", "--model", model, tmp_path / "box").stdout.endswith("1\\x1b[2J\\nspam\n")


@pytest.mark.parametrize("flags", [(), ("--weights", "plain", "--features", 800)])
@pytest.mark.parametrize("text", [mail.SPAM_TEXT, mail.CHINESE_SPAM_TEXT, mail.HAM_TEXT])
def test_the_shares_of_the_clues_add_up_to_the_score(tmp_path, flags, text):
    model, raw = tmp_path / "model", message(text)
    run("train", *mail.BUNDLED, "--model", model, *flags)
    told = json.loads(run("explain", "--json", "--model", model, "-", input=raw).stdout)
    assert told["score"] == check(model, "-", input=raw)[0]["score"]
    assert (told["probability"] > 0.5) == (text != mail.HAM_TEXT)
    shares = [clue["share"] for clue in told["clues"]]
    assert told["base_score"] + sum(shares) == pytest.approx(told["score"], abs=1e-3)
    printed = re.findall(
        r"(?m)^ *([-+]\d+\.\d\d) (?! *in all$)",
        run("explain", "--model", model, "-", input=raw).stdout,
    )
    assert sum(map(float, printed)) == pytest.approx(told["score"], abs=0.1)


def trouble(daemon, expect):
    findings = json.loads(run("status", "--json", "--config", daemon.config, expect=expect).stdout)
    return {each["check"]: each["text"] for each in findings["findings"] if each["level"] != "ok"}


def test_status_tells_of_the_daemon_and_the_model(model, tmp_path):
    with Daemon(tmp_path, model=model) as daemon:
        daemon.offer(SPAM)
        assert "0 ham, 1 spam" in run("status", "--config", daemon.config).stdout
        os.utime(model, (time.time() - 20 * 86400,) * 2)
        assert "stale" in trouble(daemon, 1)["model-age"]
        model.unlink()
        assert "no model" in trouble(daemon, 2)["model"]
    assert "no milter answers" in trouble(daemon, 2)["daemon"]


def test_a_model_from_an_older_tokenizer_serves_and_asks_for_retraining(model, tmp_path):
    old = load(str(model))
    provenance = old.provenance._replace(tokenizer_version=0)
    model.write_bytes(encode(dataclasses.replace(old, provenance=provenance)))
    with Daemon(tmp_path, model=model) as daemon:
        assert daemon.status_of(SPAM).startswith("Yes")
        assert "retraining" in trouble(daemon, 1)["tokenizer"]
