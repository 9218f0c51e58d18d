"""`evaluate`: what would the filter do on this mail?"""

import contextlib
import json
import os
from argparse import Namespace

from ..atomic import replacing
from ..errors import UserError
from ..evaluation.report import findings, page
from ..evaluation.rolling import Evaluation, evaluate
from ..training.labelled import LabelledMail
from ..training.recipe import Recipe
from .common import left_out_lines, progress, say, settings, warn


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
        say(f"Replayed {mail.spam:,} spam and {mail.ham:,} ham in order of arrival.")
        say(*left_out_lines(mail.left_out), "")
        say(*(f"{name + ':':<23}{result}" for name, result in findings(evaluation)))
        if evaluation.suspects:
            say("", "Most likely filed in the wrong folder, as scored by a model of the rest:")
        for path, filed_as, score, subject, _ in evaluation.suspects:
            say(f"  as {filed_as:<4}{score:6.1f}  {path}  {subject[:50]}")
        if options.report:
            say("", f"Wrote {options.report}")


def _is_replaceable(path: str) -> bool:
    with open(path, "rb") as file:
        return path.endswith((".html", ".htm")) or file.read(14) in (b"", b"<!doctype html")


def _as_json(evaluation: Evaluation) -> dict[str, object]:
    return {
        "ham_lost": evaluation.ham_lost()._asdict(),
        "spam_missed": evaluation.spam_missed()._asdict(),
        "ranking_error_percent": 100 * evaluation.error,
        "reject_score": evaluation.safe_reject_score(),
        "misfiled": [suspect._asdict() for suspect in evaluation.suspects],
    }
