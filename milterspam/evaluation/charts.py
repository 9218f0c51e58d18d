"""The charts of the report and the paper's four figures. No text from a message is drawn."""

import io
import os
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ..config import SPAM_SCORE
from .experiment import Result
from .rolling import Evaluation

_SPAM, _HAM, _LINE = "#c2410c", "#1d4ed8", "#444444"
_SELECTORS = {
    "im-tfidf": ("IM-TF*IDF", _SPAM, "o"),
    "df": ("DF", _HAM, "s"),
    "ig": ("IG", "#15803d", "^"),
    "tfidf": ("TF*IDF", "#7e22ce", "D"),
}
_EXPERIMENTS = {1: ("im-tfidf", "df", "ig"), 2: ("im-tfidf", "tfidf")}
_PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,g}")


def score_distributions(evaluation: Evaluation) -> bytes:
    axes = _axes("Score", "Messages")
    both = np.concatenate((evaluation.spam_scores, evaluation.ham_scores))
    edges = np.histogram_bin_edges(both, 60).tolist()
    axes.hist(evaluation.ham_scores, edges, color=_HAM, alpha=0.7, label="ham", log=True)
    axes.hist(evaluation.spam_scores, edges, color=_SPAM, alpha=0.7, label="spam", log=True)
    axes.axvline(SPAM_SCORE, color=_LINE, linestyle="--", label="tagged from here")
    axes.yaxis.set_major_formatter(_PLAIN_NUMBERS)
    axes.tick_params(which="minor", labelleft=False)
    return _svg(axes)


def trade_off(evaluation: Evaluation) -> bytes:
    axes = _axes("Ham lost (%)", "Spam missed (%)")
    ham, spam = np.sort(evaluation.ham_scores)[::-1], np.sort(evaluation.spam_scores)
    lost = np.unique(np.geomspace(1, len(ham), 200).astype(int)) - 1
    missed = spam.searchsorted(ham[lost], "right")
    curve = 100 * lost / len(ham), 100 * missed / len(spam)
    axes.step(*curve, where="post", color=_HAM, label="as the threshold moves")
    here = evaluation.ham_lost().percent, evaluation.spam_missed().percent
    axes.plot(*here, "o", color=_SPAM, label="at 5.0", clip_on=False)
    axes.set_xscale("symlog", linthresh=0.1)
    axes.xaxis.set_major_formatter(_PLAIN_NUMBERS)
    axes.set(xlim=(0, 100), ylim=(0, None))
    return _svg(axes)


def learning_curve(evaluation: Evaluation) -> bytes:
    axes = _axes("Messages learned from", "Of the next tenth (%)")
    sizes, lost, missed = zip(*evaluation.steps, strict=True)
    axes.plot(sizes, [each.percent for each in missed], "o-", color=_SPAM, label="spam missed")
    axes.plot(sizes, [each.percent for each in lost], "s-", color=_HAM, label="ham lost")
    return _svg(axes)


def paper_figures(results: Sequence[Result], folder: str) -> list[str]:
    """Returns the files written."""
    os.makedirs(folder, exist_ok=True)
    paths = []
    for number, selectors in _EXPERIMENTS.items():
        for measure in "recall", "precision":
            axes = _axes("Features kept (K)", f"Spam {measure} (%)")
            for selector in selectors:
                own = sorted(result for result in results if result.selector == selector)
                label, colour, marker = _SELECTORS[selector]
                points = [each.features for each in own], [getattr(each, measure) for each in own]
                axes.plot(*points, marker=marker, markersize=4, color=colour, label=label)
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(_PLAIN_NUMBERS)
            axes.set_title(f"Experiment {number}: {measure}")
            axes.legend(frameon=False)
            paths.append(os.path.join(folder, f"experiment{number}-{measure}.png"))
            axes.figure.savefig(paths[-1], dpi=110, metadata={"Software": None})  # type: ignore[union-attr]
    return paths


def _axes(across: str, up: str) -> Axes:
    axes = Figure((6.4, 3.6), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes) -> bytes:
    axes.legend(frameon=False)
    picture = io.BytesIO()
    axes.figure.savefig(picture, format="svg")  # type: ignore[union-attr]
    return picture.getvalue()
