"""Public corpora in TREC's form: a folder with an `index` of `spam data/00001` lines."""

import argparse
import compileall
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from tests.rig.processes import REPO, run


class Workspace:
    def __init__(self, source, scratch):
        self._source, self.scratch = source, scratch

    def corpus(self, name):
        """Its folder, unpacked first if need be."""
        if (self._source / name).is_dir():
            return self._source / name
        if not (self.scratch / name).is_dir():
            archive = self._source / f"{name}.tar.xz"
            subprocess.run(["tar", "-xf", archive, "-C", self.scratch], check=True)
        return self.scratch / name

    def rows(self, name):
        """(is spam, file), in order of arrival."""
        folder = self.corpus(name)
        lines = map(str.split, (folder / "index").read_text().splitlines())
        return [(label == "spam", folder / path) for label, path in lines]

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def filed(self, rows):
        """A new folder with spam/ and ham/ in it. A row may hold a message in place of a file."""
        home = self.folder()
        for label in "spam", "ham":
            (home / label).mkdir()
        for number, (is_spam, message) in enumerate(rows):
            raw = message if isinstance(message, bytes) else message.read_bytes()
            (home / ("spam" if is_spam else "ham") / f"{number:06}").write_bytes(raw)
        return home

    def trained(self, rows, *flags):
        home = self.filed(rows)
        run(*training(home, home / "model"), *flags)
        return home / "model"


def training(home, model):
    return "train", "--quiet", "--spam", home / "spam", "--ham", home / "ham", "--model", model


@contextlib.contextmanager
def workspace(description, **extra_arguments):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="holds each corpus as NAME/ or NAME.tar.xz")
    for name, keywords in extra_arguments.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **keywords)
    options = parser.parse_args()
    compileall.compile_dir(REPO / "milterspam", quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        yield Workspace(options.corpora.resolve(), Path(scratch)), options
