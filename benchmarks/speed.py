"""milterspam beside rspamd and bogofilter, in one run, with default settings. Run it as root."""

import shutil
import sys
import time
from functools import partial
from itertools import cycle, islice, permutations
from statistics import geometric_mean, median

from tests.rig.mtas import Postfix
from tests.rig.processes import Daemon

from . import load, peers
from .corpora import training, workspace
from .load import command, seconds

CORPORA = ("spamassassin", "modern-a")


def row(work, ours, theirs, result, target, is_met):
    verdict = target and ("met" if is_met else "MISSED")
    print(f"| {work} | {ours} | {theirs} | {result} | {target} | {verdict} |", flush=True)


def compare(work, pairs, unit, target):
    """Each pair is our cost and the peer's, on one corpus."""
    ratio = geometric_mean(theirs / ours for ours, theirs in pairs)
    ours, theirs = (" / ".join(map(unit.format, side)) for side in zip(*pairs, strict=True))
    row(work, ours, theirs, f"{ratio:.2f}×", f"{target}×", ratio >= target)


def milter(space):
    runs = []
    for rows in map(space.rows, CORPORA):
        known, unseen, home = rows[::2], load.parsed(rows[1::2]), space.folder()
        with peers.rspamd(home, known) as (address, pids):
            theirs = load.milter_run(address, pids, unseen)
        with Daemon(home, model=space.trained(known), socket=f"unix:{home}/ours") as daemon:
            runs.append((load.milter_run(daemon.address, [daemon.process.pid], unseen), theirs))
    for place, (work, unit, target) in enumerate((
        ("milter, CPU a message, against rspamd", "{:,.0f} µs", 6),
        ("milter, p99 latency", "{:.1f} ms", 4),
        ("milter, memory", "{:.0f} MB", 4),
    )):  # fmt: skip
        compare(work, [(ours[place], theirs[place]) for ours, theirs in runs], unit, target)


def commands(space):
    checks, trainings = zip(*(_commands_on(space, name) for name in CORPORA), strict=True)
    compare("`check` over a folder, against `bogofilter -b`", checks, "{:.2f} s", 3)
    compare("`train`, against bogofilter's bulk learning", trainings, "{:.2f} s", 1)


def _commands_on(space, name):
    home = space.filed(space.rows(name))
    spam, ham = sorted((home / "spam").iterdir()), sorted((home / "ham").iterdir())

    def train():
        (home / "model").unlink(missing_ok=True)
        command(*training(home, home / "model"))

    def teach_bogofilter():
        (home / "wordlist.db").unlink(missing_ok=True)
        peers.bogofilter(home, "-s", spam)
        peers.bogofilter(home, "-n", ham)

    learning = in_turns(train, teach_bogofilter)
    checking = in_turns(
        lambda: command("check", "--model", home / "model", home / "spam", home / "ham"),
        lambda: peers.bogofilter(home, "-TT", spam + ham),
    )
    return checking, learning


def in_turns(*works, turns=5):
    """Each one's median time. Taking turns, in every order, spreads the machine's moods."""
    times = {work: [] for work in works}
    for order in islice(cycle(permutations(works)), turns):
        for work in order:
            times[work].append(seconds(work, 1))
    return [median(own) for own in times.values()]


def postfix(space):
    count, turns = 1000, 18  # the queue's writes to disk make any one burst unsteady
    model = space.trained(space.rows("spamassassin"))
    sample = space.folder() / "message"
    sample.write_bytes(load.sized(1024))

    def burst(mta):
        flags = ["-s", 10, "-m", count, "-F", sample, "-f", "a@example.net", "-t", "b@example.org"]
        command(*flags, f"127.0.0.1:{mta.port}", program=["smtp-source"])
        for path in mta.delivered(count):
            path.unlink()

    with (
        Daemon(space.folder(), model=model, trusted_networks=[]) as daemon,
        Postfix(daemon.spec) as filtered,
        Daemon(space.folder(), model=model) as trusting,  # smtp-source is on loopback
        Postfix(trusting.spec) as unscored,
        Postfix() as bare,
    ):
        bursts = (partial(burst, mta) for mta in (filtered, unscored, bare))
        ours, floor, theirs = in_turns(*bursts, turns=turns)
        counts = daemon.report()["counts"] | {"trusted": trusting.report()["counts"]["trusted"]}
    assert counts["ham"] + counts["spam"] == counts["trusted"] == turns * count
    for work, taken, target in (
        ("Postfix under smtp-source, against no milter", ours, "95%"),
        ("the same, answering without scoring", floor, ""),
    ):
        rates, share = (f"{count / each:.0f}/s" for each in (taken, theirs)), theirs / taken
        row(work, *rates, f"{share:.0%}", target, share >= 0.95)


def start_up(space):
    rows = space.rows("spamassassin")
    model, message = space.trained(rows), rows[0][1]
    for work, arguments in (
        ("`check` on one message", ["check", "--model", model, message]),
        ("`learn`", ["learn", "--spam", "--model", model, message]),
        ("`--help`", ["--help"]),
    ):
        ours, numpy = in_turns(
            lambda arguments=arguments: command(*arguments),
            lambda: command("-c", "import numpy", program=[sys.executable]),
            turns=21,
        )
        times = f"{ours * 1e3:.0f} ms", f"{numpy * 1e3:.0f} ms"
        work += ", against `import numpy`"
        row(work, *times, f"{ours / numpy:.2f}× its time", "under 2×", ours < 2 * numpy)


def scale(space):
    rows = [each for name in ("spamassassin", "enron1", "enron2") for each in space.rows(name)]
    rows = [pair for pairs in zip(*_by_class(rows), strict=False) for pair in pairs]
    costs = []
    for count in 20_000, 200_000:
        home = space.filed(load.varied(rows, count))
        started = time.perf_counter()
        peak = load.peak_megabytes(*training(home, home / "model"))
        costs.append((time.perf_counter() - started, peak))
        shutil.rmtree(home)
    (small, _), (large, peak) = costs
    times, growth = f"{small:.1f} s / {large:.1f} s", large / small
    row(
        "`train` on 20,000 / 200,000 messages",
        times,
        "",
        f"{growth:.1f}× the time",
        "about 10×",
        growth < 12,
    )
    row("`train` on 200,000, peak memory", f"{peak:,.0f} MB", "", "", "under 2 GB", peak < 2000)


def _by_class(rows):
    """Equal numbers, so that `max_messages` leaves none out."""
    spam = [each for each in rows if each[0]]
    ham = [each for each in rows if not each[0]]
    return spam, [ham[place * len(ham) // len(spam)] for place in range(len(spam))]


def main():
    parts = {part.__name__: part for part in (milter, commands, postfix, start_up, scale)}
    only = {"nargs": "+", "choices": parts, "default": parts}
    with workspace(__doc__, only=only) as (space, options):
        print(f"Pairs of figures are for {' / '.join(CORPORA)}.\n")
        print("| work | milterspam | peer | result | target | |\n|---|---|---|---|---|---|")
        for name in options.only:
            parts[name](space)


if __name__ == "__main__":
    main()
