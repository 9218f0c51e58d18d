"""The commands and config lines that would change such a verdict.

The sender chose the addresses, and the administrator will paste these lines as root. So a value
gets into them only if it is plain, and means nothing but itself.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from ..history.entry import Entry, mailbox_of
from ..judgement import SPAM, Reason

_PLAIN_ADDRESS = re.compile(r"\w[\w.+=#-]*@[\w-]+(?:\.[\w-]+)+")
_QUEUE_ID = re.compile(r"[0-9A-Za-z]{6,}")  # and so not ALL
_CORRECTION = re.compile(r"\(like the spam in correction ([0-9a-f]+)\)")  # a clue
_LOGIN_SCORE = 10
_RELOAD = "then run `systemctl reload milterspam`"


class Remedy(NamedTuple):
    title: str
    text: str
    lines: str = ""


def remedies(entry: Entry, command: Callable[..., str]) -> list[Remedy]:
    is_spam, found = entry.verdict == SPAM, []
    if is_held := entry.action == "held" and _QUEUE_ID.fullmatch(entry.queue_id):
        found.append(_release(entry))
    if entry.rule:
        text = f"Take `{entry.rule}` out of the config, {_RELOAD}."
        return [*found, Remedy("Drop the rule", text)]
    if entry.reason == Reason.UNTRAINED:
        return [Remedy("Train a model", "Until then all mail passes.", command("train"))]
    if entry.login and entry.reason in (Reason.TRUSTED, Reason.LOGIN):
        text = f"Set this in the config, {_RELOAD}."
        line = f"login_quarantine_score: {int(entry.score) + 1 if is_held else _LOGIN_SCORE}"
        return [*found, Remedy("Choose when users' own mail is held", text, line)]
    if entry.reason in (Reason.TRUSTED, Reason.UPHELD):
        text = f"Take {entry.client_address} out of `trusted_networks` in the config, {_RELOAD}."
        return [Remedy("Score this client's mail", text)]
    if entry.reason == Reason.GTUBE:
        return found
    if is_held:
        lines = f"postcat -bhq {entry.queue_id} | {command('learn', '--ham')}"
        teaching = Remedy("Teach the filter", "Do this first, while Postfix holds it.", lines)
    else:
        teaching = _teaching(entry, command)
    return [teaching, *found, *_undoing(entry, command), *_sender_rules(entry, is_spam)]


def _release(entry: Entry) -> Remedy:
    """As docs/senders.md gives it."""
    held, addresses = entry.queue_id, (entry.sender, *entry.recipients)
    if entry.login or not all(map(_PLAIN_ADDRESS.fullmatch, addresses)):
        text = "As root, with Postfix." + " It keeps its tag." * (not entry.login)
        return Remedy("Release it", text, f"postsuper -H {held} && postqueue -i {held}")
    lines = (
        f"MAIL=$(postcat -bhq {held}) &&\n"
        """  printf '%s\\n' "$MAIL" | sed -E '1,/^$/{/^X-Spam(-Flag|-Status|-Level)?:/d}' |\n"""
        f"  sendmail -i -f {entry.sender} -- {' '.join(entry.recipients)} &&\n"
        f"  postsuper -d {held} hold"
    )
    return Remedy("Release it", "As root, with Postfix. It is sent again without its tag.", lines)


def _teaching(entry: Entry, command: Callable[..., str]) -> Remedy:
    label, move = ("ham", "out of") if entry.verdict == SPAM else ("spam", "into")
    if entry.action == "rejected":
        text = "No copy was kept. If the sender can get you one, save it as FILE."
    else:
        text = (
            f"FILE is the message, saved from the mailbox. Its user can also move it {move} Junk."
        )
    return Remedy("Teach the filter", text, command("learn", f"--{label}", "FILE"))


def _undoing(entry: Entry, command: Callable[..., str]) -> list[Remedy]:
    text = "If that report was a mistake, and no training has used it yet."
    return [
        Remedy("Undo the correction", text, command("learn", "--undo", found[1]))
        for token, *_ in entry.clues or ()
        if (found := _CORRECTION.fullmatch(token))
    ]


def _sender_rules(entry: Entry, to_allow: bool) -> list[Remedy]:
    if to_allow and not (entry.sender or entry.client_address):
        return []  # as from spamc: there is no envelope to match, and nothing to prove a From
    # A block holds for any From; an allowance only for a proven one, so it names the envelope too.
    names = [entry.sender, entry.author] if to_allow else [entry.author or entry.sender]
    if not (senders := [name.lower() for name in names if _PLAIN_ADDRESS.fullmatch(name)]):
        return []
    key, verb = ("allowed_senders", "Allow") if to_allow else ("blocked_senders", "Block")
    listed = [f"{key}:", *(f"  - {_quoted(name)}" for name in dict.fromkeys(senders))]
    text = f"Add this to the config, {_RELOAD}. Where it has such a key, add to that."
    found = []
    if len(entry.recipients) == 1 and _PLAIN_ADDRESS.fullmatch(
        to := mailbox_of(entry.recipients[0])
    ):
        lines = ["recipients:", f"  {_quoted(to)}:", *(f"    {line}" for line in listed)]
        found.append(Remedy(f"{verb} the sender for this user", text, "\n".join(lines)))
        text = "Or add this, in the same way."
    return [*found, Remedy(f"{verb} the sender for everyone", text, "\n".join(listed))]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
