"""milterspam beside rspamd and bogofilter, in one run, with default settings. Run it as root."""

import email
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
_WARM_UP = 50  # messages, none of which is then timed


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(work, pairs, unit):
    """Each pair is our cost and the peer's, on one corpus."""
    ratios = [theirs / ours for ours, theirs in pairs]
    ours, theirs = (" / ".join(map(unit.format, side)) for side in zip(*pairs, strict=True))
    result = " / ".join(f"{ratio:.2f}×" for ratio in ratios)
    if len(ratios) > 1:
        result += f", geometric mean {geometric_mean(ratios):.2f}×"
    row(work, ours, theirs, result)


def _beside_rspamd(space, known, unseen, most):
    """Our run and rspamd's. Both start afresh, and see each message once."""
    known, unseen, home = load.spread(known, most), load.spread(unseen, most), space.folder()
    with (
        peers.rspamd(home, known) as theirs,
        Daemon(home, model=space.trained(known), socket=f"unix:{home}/ours") as daemon,
    ):
        servers = (daemon.address, [daemon.process.pid]), theirs
        warm_up = load.parsed(load.spread(known, _WARM_UP))
        return load.milter_runs(servers, load.parsed(unseen), warm_up)


def milter(space, most):
    runs = [_beside_rspamd(space, rows[::2], rows[1::2], most) for rows in map(space.rows, CORPORA)]
    for place, (work, unit) in enumerate((
        ("milter, CPU a message, against rspamd", "{:,.0f} µs"),
        ("milter, p99 latency", "{:.1f} ms"),
        ("milter, memory", "{:.0f} MB"),
    )):  # fmt: skip
        compare(work, [(ours[place], theirs[place]) for ours, theirs in runs], unit)


def _cpu_on(work, space, rows, unseen, most):
    """With a model of the rest of `rows`."""
    held_out = set(unseen)
    known = [each for each in rows if each not in held_out][::2]
    ours, theirs = _beside_rspamd(space, known, unseen, most)
    work = f"milter, CPU a message, {work} ({len(unseen[:most])} messages)"
    compare(work, [(ours.cpu_us, theirs.cpu_us)], "{:,.0f} µs")


def large_html(space, most):
    rows = space.rows("modern-a")
    sizes = {each: _html_bytes(each[1]) for each in rows if each[1].stat().st_size > 30_000}
    for work, least in ("HTML mail over 30 KB", 0), ("mail with over 30 KB of HTML", 30_000):
        large = [each for each, size in sizes.items() if size > least]
        _cpu_on(f"modern-a's {work}", space, rows, large, most)


def _html_bytes(path):
    parts = email.message_from_bytes(path.read_bytes()).walk()
    pages = (part for part in parts if part.get_content_type() == "text/html")
    return sum(len(page.get_payload(decode=True)) for page in pages)


def transactional(space, most):
    _cpu_on("transactional", space, space.rows("modern-a"), space.rows("transactional"), most)


def small(space, most):
    rows = space.rows("enron1")
    unseen = [each for each in rows if 700 < each[1].stat().st_size < 1400]
    _cpu_on("enron1's mail of about 1 KB", space, rows, unseen, most)


def commands(space, most):
    times = (_commands_on(space, load.spread(space.rows(name), most)) for name in CORPORA)
    checks, trainings = zip(*times, strict=True)
    compare("`check` over a folder, against `bogofilter -b`", checks, "{:.2f} s")
    compare("`train`, against bogofilter's bulk learning", trainings, "{:.2f} s")


def _commands_on(space, rows):
    home = space.filed(rows)
    spam, ham = sorted((home / "spam").iterdir()), sorted((home / "ham").iterdir())
    model = space.folder() / "model"

    def train():
        shutil.rmtree(model.parent)  # with the cache, so that each is a first training
        model.parent.mkdir()
        command(*training(home, model))

    def teach_bogofilter():
        (home / "wordlist.db").unlink(missing_ok=True)
        peers.bogofilter(home, "-s", spam)
        peers.bogofilter(home, "-n", ham)

    learning = in_turns(train, teach_bogofilter)
    checking = in_turns(
        lambda: command("check", "--model", model, home / "spam", home / "ham"),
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


def postfix(space, most):
    count, turns = most or 1000, 18  # the queue's writes to disk make any one burst unsteady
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
    for work, taken in (
        ("Postfix under smtp-source, against no milter", ours),
        ("the same, answering without scoring", floor),
    ):
        rates, share = (f"{count / each:.0f}/s" for each in (taken, theirs)), theirs / taken
        row(work, *rates, f"{share:.0%}")


def start_up(space, most):
    rows = load.spread(space.rows("spamassassin"), most)
    model, message = space.trained(rows), rows[0][1]
    for work, arguments in (
        ("`check` on one message", ["check", "--model", model, message]),
        ("`learn`", ["learn", "--spam", "--model", model, message]),
        ("`--help`", ["--help"]),
    ):
        ours, numpy = in_turns(
            lambda arguments=arguments: command(*arguments),
            lambda: command("-c", "import numpy", program=[sys.executable]),
            turns=11,
        )
        times = f"{ours * 1e3:.0f} ms", f"{numpy * 1e3:.0f} ms"
        work += ", against `import numpy`"
        row(work, *times, f"{ours / numpy:.2f}× its time")


def scale(space, most):
    rows = [each for name in ("spamassassin", "enron1", "enron2") for each in space.rows(name)]
    rows = [pair for pairs in zip(*_by_class(rows), strict=False) for pair in pairs]
    costs, few = [], most or 20_000
    for count in few, 10 * few:
        home = space.filed(load.varied(rows, count))
        started = time.perf_counter()
        peak = load.peak_megabytes(*training(home, home / "model"))
        costs.append((time.perf_counter() - started, peak))
        shutil.rmtree(home)
    (short, _), (long, peak) = costs
    times, growth = f"{short:.1f} s / {long:.1f} s", f"{long / short:.1f}× the time"
    row(f"`train` on {few:,} / {10 * few:,} messages", times, "", growth)
    row(f"`train` on {10 * few:,}, peak memory", f"{peak:,.0f} MB", "", "")


def _by_class(rows):
    """Equal numbers, so that `max_messages` leaves none out."""
    spam = [each for each in rows if each[0]]
    ham = [each for each in rows if not each[0]]
    return spam, [ham[place * len(ham) // len(spam)] for place in range(len(spam))]


def main():
    usual = milter, large_html, transactional, small, commands, start_up
    parts, flags = load.choice_of(usual, slow=(postfix, scale))
    with workspace(__doc__, **flags) as (space, options):
        print(f"Pairs of figures are for {' / '.join(CORPORA)}.\n")
        print("| work | milterspam | peer | result |\n|---|---|---|---|")
        for name in options.only:
            parts[name](space, options.count)


if __name__ == "__main__":
    main()
