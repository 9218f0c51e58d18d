"""`check`: score stored mail."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial

from ..errors import UserError, describe, printable
from ..filter import Filter
from ..mailboxes.left_out import Concern, LeftOut
from ..mailboxes.listing import list_path
from ..mailboxes.stored import Stored, UnreadableError
from ..model.file import load
from ..parallel import in_batches
from ..policy import Verdict, shown_score
from .common import settings, standard_input, warn


def run(options: Namespace) -> int:
    config = settings(options)
    judge, failures = Filter(config, load(config.model)), 0
    messages: list[Stored] = []
    left_out, piped = LeftOut(), b""
    for path in options.paths:
        try:
            if path == "-":
                piped = piped or standard_input(config.max_message_bytes)
                messages.append(Stored(path))
            else:
                messages += [listed.stored for listed in list_path(path, left_out)]
        except (UserError, OSError) as error:
            warn(describe(error))
            failures += 1
    for lines, errors in in_batches(partial(_check, judge, options.json, piped), messages):
        sys.stdout.write(lines)
        failures += len(errors)
        warn(*errors)
    for reason, count in left_out.counts.items():
        if reason.concern is not Concern.ROUTINE and not options.quiet:
            warn(f"passed over {reason.counted(count)}")
    if not messages and not failures:
        warn(f"no messages in {', '.join(options.paths)}")
    return int(failures > 0)


def as_json(name: str, verdict: Verdict) -> dict[str, object]:
    return {
        "path": name,
        "verdict": verdict.label,
        "score": verdict.score,
        "probability": verdict.probability,
        "state": verdict.state or None,
        "model": verdict.model,
    }


def _check(
    judge: Filter, wants_json: bool, piped: bytes, messages: Sequence[Stored]
) -> tuple[str, list[str]]:
    lines, errors = [], []
    opened: list[Stored] = []

    def contents() -> Iterator[bytes]:
        for stored in messages:
            try:
                yield piped if stored.path == "-" else stored.read(judge.config.max_message_bytes)
                opened.append(stored)
            except UnreadableError as error:
                errors.append(f"{stored.name}: not scored: {error}")

    verdicts = judge.judge_all(contents())  # this fills `opened`
    for stored, verdict in zip(opened, verdicts, strict=True):
        if verdict.state == "error":
            errors.append(f"{stored.name}: not scored")
        if wants_json:
            lines.append(f"{json.dumps(as_json(stored.name, verdict))}\n")
        else:
            score = shown_score(verdict.score, judge.config)
            reason = verdict.state and f" ({verdict.state})"
            lines.append(f"{verdict.label:<7}{score:6.1f}  {printable(stored.name)}{reason}\n")
    return "".join(lines), errors
