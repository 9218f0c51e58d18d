"""A made-up month at a small site, for `demo --console`.

The times, the users and the amounts are made up. The trainings and the verdicts are real: each
third of the month has a model of its own, and gets only mail which that model did not learn from.
"""

import mailbox
import math
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from .. import config
from ..errors import UserError
from ..filter import Filter, FilterSettings
from ..history import writing
from ..history.corrections import note_absorbed
from ..history.entry import Entry
from ..history.file import for_writing
from ..history.recorder import entry_of
from ..judgement import SPAM, Envelope, KeyFields
from ..model import trainings
from ..model.file import load
from ..policy import Policy, decide, shown_score
from ..reading.fields import Fields
from . import MAIL, Playground

_THIRDS, _THIRD_HOURS = 3, 240
_USERS = ("info", "sales", "accounts", "support", "office", "admin")
_CORRECTED = {"spam": 0.1, "ham": 0.5}  # the share of mistakes that users put right

Labelled = list[tuple[str, bytes]]


def fill(place: Playground) -> None:
    settings, chance, now = config.load(str(place.config_file)), random.Random(1), time.time()
    mail, entries, corrections, times = _read(MAIL), [], [], []
    for third in range(_THIRDS):
        learned = [each for n, each in enumerate(mail) if n % _THIRDS != third]
        times.append(start := now - (_THIRDS - third) * _THIRD_HOURS * 3600)
        if trouble := _train(place, learned, "--force"):
            raise UserError(f"the demo's training failed: {trouble}")
        if third == 1:  # as if the mail store had gone missing one night, which is refused
            _train(place, learned[::3])
            times.append(start + 4 * 86400)
        judged = _judged(mail[third::_THIRDS] + _read(MAIL / "unseen"), settings)
        for label, when in _arrivals(start, chance):
            entry = chance.choice(judged[label])
            entries.append(
                entry._replace(
                    time=when,
                    queue_id=f"{chance.getrandbits(40):010X}",
                    recipients=(f"{chance.choice(_USERS)}@example.org",),
                )
            )
            if (entry.verdict == SPAM) != (label == SPAM) and chance.random() < _CORRECTED[label]:
                corrections.append((when, label == SPAM))
    with closing(for_writing(settings.history_file, 1)) as database:
        writing.add(database, sorted(entries, key=lambda entry: entry.time))
    note_absorbed(settings.model, corrections)
    records = zip(trainings.recent(settings.model), times, strict=True)
    dated = [record._replace(time=when) for record, when in records]
    Path(trainings.path_of(settings.model)).write_bytes(trainings.encode(dated))
    os.utime(settings.model, (start, start))


def _read(folder: Path) -> Labelled:
    mail: Labelled = []
    for label in "spam", "ham":
        with closing(mailbox.mbox(folder / f"{label}.mbox", create=False)) as box:
            mail += ((label, box.get_bytes(key)) for key in box.iterkeys())
    return mail


def _train(place: Playground, mail: Labelled, *flags: str) -> str:
    """Returns what went wrong."""
    for label in "spam", "ham":
        (path := place.home / f"{label}.mbox").unlink(missing_ok=True)
        with closing(mailbox.mbox(path)) as box:
            for raw in (raw for own, raw in mail if own == label):
                box.add(raw)
        flags += f"--{label}", str(path)
    done = subprocess.run(place.command("train", *flags), capture_output=True, text=True)
    return done.stderr.strip() if done.returncode else ""


def _judged(mail: Labelled, settings: config.Config) -> dict[str, list[Entry]]:
    judge = Filter(settings.part(FilterSettings), load(settings.model))
    policy = settings.part(Policy)
    judged: dict[str, list[Entry]] = {"spam": [], "ham": []}
    for number, (label, raw) in enumerate(mail, 1):
        header = Fields(raw.partition(b"\n\n")[0])
        fields = KeyFields(
            header.raw("subject").encode("latin-1"), header.get("message-id").strip("<>")
        )
        judgement = judge.judgement_on(raw, Envelope(f"192.0.2.{number}"), fields)
        action, score = decide(judgement, policy), shown_score(judgement.verdict.score, policy)
        entry = entry_of(judgement, action.name, score, raw, True)
        judged[label].append(entry._replace(sender=entry.author))
    return judged


def _arrivals(start: float, chance: random.Random) -> Iterator[tuple[str, float]]:
    """Good mail keeps office hours, and spam comes at all hours."""
    for hour in (start + 3600 * number for number in range(_THIRD_HOURS)):
        moment = datetime.fromtimestamp(hour)
        bustle = math.exp(-(((moment.hour - 13) / 4.5) ** 2)) * (1 if moment.weekday() < 5 else 0.4)
        tide = 1 + math.sin(hour / 150_000) / 3
        for label, usual in ("ham", 6 + 55 * bustle), ("spam", 12 * tide):
            for _ in range(round(usual * chance.uniform(0.7, 1.3))):
                yield label, hour + chance.uniform(0, 3600)
