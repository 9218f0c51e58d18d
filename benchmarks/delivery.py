"""Learn two thirds of spamassassin, and filter the rest through real Postfix. Run it as root."""

import re
from collections import Counter

from milterspam.config import Config
from milterspam.milter.client import Message
from milterspam.policy import shown_score
from tests.rig.mtas import Postfix
from tests.rig.processes import Daemon, check

from .corpora import workspace

REJECT_SCORE = 10
FATES = ("passed", "tagged", "rejected")


def fates(space, model, rows, engine):
    """Fails unless each message is refused or arrives whole, with the score that `check` gives."""
    counts, sent = Counter(), {}
    with (
        Daemon(space.folder(), model=model, engine=engine, reject_score=REJECT_SCORE) as daemon,
        Postfix(daemon.spec, line_length_limit=2**20) as postfix,
    ):
        for number, (is_spam, path) in enumerate(rows):
            message = Message.parse(path.read_bytes())
            with postfix.connect() as client:
                code, text = postfix.send(message.edited([]), f"n{number}@example.org", client)
            assert code in (250, 550), text
            if code == 550:
                counts[is_spam, "rejected"] += 1
            else:
                sent[number] = is_spam, message.body
        postfix.delivered(len(sent))
        for line in check(model, postfix.inbox.parent):
            with open(line["path"], "rb") as file:
                fields, body = Message.parse(file.read())
            number = int(re.match(rb"n(\d+)", dict(reversed(fields))[b"X-Original-To"])[1])
            is_spam, original = sent.pop(number)
            assert _as_sent(body) == _as_sent(original), number
            (flag,), (status,) = (
                [value.decode() for name, value in fields if name.lower() == wanted]
                for wanted in (b"x-spam", b"x-spam-status")
            )
            shown = shown_score(line["score"], Config(reject_score=REJECT_SCORE))
            assert f"score={shown:.1f} " in status and shown < REJECT_SCORE, (number, status, line)
            assert (flag == "Yes") == (line["verdict"] == "spam")
            counts[is_spam, "tagged" if flag == "Yes" else "passed"] += 1
    assert not sent
    return counts


def _as_sent(body):
    """SMTP itself adds a last line end, and Postfix drops or blanks a bare CR."""
    return re.sub(rb"\r+\n", b"\n", body).replace(b"\r", b" ").removesuffix(b"\n")


def main():
    with workspace(__doc__) as (space, _):
        rows = space.rows("spamassassin")
        cut = len(rows) * 2 // 3
        model = space.trained(rows[:cut])
        print(f"| engine | mail | {' | '.join(FATES)} |\n|---|---|---|---|---|")
        for engine in "builtin", "pymilter":
            counts = fates(space, model, rows[cut:], engine)
            for is_spam, label in enumerate(("ham", "spam")):
                cells = " | ".join(f"{counts[is_spam, fate]:,}" for fate in FATES)
                print(f"| {engine} | {label} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
