"""The paper's four figures, as PNG files."""

import os
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from .experiment import Result

_SELECTORS = {
    "im-tfidf": ("IM-TF*IDF", "#c2410c", "o"),
    "df": ("DF", "#1d4ed8", "s"),
    "ig": ("IG", "#15803d", "^"),
    "tfidf": ("TF*IDF", "#7e22ce", "D"),
}
_EXPERIMENTS = {1: ("im-tfidf", "df", "ig"), 2: ("im-tfidf", "tfidf")}
_PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,g}")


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
