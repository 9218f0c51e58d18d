"""An evaluation as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from ..errors import printable
from .findings import BUDGET_HEADINGS, basis, budget_rows, findings, headline
from .rolling import Evaluation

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
"""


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
        f"<p><strong>{headline(evaluation)}</strong> {basis(evaluation)}</p>",
        _table(("Measure", "Result"), findings(evaluation)),
        "<h2>What another budget would buy</h2>",
        _table(BUDGET_HEADINGS, budget_rows(evaluation)),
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
