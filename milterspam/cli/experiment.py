"""`experiment`: the paper's experiments, as a table, JSON or figures."""

import json
from argparse import Namespace
from statistics import median

from ..errors import UserError
from ..evaluation.experiment import Result, experiment
from ..mailboxes.left_out import LeftOut
from .common import progress, say, settings, warn


def run(options: Namespace) -> None:
    settings(options)  # none applies, but a bad file is an error here as everywhere
    left_out = LeftOut()
    with progress(options) as show:
        results = experiment(options.folder, _sizes(options.sizes), left_out, show)
    for reason, count in left_out.counts.items():
        warn(f"left out {count:,} {reason}")
    if options.json:
        print("\n".join(json.dumps(result._asdict()) for result in results))
    elif not options.quiet:
        _table(results)
    if options.figures:
        from ..evaluation.charts import paper_figures

        paths = paper_figures(results, options.figures)
        if not options.json and not options.quiet:
            say(*(f"Wrote {path}" for path in paths))


def _sizes(text: str | None) -> list[int]:
    words = (text or "").replace(",", " ").split()
    if not all(word.isdecimal() and word[0] != "0" for word in words):
        raise UserError(f"--features: {text!r} must be whole numbers above 0, such as 50,100,800")
    return sorted(set(map(int, words)))


def _table(results: list[Result]) -> None:
    columns: dict[str, list[Result]] = {}
    for result in results:
        columns.setdefault(result.selector, []).append(result)
    say("Spam recall / precision, in percent", f"{'K':>9}" + "".join(f"{n:>15}" for n in columns))
    for row in zip(*columns.values(), strict=True):
        cells = (f"{each.recall:.1f} / {each.precision:.1f}" for each in row)
        say(f"{row[0].features:>9}" + "".join(f"{cell:>15}" for cell in cells))
    times = (median(each.selection_ms for each in column) for column in columns.values())
    say("selection" + "".join(f"{ms:>12.3f} ms" for ms in times))
