"""`check`: score stored mail."""

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial

from ..config import Config
from ..corrections.live import corrections_for
from ..errors import UserError, describe, printable
from ..filter import Filter, FilterSettings
from ..judgement import Envelope, Verdict
from ..mailboxes.left_out import LeftOut, UnreadableError
from ..mailboxes.listing import list_path
from ..mailboxes.stored import Stored, read_all
from ..model.file import load
from ..parallel import in_batches
from ..policy import Policy, shown_score
from .common import passed_over, settings, standard_input, warn


class _Piped:
    def __init__(self, raw: bytes) -> None:
        self._raw = raw

    def name_of(self, item: None) -> str:
        return "-"

    def fetch(self, messages: Sequence[Stored], most: int) -> Iterator[bytes]:
        return (self._raw for _ in messages)


def run(options: Namespace) -> int:
    gc.set_threshold(100_000)  # reading makes many objects and no cycles
    config = settings(options)
    judge, failures = filter_for(config), 0
    messages: list[Stored] = []
    left_out, piped = LeftOut(), None
    for path in options.paths:
        try:
            if path == "-":
                piped = piped or _Piped(standard_input(config.max_message_bytes))
                messages.append(Stored(piped, None))
            else:
                messages += [listed.stored for listed in list_path(path, left_out)]
        except (UserError, OSError) as error:
            warn(describe(error))
            failures += 1
    check = partial(
        _check,
        judge,
        Envelope(recipients=options.recipient or ()),
        config.part(Policy),
        options.json,
    )
    for lines, errors in in_batches(check, messages):
        sys.stdout.write(lines)
        failures += len(errors)
        warn(*errors)
    if not options.quiet:
        warn(*passed_over(left_out))
    if not messages and not failures:
        warn(f"no messages in {', '.join(options.paths)}")
    return int(failures > 0)


def filter_for(config: Config) -> Filter:
    """As the daemon would have it now."""
    model = load(config.model)
    corrections, trouble = corrections_for(config.model, model)
    warn(*filter(None, [trouble]))
    return Filter(config.part(FilterSettings), model, corrections)


def as_json(name: str, verdict: Verdict) -> dict[str, object]:
    return {
        "path": name,
        "verdict": verdict.label,
        "score": verdict.score,
        "probability": verdict.probability,
        "state": verdict.state or None,
        "model": verdict.model,
        "rule": verdict.rule or None,
    }


def _check(
    judge: Filter, envelope: Envelope, policy: Policy, wants_json: bool, messages: Sequence[Stored]
) -> tuple[str, list[str]]:
    lines, errors = [], []
    opened: list[Stored] = []

    def contents() -> Iterator[bytes]:
        raws = read_all(messages, judge.settings.max_message_bytes)
        for stored, raw in zip(messages, raws, strict=True):
            if isinstance(raw, UnreadableError):
                errors.append(f"{stored.name}: not scored: {raw}")
            else:
                opened.append(stored)
                yield raw

    verdicts = judge.judge_all(contents(), envelope)  # this fills `opened`
    for stored, verdict in zip(opened, verdicts, strict=True):
        if verdict.state == "error":
            errors.append(f"{stored.name}: not scored")
        if wants_json:
            lines.append(f"{json.dumps(as_json(stored.name, verdict))}\n")
        else:
            score = shown_score(verdict.score, policy)
            reason = verdict.state and f" ({verdict.state})"
            lines.append(f"{verdict.label:<7}{score:6.1f}  {printable(stored.name)}{reason}\n")
    return "".join(lines), errors
