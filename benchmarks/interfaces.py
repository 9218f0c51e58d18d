"""The other ways in: pymilter, `smtp`, two workers, small and large mail, and the slow commands."""

import smtplib
import threading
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


def cost(address, pids, messages):
    run = load.milter_run(address, pids, messages)
    return f"{run.cpu_us:,.0f} µs CPU, p99 {run.p99_ms:.1f} ms"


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


def beside_rspamd(space, rows, model):
    small, large = (Message.parse(load.sized(size)) for size in (1024, 10**7))
    unseen = load.parsed(rows[1::2])
    with (
        peers.rspamd(space.folder(), rows[::2]) as theirs,
        daemon_for(space, model) as builtin,
        daemon_for(space, model, engine="pymilter") as pymilter,
    ):
        ours = builtin.address, [builtin.process.pid]
        for work, side, messages in (
            ("builtin engine, spamassassin", ours, unseen),
            ("pymilter engine, spamassassin", (pymilter.address, [pymilter.process.pid]), unseen),
            ("1 KB messages", ours, [small] * 3000),
            ("10 MB messages", ours, [large] * 30),
        ):
            row(work, cost(*side, messages), cost(*theirs, messages))
        waits = (behind_large(address, small, large) for address, _ in (ours, theirs))
        row("1 KB messages behind 10 MB ones", *waits)
    chinese = space.rows("chinese-a")
    with (
        peers.rspamd(space.folder(), chinese[::2]) as theirs,
        daemon_for(space, space.trained(chinese[::2])) as daemon,
    ):
        unseen = load.parsed(chinese[1::2])
        row("chinese-a", cost(daemon.address, [daemon.process.pid], unseen), cost(*theirs, unseen))


def workers(space, rows, model):
    messages, rates = load.parsed(rows[1::2]), []
    for count in 1, 2:
        with daemon_for(space, model, workers=count) as daemon, Pool(4) as clients:
            jobs = [(daemon.address, messages)] * 4
            taken = seconds(lambda jobs=jobs: clients.starmap(load.latencies, jobs))
        rates.append(f"{4 * len(messages) / taken:,.0f}")
    row("one / two workers, four clients on the same cores", f"{' / '.join(rates)} a second")


def smtp(space, model):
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


def commands(space, rows, model):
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
            row(work, f"{seconds(lambda arguments=arguments: command(*arguments)):.2f} s")


def main():
    with workspace(__doc__) as (space, _):
        rows = space.rows("spamassassin")
        model = space.trained(rows[::2])
        print("| work | milterspam | rspamd |\n|---|---|---|")
        beside_rspamd(space, rows, model)
        workers(space, rows, model)
        smtp(space, model)
        commands(space, rows, model)


if __name__ == "__main__":
    main()
