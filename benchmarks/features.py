"""Error and model size against the number of features, for each selector.

The rolling protocol on the fit alone, with every label believed. The last site has all the corpora
at once, for a vocabulary that is larger than the default number of features.
"""

from statistics import geometric_mean

import numpy as np

from milterspam.config import SELECTORS, Config
from milterspam.training.calibration import error_area
from milterspam.training.corpus import Corpus
from milterspam.training.fit import fit
from milterspam.training.recipe import Recipe
from milterspam.training.weighing import weigh
from tests.rig.learning import bags, filed

from .corpora import workspace

CORPORA = "spamassassin", "enron1", "enron2"
SIZES = 1000, 3000, 10_000, 30_000, 100_000, 1_000_000
_BYTES_A_FEATURE = 20


def examples_of(space, name):
    """Each with its place in time, from 0 to 1."""
    rows = space.rows(name)
    return [
        (number / len(rows), *filed(bags([path.read_bytes()]), is_spam))
        for number, (is_spam, path) in enumerate(rows)
    ]


class Replay:
    def __init__(self, timed_examples, count):
        times, examples = zip(*timed_examples, strict=True)
        self._corpus, slices = Corpus(examples), np.array(times) * count // 1
        self._steps = [
            (weigh(self._corpus, slices < number), np.flatnonzero(slices == number))
            for number in range(1, count)
        ]

    def error(self, selector, size):
        """1-AUC in percent, and how many features the last model has."""
        corpus, recipe = self._corpus, Config(selector=selector, features=size).part(Recipe)
        log_odds = np.full(len(corpus), np.nan)
        for weights, unseen in self._steps:
            last = fit(corpus, weights, 0 * weights, recipe)
            log_odds[unseen] = last.log_odds(corpus.presence.of(unseen))
        spam, ham = (log_odds[~np.isnan(log_odds) & (corpus.is_spam == s)] for s in (True, False))
        return 100 * error_area(spam, ham), len(last.columns)


def main():
    with workspace(__doc__) as (space, _):
        mail = {name: examples_of(space, name) for name in (*CORPORA, "chinese-a")}
        everything = [example for own in mail.values() for example in own]
        for title, replays in (
            ("each corpus, in geometric mean", [Replay(mail[name], 10) for name in CORPORA]),
            ("all four corpora as one site", [Replay(everything, 4)]),
        ):
            print(
                f"1-AUC in percent: {title}\n features     kept  model",
                *(f"{s:>9}" for s in SELECTORS),
            )
            for size in SIZES:
                results = [[each.error(name, size) for each in replays] for name in SELECTORS]
                kept = max(kept for _, kept in results[0])
                errors = (f"{geometric_mean(e for e, _ in own):9.3f}" for own in results)
                print(
                    f"{size:9,}{kept:9,}{kept * _BYTES_A_FEATURE / 1e6:5.2f}MB", *errors, flush=True
                )


if __name__ == "__main__":
    main()
