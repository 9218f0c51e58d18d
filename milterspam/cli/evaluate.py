"""`evaluate`: what would the filter do on this mail?"""

import contextlib
import json
import os
from argparse import Namespace

from ..atomic import replacing
from ..errors import UserError
from ..evaluation.findings import BUDGET_HEADINGS, basis, budget_rows, findings, headline
from ..evaluation.report import page
from ..evaluation.rolling import Evaluation, Outlook, evaluate
from ..training.labelled import LabelledMail
from ..training.recipe import Recipe
from .common import left_out_lines, progress, say, settings, warn

_SHOWN = 20


def run(options: Namespace) -> None:
    config = settings(options)
    name = options.report or ""
    if os.path.isfile(name) and not _is_replaceable(name):
        raise UserError(f"--report: {name} exists and is not an HTML page; give another name")
    # Opened first, so that a bad name is told before the long work. It quotes private mail.
    report = replacing(options.report, 0o600) if options.report else contextlib.nullcontext()
    with report as file, progress(options) as show:
        mail = LabelledMail(config, options.spam, options.ham, show)
        mail.require_enough()
        evaluation = evaluate(mail, config.part(Recipe), show)
        if file:
            file.write(page(evaluation).encode())
    warn(*mail.warnings)
    if options.json:
        print(json.dumps(_as_json(evaluation)))
    elif not options.quiet:
        _tell(evaluation, mail)
        if options.report:
            say("", f"Wrote {options.report}")


def _tell(evaluation: Evaluation, mail: LabelledMail) -> None:
    say(headline(evaluation), basis(evaluation), "")
    say(*(f"{name + ':':<23}{result}" for name, result in findings(evaluation)), "")
    for row in BUDGET_HEADINGS, *budget_rows(evaluation):
        say("".join(f"{cell:>13}" for cell in row))
    say("", f"Replayed {mail.spam:,} spam and {mail.ham:,} ham in order of arrival.")
    say(*left_out_lines(mail.left_out))
    if suspects := evaluation.suspects:
        say(
            "", f"Training doubts {len(suspects):,} as misfiled. By a model of the rest they score:"
        )
    for path, filed_as, score, subject, _ in suspects[:_SHOWN]:
        say(f"  as {filed_as:<4}{score:6.1f}  {path}  {subject[:50]}")
    if len(suspects) > _SHOWN:
        say("  --json and --report list them all.")


def _is_replaceable(path: str) -> bool:
    with open(path, "rb") as file:
        return path.endswith((".html", ".htm")) or file.read(14) in (b"", b"<!doctype html")


def _as_json(evaluation: Evaluation) -> dict[str, object]:
    return {
        "tomorrow": _outlook(evaluation.tomorrow),
        "budgets": list(map(_outlook, evaluation.budgets)),
        "ham_lost": evaluation.ham_lost()._asdict(),
        "spam_missed": evaluation.spam_missed()._asdict(),
        "ranking_error_percent": 100 * evaluation.error,
        "reject_score": evaluation.safe_reject_score(),
        "misfiled": [suspect._asdict() for suspect in evaluation.suspects],
    }


def _outlook(outlook: Outlook) -> dict[str, object]:
    budget, lost, missed = outlook
    return {"ham_budget": budget, "ham_lost": lost._asdict(), "spam_missed": missed._asdict()}
