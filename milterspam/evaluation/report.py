"""An evaluation in words, and as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from ..errors import printable
from .rolling import HAM_FOR_REJECTING, Evaluation

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>milterspam evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1917; background: #fff;
  max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr));
  gap: 0 2rem }
img, table { width: 100% }
table { border-collapse: collapse; font-size: 0.9rem }
th, td { text-align: left; vertical-align: top; padding: 0.25rem 0.5rem;
  border-bottom: 1px solid #e7e5e4 }
td { overflow-wrap: anywhere; unicode-bidi: isolate; min-width: 3rem }
td:nth-child(5) { min-width: 12rem }
th { white-space: nowrap }
</style>
<h1>How milterspam would have done on this mail</h1>
<p>The mail was replayed in order of arrival.
Each tenth was judged by a model that had learned only from what came before it.</p>
"""


def findings(evaluation: Evaluation) -> list[tuple[str, str]]:
    if line := evaluation.safe_reject_score():
        refused = 100 - evaluation.spam_missed(line).percent
        advice = f"{line} would have refused {refused:.0f}% of the spam and none of the ham"
    elif len(evaluation.ham_scores) < HAM_FOR_REJECTING:
        advice = f"none: it takes {HAM_FOR_REJECTING:,} judged ham to support one"
    else:
        advice = (
            f"none: ham reached {evaluation.ham_scores.max():.1f}, and little spam is far above"
        )
    last = evaluation.steps[-1]
    latest = (
        f"{last.ham_lost.percent:.2f}% of ham lost and {last.spam_missed.percent:.1f}% of spam "
        "missed, by the model that had learned most"
    )
    return [
        ("Ham lost", str(evaluation.ham_lost())),
        ("Spam missed", str(evaluation.spam_missed())),
        ("In the last tenth", latest),
        ("Ranking error (1-AUC)", f"{evaluation.error:.3%}"),
        ("Safe reject_score", advice),
    ]


def page(evaluation: Evaluation) -> str:
    from . import charts  # matplotlib is slow to load

    figures = {
        "Score distributions": charts.score_distributions(evaluation),
        "Trade-off curve": charts.trade_off(evaluation),
        "Learning curve": charts.learning_curve(evaluation),
    }
    pictures = [
        f'<section><h2>{title}</h2><img alt="{title}" '
        f'src="data:image/svg+xml;base64,{b64encode(svg).decode()}"></section>'
        for title, svg in figures.items()
    ]
    features = [
        f"<section><h2>Strongest features for {side}</h2>"
        f"{_table(('Feature', 'In spam', 'In ham'), strongest)}</section>"
        for side, strongest in zip(("spam", "ham"), evaluation.features, strict=True)
    ]
    suspects = [
        (each.filed_as, f"{each.score:.1f}", each.subject, each.sender, each.path)
        for each in evaluation.suspects
    ]
    headings = ("Filed as", "Score", "Subject", "From", "File")
    return "\n".join((
        _HEAD,
        _table(("Measure", "Result"), findings(evaluation)),
        '<div class="pair">', *pictures, '</div><div class="pair">', *features, "</div>",
        "<h2>Most likely filed in the wrong folder</h2>",
        "<p>These scores are from a model of the rest of the mail, not from the replay.</p>",
        _table(headings, suspects) if suspects else "<p>None stands out.</p>",
        "</html>\n",
    ))  # fmt: skip


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell is escaped here: no other way leads from a message into the page."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(printable(str(c)))}</{tag}>" for c in cells)

    return "\n".join(("<table>", row("th", headings), *(row("td", r) for r in rows), "</table>"))
