"""The rolling protocol, through `train` and `check`: learn slices 0..k-1 of ten, score slice k."""

import re
import shlex
from itertools import pairwise
from statistics import geometric_mean

import numpy as np

from milterspam.training.calibration import error_area
from tests.rig.processes import check

from .corpora import workspace

# 1-AUC in percent under this protocol: the best of bogofilter 1.2.5, rspamd 3.4 and
# SpamAssassin 4.0.1, each with only its Bayes filter on.
BEST_PEER = {"spamassassin": 0.533, "enron1": 0.651, "enron2": 0.321, "chinese-a": 0.521}
_RECEIVED = re.compile(rb"^Received:.*\n(?:[ \t].*\n)*", re.M)


def rolling(space, rows, flags):
    """(is spam, what `check` said) for the last nine slices."""
    cuts = [len(rows) * k // 10 for k in range(11)]
    results = []
    for start, end in pairwise(cuts[1:]):
        model, unseen = space.trained(rows[:start], *flags), space.filed(rows[start:end])
        for label in "spam", "ham":
            results += [(label == "spam", line) for line in check(model, unseen / label)]
    return results


def rates(results):
    ham = [line["verdict"] == "spam" for is_spam, line in results if not is_spam]
    spam = [line["verdict"] != "spam" for is_spam, line in results if is_spam]
    top = max(line["score"] for is_spam, line in results if not is_spam)
    return f"{np.mean(ham):9.3%}{np.mean(spam):13.1%}{top:13.1f}"


def compare(space, flags=(), without_received=False):
    print("corpus          1-AUC  best peer   ratio  ham lost  spam missed  highest ham")
    ratios, pooled = [], []
    for name, peer in BEST_PEER.items():
        rows = space.rows(name)
        if without_received:
            rows = [(is_spam, _RECEIVED.sub(b"", path.read_bytes())) for is_spam, path in rows]
        results = rolling(space, rows, flags)
        spam, ham = (
            np.array([line["probability"] for is_spam, line in results if is_spam == side])
            for side in (True, False)
        )
        error = 100 * error_area(spam, ham)
        ratios.append(peer / error)
        pooled += results
        print(
            f"{name:<13}{error:7.3f}%{peer:10.3f}%{ratios[-1]:8.2f} {rates(results)}",
            flush=True,
        )
    print(f"{'all four':<32}{geometric_mean(ratios):8.2f} {rates(pooled)}")


def main():
    with workspace(
        __doc__,
        train={"default": "", "help": "more flags for train, as one string"},
        without_received={"action": "store_true", "help": "strip the collector's route first"},
    ) as (space, options):
        compare(space, shlex.split(options.train), options.without_received)


if __name__ == "__main__":
    main()
