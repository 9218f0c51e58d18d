"""The history: what it costs the daemon, and how fast five million verdicts are searched."""

import random
import time
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from milterspam.history import writing
from milterspam.history.entry import Entry
from milterspam.history.file import BLOCK, for_writing
from milterspam.milter.client import Client
from tests.rig.console import console, get
from tests.rig.processes import Daemon, family

from .corpora import workspace
from .load import command, parsed, seconds

ROUNDS = 4
USERS = 2000
WORDS = ("winner", "subject:offer", "id-shape:9.9.9", "link:shop.example", "origin-name:none")


def cost(space, corpus):
    """Two daemons get each message in turn, so that both meet the same machine."""
    rows = space.rows(corpus)
    model = space.trained(rows[: len(rows) // 2])
    messages = parsed(random.Random(1).sample(rows[len(rows) // 2 :], min(len(rows) // 2, 600)))
    with (
        Daemon(space.folder(), model=model, history="none") as without,
        Daemon(space.folder(), model=model) as recording,
    ):
        runs = [_microseconds([without, recording], messages) for _ in range(ROUNDS)]
        counts = recording.report()["counts"]
    off, on = np.mean(runs[1:], axis=0)
    print(
        f"{corpus}: {counts['spam'] / ROUNDS / len(messages):.0%} tagged; {off:.0f} µs a message "
        f"without history and {on:.0f} with it, of which it is {1 - off / on:.1%}"
    )


def _microseconds(daemons, messages):
    before = np.array([_nanoseconds(daemon) for daemon in daemons])
    for number, message in enumerate(messages):
        sender, to = f"s{number}@d{number}.example", f"u{number % 50}@example.org"
        for daemon in random.sample(daemons, len(daemons)):
            with Client(daemon.address) as client:
                client.offer(message, sender, [to], i=f"{random.getrandbits(40):X}")
    time.sleep(0.6)  # the last of them is written
    return ([_nanoseconds(daemon) for daemon in daemons] - before) / len(messages) / 1000


def _nanoseconds(daemon):
    """Of CPU, in all its threads. Clock ticks are too coarse for so small a difference."""
    threads = [Path(f"/proc/{pid}/task").iterdir() for pid in family(daemon.process.pid)]
    return sum(int((each / "schedstat").read_text().split()[0]) for each in chain(*threads))


def made_up(number, total, start):
    """A month of mail. Three in ten are spam, each from a sender of its own."""
    is_spam, scrambled = number % 10 < 3, number * 0x9E3779B1 % 2**40
    sender = f"u{scrambled % 9973}@mail.d{scrambled % (10**6 if is_spam else 503)}.example"
    verdict = ("spam", 5 + number % 90 / 10, "tagged") if is_spam else ("ham", -3.0, "passed")
    kept = "You have won a prize in our draw", tuple((w, 0.42, 310, 12) for w in (WORDS * 2)[:8])
    return Entry(
        *(start + number / total * 29 * 86400, f"{scrambled:010X}"),
        *(f"{number}.{scrambled:x}@mail.example.net", "192.0.2.1", "mx.example.net", ""),
        *(sender, sender, (f"user{number * 7 % USERS}@example.org",)),
        *(*verdict, "0123abcd", "score", ""),
        *(kept if is_spam else ()),
    )


def searches(space, total):
    path, start = space.folder() / "history.sqlite", time.time() - 29 * 86400
    with closing(for_writing(str(path), 1)) as database:
        for first in range(0, total, 8 * BLOCK):
            numbers = range(first, min(first + 8 * BLOCK, total))
            writing.add(database, [made_up(number, total, start) for number in numbers])
    print(f"{total:,} verdicts take {path.stat().st_size / 2**20:,.0f} MiB. Whole commands:")
    oldest = made_up(1, total, start)
    for words in (
        ("history", "--id", oldest.queue_id),
        ("history", "--id", oldest.message_id),
        ("explain", "--id", oldest.queue_id),
        ("history", "--json", "--sender", oldest.sender),
        ("history", "--json", "--sender", oldest.sender.partition(".")[2]),
        ("history", "--json", "--recipient", oldest.recipients[0]),
        ("history", "--recipient", "nobody@example.org"),
        ("history", "--summary", "--since", "30d"),
        ("history", "--sender", "part-of-no-address"),
    ):
        taken = seconds(lambda words=words: command(*words, "--history", path))
        print(f"{taken:6.2f} s  {' '.join(words)}")
    with console(path.with_name("model"), "--history", path) as url:
        get(f"{url}health")  # its first check is over
        for page in "", "messages/2", *(f"messages?q={q}" for q in ("", oldest.sender, "no+words")):
            print(f"{seconds(lambda page=page: get(url + page)):6.2f} s  console /{page}")


def main():
    rows = {"type": int, "default": 5_000_000, "help": "0 skips the searches"}
    names = {"nargs": "*", "default": ["spamassassin", "enron1", "modern-a"]}
    with workspace(__doc__, rows=rows, cost_on=names) as (space, options):
        for corpus in options.cost_on:
            cost(space, corpus)
        if options.rows:
            searches(space, options.rows)


if __name__ == "__main__":
    main()
