"""An evaluation as one self-contained HTML page, in the console's style."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ..drawing import style_sheet
from ..drawing.charts import Axis, Curve, Series, curves, score_columns
from ..errors import printable
from ..wording.clues import in_words
from .findings import BUDGET_HEADINGS, basis, budget_rows, findings, headline
from .rolling import Evaluation

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>milterspam evaluation</title>
"""
_OWN_STYLE = "main > .card { overflow-x: auto } td { min-width: 4.5rem }"
_FARTHEST_SCORE = 40


def page(evaluation: Evaluation) -> str:
    features = [
        _card(
            f"Strongest features for {side}",
            "",
            _table(("Feature", "In spam", "In ham"), [(in_words(t), *n) for t, *n in strongest]),
        )
        for side, strongest in zip(("spam", "ham"), evaluation.features, strict=True)
    ]
    suspects = [
        (each.filed_as, f"{each.score:.1f}", each.subject, each.sender, each.path)
        for each in evaluation.suspects
    ]
    headings = ("Filed as", "Score", "Subject", "From", "File")
    return "\n".join(
        (
            _HEAD,
            f"<style>{style_sheet()}{_OWN_STYLE}</style><main>",
            '<header class="heading"><h1>How milterspam would have done on this mail</h1>',
            f"<p><strong>{headline(evaluation)}</strong></p>",
            f'<p class="soft">{basis(evaluation)}</p>',
            '</header><div class="pair">',
            _card("Results", "", _table(("Measure", "Result"), findings(evaluation))),
            _card(
                "What another budget would buy",
                "",
                _table(BUDGET_HEADINGS, budget_rows(evaluation)),
            ),
            _card(
                "Score distributions", "Messages, by their score in the replay", _scores(evaluation)
            ),
            _card(
                "Trade-off curve",
                "Spam missed (up) against ham lost (across)",
                _trade_off(evaluation),
            ),
            "</div>",
            _card(
                "Learning curve",
                "Errors on the next mail, by the number of messages learned from",
                _learning(evaluation),
            ),
            '<div class="pair">',
            *features,
            "</div>",
            _card(
                "Most likely filed in the wrong folder",
                "These scores are from a model of the rest of the mail, not from the replay.",
                _table(headings, suspects) if suspects else "<p>None stands out.</p>",
            ),
            "</main></html>\n",
        )
    )


def _scores(evaluation: Evaluation) -> str:
    def counts(scores: np.ndarray) -> Sequence[int]:
        whole = np.floor(scores.clip(-_FARTHEST_SCORE, _FARTHEST_SCORE)).astype(int)
        return list(map(int, np.bincount(whole + _FARTHEST_SCORE)))

    ham = Series("Ham", "ham", counts(evaluation.ham_scores))
    spam = Series("Spam", "spam", counts(evaluation.spam_scores))
    return score_columns("Score distributions", -_FARTHEST_SCORE, [ham, spam], by_tens=True)


def _trade_off(evaluation: Evaluation) -> str:
    ham, spam = np.sort(evaluation.ham_scores)[::-1], np.sort(evaluation.spam_scores)
    lost = np.unique(np.geomspace(1, len(ham), 200).astype(int)) - 1
    missed = 100 * spam.searchsorted(ham[lost], "right") / len(spam)
    steps = zip((100 * lost / len(ham)).repeat(2)[1:], missed.repeat(2)[:-1], strict=True)
    here = evaluation.ham_lost().percent, evaluation.spam_missed().percent
    lines = [
        Curve("As the threshold moves", "ham", list(steps)),
        Curve("At 5.0", "spam", [here], has_dots=True),
    ]
    up = Axis.up_to(max(missed[0], here[1]), "%", finest=0.1)
    return curves("Trade-off curve", Axis.by_tens(100, 0.1, "%"), up, lines)


def _learning(evaluation: Evaluation) -> str:
    missed = [(size, rate.percent) for size, _, rate in evaluation.steps]
    lost = [(size, rate.percent) for size, rate, _ in evaluation.steps]
    lines = [Curve("Spam missed", "spam", missed, True), Curve("Ham lost", "ham", lost, True)]
    up = Axis.up_to(max(percent for _, percent in missed + lost), "%", finest=0.1)
    return curves("Learning curve", Axis.up_to(missed[-1][0]), up, lines)


def _card(title: str, note: str, content: str) -> str:
    return f'<section class="card"><h2>{title}</h2><p>{note}</p>{content}</section>'


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is escaped here: no other way leads from a message into the page."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(printable(str(c)))}</{tag}>" for c in cells)

    return "\n".join(("<table>", row("th", headings), *(row("td", r) for r in rows), "</table>"))
