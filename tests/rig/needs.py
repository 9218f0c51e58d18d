"""Skip a test, with the reason, on a machine that lacks what it needs. CI forbids skips."""

import importlib.util
import os
import shutil
import subprocess

import pytest

from .container import RELEASED, mirror
from .mtas import NOBODY
from .processes import REPO


def need(*programs, root=False):
    if root and os.geteuid():
        pytest.skip("needs root")
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def need_containers():
    need("systemd-nspawn", "debootstrap", "nsenter", "apt-get", "git", root=True)
    if not mirror():
        pytest.skip("needs Debian, and `apt-get update`")
    if subprocess.run(["git", "-C", REPO, "cat-file", "-e", RELEASED]).returncode:
        pytest.skip("needs a clone that holds the last release")


def need_pymilter():
    if not importlib.util.find_spec("Milter"):
        pytest.skip("needs pymilter, which is built against libmilter-dev")


def runs_as_nobody(python):
    try:
        return not subprocess.run([python, "-c", ""], user=NOBODY).returncode
    except OSError:
        return False
