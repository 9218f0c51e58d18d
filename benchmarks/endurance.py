"""A worker's time and memory under messages built to break it, and over a long run."""

import itertools
import os
import shutil

from milterspam.milter.client import Message
from tests.rig.bombs import BOMBS
from tests.rig.mail import SPAM_TEXT
from tests.rig.processes import Daemon, megabytes, wait_for

from . import load
from .corpora import workspace

MESSAGES, RELOADS = 200_000, 50


def bombs(space, model):
    print("| message | verdict | seconds | worker's peak |\n|---|---|---|---|")
    for name, build in BOMBS.items():
        message = Message.parse(build(SPAM_TEXT))
        with Daemon(space.folder(), model=model) as daemon:
            (taken,) = load.latencies(daemon.address, [message])
            peak = megabytes(daemon.workers()[0], "VmHWM")
            verdict = daemon.log().partition("verdict=")[2].partition(" score")[0]
        print(f"| {name} | {verdict} | {taken:.2f} | {peak:.0f} MB |", flush=True)


def soak(space, rows, models):
    live = space.folder() / "model"
    shutil.copy(models[0], live)
    stream = (Message.parse(raw) for _, raw in load.varied(rows, MESSAGES))
    print("\n| messages | reloads | worker's memory |\n|---|---|---|")
    with Daemon(space.folder(), model=live) as daemon:
        for reload in range(1, RELOADS + 1):
            load.latencies(daemon.address, itertools.islice(stream, MESSAGES // RELOADS))
            old = daemon.report()["model"]["id"]
            os.replace(shutil.copy(models[reload % 2], f"{live}.new"), live)
            wait_for(lambda old=old: daemon.report()["model"]["id"] != old)
            if reload % 10 == 0:
                size = megabytes(daemon.workers()[0], "VmRSS")
                print(
                    f"| {reload * MESSAGES // RELOADS:,} | {reload} | {size:.0f} MB |", flush=True
                )
        counts = daemon.report()["counts"]
    assert counts["error"] == counts["worker_died"] == 0


def main():
    with workspace(__doc__) as (space, _):
        rows = space.rows("spamassassin")
        models = space.trained(rows[::2]), space.trained(rows[1::2])
        bombs(space, models[0])
        soak(space, rows + space.rows("modern-a"), models)


if __name__ == "__main__":
    main()
