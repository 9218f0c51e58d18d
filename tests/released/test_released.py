"""What a released version stored opens, whole, in this one.

Each folder here was written by the release that brought in its format, from the bundled mail.
Never write one again: add a folder for a new format.
"""

import json
import shutil
from pathlib import Path

import pytest

from milterspam.demo import MAIL
from milterspam.model.file import load
from tests.rig.mail import bundled
from tests.rig.processes import check, run
from tests.rig.site import Site

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request):
    return request.param


def test_the_model_gives_the_verdicts_that_it_gave(stored):
    for name, letters in json.loads((stored / "verdicts.json").read_text()).items():
        assert (
            "".join(line["verdict"][0] for line in check(stored / "model", MAIL / name)) == letters
        )


def test_kept_mail_and_pending_corrections_are_all_learned(stored, tmp_path):
    site = Site(tmp_path)
    # A plain copy is dated today, so the kept spam has not expired.
    shutil.copytree(stored, site.model.parent, copy_function=shutil.copy)
    site.put("one", "", bundled("ham")[:20])
    files = [*site.kept.glob("*/*"), *site.model.parent.glob("model.corrections/*")]
    names = [path.name for path in files]
    spam, ham = (sum(label in name for name in names) for label in ("spam", "ham"))
    assert min(spam, ham) >= 2
    has_shrunk = load(str(site.model)).provenance.spam > 2 * spam  # it was trained from paths
    assert site.train(*["--force"] * has_shrunk) == (spam, ham + 20)
    site.run("rollback")
    assert load(str(site.model)).id == load(str(stored / "model")).id


def test_the_history_and_hashed_corrections_of_format_2_open(tmp_path):
    model = shutil.copytree(FORMATS[1], tmp_path / "state", copy_function=shutil.copy) / "model"
    found = run("history", "--model", model, "--id", "QUEUE1", "--json").stdout.splitlines()
    subjects = [json.loads(line)["subject"] for line in found]
    assert (len(subjects), subjects.count(None)) == (3, 2)
    told = run("explain", "--model", model, "-", input=bundled("unseen/spam")[0]).stdout
    assert f"correction {next(model.parent.glob('model.recent/*.spam')).name.split('.')[1]}" in told
