"""The record of trainings."""

import shutil
import stat
from pathlib import Path

import pytest

from milterspam.model import trainings
from milterspam.model.file import load
from milterspam.model.trainings import Outcome, Record
from tests.rig.mail import Writer
from tests.rig.site import Site


def test_each_ending_is_recorded(tmp_path):
    site, writer = Site(tmp_path), Writer(distinctness=0.5)
    site.put("one", "", writer.ham(15))
    site.put("two", "", writer.ham(45))
    site.put("one", ".Junk", writer.spam(20))
    site.train()
    for gone in "mail/two", "mail":
        shutil.rmtree(tmp_path / gone)
        site.run("train", expect=1)
    live, refused, failed = trainings.recent(str(site.model))
    assert live[1:] == ("live", "", load(str(site.model)).id, 20, 60, (f"{tmp_path}/mail/*",))
    assert (refused.outcome, refused.ham) == (Outcome.REFUSED, 15)
    assert refused.reason.startswith("ham has shrunk")
    assert failed.outcome is Outcome.FAILED
    assert "no folder matches" in failed.reason
    assert stat.S_IMODE(Path(trainings.path_of(str(site.model))).stat().st_mode) == 0o640


def test_it_is_bounded(tmp_path):
    records = [Record(n, Outcome.FAILED, "x" * 9999, sources=("y",) * 999) for n in range(999)]
    (tmp_path / "model.trainings").write_bytes(data := trainings.encode(records))
    assert len(data) < 100_000
    assert trainings.recent(f"{tmp_path}/model")[-1].time == 998


@pytest.mark.parametrize("data", [b"", b"\xff", b"[]", b'{"version": 1, "trainings": [3]}'])
def test_a_damaged_record_is_empty(tmp_path, data):
    (tmp_path / "model.trainings").write_bytes(data)
    assert trainings.recent(f"{tmp_path}/model") == []
