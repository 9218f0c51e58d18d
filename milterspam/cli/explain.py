"""`explain`: one verdict, taken apart."""

import json
from argparse import Namespace

from ..config import SPAM_SCORE
from ..errors import UserError
from ..filter import Filter, FilterSettings
from ..judgement import Reason
from ..mailboxes.left_out import LeftOut, UnreadableError
from ..mailboxes.listing import list_path
from ..model.file import load
from ..policy import Policy, shown_score
from .check import as_json
from .common import say, settings, standard_input

_SHOWN = 20
_REASONS = {
    Reason.THIN: "has too few known words to judge by",
    Reason.ERROR: "could not be read",
    Reason.GTUBE: "holds the GTUBE test string",
}


def run(options: Namespace) -> None:
    config = settings(options)
    model = load(config.model)
    judge = Filter(config.part(FilterSettings), model)
    raw = _one_message(options.file, config.max_message_bytes)
    judgement = judge.judgement_on(raw)
    verdict, clues = judgement.verdict, judgement.clues()
    is_summed = judgement.reason is Reason.SCORE
    base = model.base_score if is_summed else verdict.score
    if options.json:
        parts = {"base_score": base, "clues": [clue._asdict() for clue in clues]}
        print(json.dumps(as_json(options.file, verdict) | parts))
        return
    score = shown_score(verdict.score, config.part(Policy))
    say(f"{verdict.label}: score {score:.1f}, where {SPAM_SCORE} is spam (model {model.id})")
    if not is_summed:
        say(f"The message {_REASONS[judgement.reason]}.")
        return
    shown = clues if options.all else clues[:_SHOWN]
    say("", f"{'share':>7}{'in spam':>9}{'in ham':>8}  clue")
    for token, share, spam, ham in shown:
        say(f"{share:+7.2f}{spam:>9}{ham:>8}  {token}")
    if rest := clues[len(shown) :]:
        share = sum(clue.share for clue in rest)
        say(f"{share:+7.2f}{'':19}{len(rest)} weaker clues (--all lists them)")
    say(f"{base:+7.2f}{'':19}the score before any clue", f"{verdict.score:7.2f}{'':19}in all")


def _one_message(path: str, most: int) -> bytes:
    """`FILE:N`, as `check` prints it, is the N-th message of an mbox."""
    if path == "-":
        return standard_input(most)
    try:
        found = [listed.stored for listed in list_path(path, LeftOut())]
    except FileNotFoundError:
        mbox, _, number = path.rpartition(":")
        if not mbox or not number.isdecimal():
            raise
        found = [each.stored for each in list_path(mbox, LeftOut()) if each.stored.name == path]
    if len(found) != 1:
        example = f", such as {found[0].name}" if found else ""
        raise UserError(f"{path} holds {len(found)} messages; name one{example}")
    try:
        return found[0].read(most)
    except UnreadableError as error:
        raise UserError(f"{path}: {error}") from None
