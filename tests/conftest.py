import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from milterspam.config import Config
from milterspam.filter import Filter
from milterspam.model.file import load
from tests.rig import mail
from tests.rig.needs import need_pymilter, runs_as_nobody
from tests.rig.processes import REPO, run

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FORBID_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared_model(tmp_path_factory):
    """Trained on the bundled mail. Tests that change the file use `model`."""
    path = tmp_path_factory.mktemp("shared") / "model"
    run("train", *mail.BUNDLED, "--ham-budget", 1, "--model", path)
    return path


@pytest.fixture
def model(shared_model, tmp_path):
    return Path(shutil.copy(shared_model, tmp_path / "model"))


@pytest.fixture(scope="session")
def judge(shared_model):
    return Filter(Config(), load(str(shared_model))).judge


@pytest.fixture(scope="module", params=["builtin", "pymilter"])
def engine(request):
    if request.param == "pymilter":
        need_pymilter()
    return request.param


@pytest.fixture
def public():
    """A folder that other users can enter, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def installed():
    """The program, installed from a built wheel where any user can run it."""
    pythons = [os.path.realpath(sys.executable), "/usr/bin/python3"]
    python = next(filter(runs_as_nobody, pythons), pythons[0]) if not os.geteuid() else pythons[0]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, REPO], check=True)
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
        install = ["--python", f"{folder}/bin/python", "install", "--only-binary=:all:"]
        subprocess.run([*pip, *install, *Path(folder).glob("*.whl")], check=True, umask=0o022)
        yield Path(folder) / "bin/milterspam"
