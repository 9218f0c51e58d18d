"""`explain`: one verdict, taken apart."""

import json
from argparse import Namespace
from collections.abc import Sequence

from ..config import SPAM_SCORE, Config
from ..errors import UserError
from ..history.entry import Entry, StoredClue, is_marked
from ..judgement import Envelope, Reason
from ..mailboxes.left_out import LeftOut, UnreadableError
from ..mailboxes.listing import list_path
from ..policy import Policy, shown_score
from ..wording.clues import in_words
from ..wording.verdicts import ACTIONS, earlier_verdict, why, why_no_clues
from .check import as_json, filter_for
from .common import say, settings, standard_input

_SHOWN = 20


def run(options: Namespace) -> None:
    config = settings(options)
    if options.id is None:
        _as_of_today(config, options)
    else:
        _as_given(config, options)


def _as_of_today(config: Config, options: Namespace) -> None:
    judge = filter_for(config)
    model = judge.model
    assert model
    raw = _one_message(options.file, config.max_message_bytes)
    judgement = judge.judgement_on(raw, Envelope(recipients=options.recipient))
    verdict, clues = judgement.verdict, judgement.clues()
    base = model.base_score if judgement.is_summed else verdict.score
    note = earlier_verdict(raw, model.id)
    if options.json:
        described = [clue._asdict() | {"description": in_words(clue.token)} for clue in clues]
        parts = {"base_score": base, "clues": described, "note": note or None}
        print(json.dumps(as_json(options.file, verdict) | parts))
        return
    score = shown_score(verdict.score, config.part(Policy))
    say(f"{verdict.label}: score {score:.1f}, where {SPAM_SCORE} is spam (model {model.id})")
    if judgement.reason is not Reason.SCORE:
        say(why(judgement.reason, score, str(judgement.rule or "")))
    if note:
        say(
            note,
            "`milterspam explain --id`, with its Message-ID, shows the verdict as it was given.",
        )
    if not judgement.is_summed:
        return
    _table(shown := clues if options.all else clues[:_SHOWN])
    if rest := clues[len(shown) :]:
        share = sum(clue.share for clue in rest)
        say(f"{share:+7.2f}{'':19}{len(rest)} weaker clues (--all lists them)")
    say(f"{base:+7.2f}{'':19}the score before any clue", f"{verdict.score:7.2f}{'':19}in all")


def _as_given(config: Config, options: Namespace) -> None:
    """One Message-ID may have come several times: each verdict is shown, the oldest first."""
    from ..history.file import opened
    from ..history.search import Query, find

    if not options.id.strip("<> "):
        raise UserError("--id is empty; give a queue id or a Message-ID")
    with opened(config.history_file) as database:
        queries = [Query(id=options.id, recipient=to) for to in options.recipient or [""]]
        found = dict(match for query in queries for match in find(database, query))
    if not found:
        raise UserError(
            f"the history has no message with the queue id or Message-ID {options.id}; "
            f"it keeps verdicts for {config.history_days} days"
        )
    for place, (_, entry) in enumerate(sorted(found.items())):
        if options.json:
            document = entry.as_json()
            for clue in document["clues"] or ():
                clue["description"] = in_words(clue["token"])
            print(json.dumps(document))
        else:
            say(*[""] * bool(place))
            _entry(entry)


def _entry(entry: Entry) -> None:
    model = entry.model and f" (model {entry.model})"
    say(f"{entry.verdict}: score {entry.score:.1f}, where {SPAM_SCORE} is spam{model}")
    say(
        f"{ACTIONS.get(entry.action, entry.action)}. {why(entry.reason, entry.score, entry.rule)}",
        "",
    )
    say(*(f"{name + ':':<17}{value}" for name, value in entry.facts()))
    if entry.clues:
        _table(entry.clues)
        say(f"{entry.rest:+7.2f}{'':19}weaker clues, and the score before any clue")
        say(f"{entry.score:7.2f}{'':19}in all")
    elif entry.reason == Reason.SCORE:
        say("", why_no_clues(is_marked(entry.verdict, entry.action)))


def _table(clues: Sequence[StoredClue]) -> None:
    say("", f"{'share':>7}{'in spam':>9}{'in ham':>8}  clue")
    for token, share, spam, ham in clues:
        counts = f"{spam:>9}{ham:>8}" if spam or ham else " " * 17
        say(f"{share:+7.2f}{counts}  {in_words(token)}")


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
