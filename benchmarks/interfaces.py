"""The other ways in: pymilter, `smtp`, two workers, small and large mail, and the slow commands."""

import smtplib
import threading
from functools import partial
from multiprocessing import Pool

import numpy as np

from milterspam.milter.client import Message
from tests.rig.processes import PROGRAM, Daemon, free_port, is_listening, running

from . import load, peers
from .corpora import workspace
from .load import command, seconds


def row(work, ours, theirs=""):
    print(f"| {work} | {ours} | {theirs} |", flush=True)


def daemon_for(space, model, **settings):
    home = space.folder()
    return Daemon(home, model=model, socket=f"unix:{home}/socket", **settings)


def costs(servers, messages, warm_up):
    runs = load.milter_runs(servers, messages, warm_up)
    return [f"{run.cpu_us:,.0f} µs CPU, p99 {run.p99_ms:.1f} ms" for run in runs]


def server(daemon):
    return daemon.address, [daemon.process.pid]


def behind_large(address, small, large):
    """The latency of small mail while another connection sends large mail without a pause."""
    stop = threading.Event()

    def hog():
        while not stop.is_set():
            load.latencies(address, [large])

    (thread := threading.Thread(target=hog)).start()
    with Pool(1) as pool:
        times = pool.apply(load.latencies, (address, [small] * 1000))
    stop.set()
    thread.join()
    return f"p99 {np.percentile(times, 99) * 1e3:.1f} ms, worst {max(times) * 1e3:.0f} ms"


def engines(space, rows, model, most):
    small, large = (Message.parse(load.sized(size)) for size in (1024, 10**7))
    with (
        peers.rspamd(space.folder(), rows[::2]) as theirs,
        daemon_for(space, model) as builtin,
        daemon_for(space, model, engine="pymilter") as pymilter,
    ):
        ours, warm_up = server(builtin), load.parsed(rows[:100:2])
        *both, peer = costs((ours, server(pymilter), theirs), load.parsed(rows[1::2]), warm_up)
        for engine, cost in zip(("builtin", "pymilter"), both, strict=True):
            row(f"{engine} engine, spamassassin", cost, peer)
        for size, messages in ("1 KB", [small] * 3000), ("10 MB", [large] * 30):
            work = f"one {size} message, over and over"
            row(work, *costs((ours, theirs), messages[:most], messages[:3]))
        waits = (behind_large(address, small, large) for address, _ in (ours, theirs))
        row("1 KB messages behind 10 MB ones", *waits)


def chinese(space, rows, model, most):
    rows = load.spread(space.rows("chinese-a"), most)
    with (
        peers.rspamd(space.folder(), rows[::2]) as theirs,
        daemon_for(space, space.trained(rows[::2])) as daemon,
    ):
        unseen, warm_up = load.parsed(rows[1::2]), load.parsed(rows[:100:2])
        row("chinese-a", *costs((server(daemon), theirs), unseen, warm_up))


def workers(space, rows, model, most):
    messages, rates = load.parsed(rows[1::6]), []
    for count in 1, 2:
        with daemon_for(space, model, workers=count) as daemon, Pool(4) as clients:
            jobs = [(daemon.address, messages)] * 4
            taken = seconds(lambda jobs=jobs: clients.starmap(load.latencies, jobs))
        rates.append(f"{4 * len(messages) / taken:,.0f}")
    row("one / two workers, four clients on the same cores", f"{' / '.join(rates)} a second")


def smtp(space, rows, model, most):
    port = free_port()
    with daemon_for(space, model) as daemon:
        flags = "--config", daemon.config, "--listen", port, "--maildir", space.folder()
        with (
            running([*PROGRAM, "smtp", *flags], lambda: is_listening(port)),
            smtplib.SMTP("127.0.0.1", port, "localhost") as client,
        ):
            for name, size, repeats in ("1 KB", 1024, 300), ("10 MB", 10**7, 3):
                mail = "a@example.net", "b@example.org", load.sized(size).replace(b"\n", b"\r\n")
                taken = seconds(lambda mail=mail: client.sendmail(*mail), repeats)
                row(f"`smtp`, one {name} message", f"{taken * 1e3:,.1f} ms")


def commands(space, rows, model, most):
    home = space.filed(rows)
    mail = "--spam", home / "spam", "--ham", home / "ham"
    with daemon_for(space, model) as daemon:
        for work, arguments in {
            "`evaluate`, spamassassin": ["evaluate", *mail],
            "`evaluate --report`": ["evaluate", *mail, "--report", home / "report.html"],
            "`experiment`, pu1": ["experiment", space.corpus("pu1")],
            "`explain`": ["explain", "--model", model, rows[0][1]],
            "`status`": ["status", "--config", daemon.config],
            "`demo`": ["demo"],
        }.items():
            row(work, f"{seconds(partial(command, *arguments), 1):.2f} s")


def main():
    parts, flags = load.choice_of((engines, chinese, workers, smtp, commands))
    with workspace(__doc__, **flags) as (space, options):
        rows = load.spread(space.rows("spamassassin"), options.count)
        model = space.trained(rows[::2])
        print("| work | milterspam | rspamd |\n|---|---|---|")
        for name in options.only:
            parts[name](space, rows, model, options.count)


if __name__ == "__main__":
    main()
