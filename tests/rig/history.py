"""Made-up verdicts, and a look into a history."""

import json
import time
from contextlib import closing

from milterspam.history import writing
from milterspam.history.entry import Entry
from milterspam.history.file import for_writing
from tests.rig.processes import run


def entry(queue_id, days_ago=0, **fields):
    plain = Entry(
        *(time.time() - days_ago * 86400, queue_id, f"{queue_id}@example.net", "192.0.2.1", "", ""),
        *("a@example.net", "a@example.net", ("user@example.org",)),
        *("ham", -1.5, "passed", "0123abcd", "score", ""),
    )
    return plain._replace(**fields)


def file_of(model):
    return model.with_suffix(".history") / "history.sqlite"


def fill(model, entries):
    with closing(for_writing(str(file_of(model)), 1)) as database:
        writing.add(database, entries)


def history(model, *flags):
    printed = run("history", "--json", "--model", model, *flags, expect=None).stdout
    return [json.loads(line) for line in printed.splitlines()]


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())
