"""What corrections are worth between trainings, beside peers that are given the same.

The rolling protocol, with each mistake reported by the administrator as soon as it is made. Then,
on the same models: whether one report catches its variants, whether a rescue lets its sender's next
number pass, and whether mail that only borrows from a report is left alone.
"""

import contextlib
import json
import random
import shutil
import time
from collections import defaultdict
from email.header import Header
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from milterspam.config import Config
from milterspam.corrections.live import corrections_for
from milterspam.filter import Filter, FilterSettings
from milterspam.mailboxes.corrections import file_correction, pending
from milterspam.model.file import load
from milterspam.training.calibration import error_area
from milterspam.training.reporting import Reporting, ReportSettings

from .corpora import workspace
from .learning_peers import bogofilter_scores, spamassassin_scores

CORPORA = "spamassassin", "enron1", "enron2", "chinese-a"
PEERS = {"bogofilter": bogofilter_scores, "spamassassin": spamassassin_scores}
_TRIALS = 12  # of each kind, in each slice
_CHANGED_WORDS = 0.2


class Teacher:
    """The calls that `learn` and the daemon make, without a process for each."""

    def __init__(self, model_path):
        self._config = Config(model=str(model_path))
        self.plain = self.filter = Filter(self._config.part(FilterSettings), load(str(model_path)))
        self._reporting = Reporting(self._config.part(ReportSettings))

    def file(self, raw, is_spam):
        filed = file_correction(self._config.model, raw, is_spam, "root", claims_authority=True)
        assert not self._reporting.try_digest(filed, raw)

    def load(self):
        corrections, trouble = corrections_for(self._config.model, self.plain.model)
        assert not trouble
        self.filter = Filter(self.plain.settings, self.plain.model, corrections)

    def report(self, raw, is_spam):
        self.file(raw, is_spam)
        self.load()

    def tags(self, raw):
        return self.filter.judge(raw).label == "spam"

    @contextlib.contextmanager
    def briefly(self):
        yield
        self._reporting.undo(pending(self._config.model))
        self.filter = self.plain


def replay(teacher, rows):
    """Each message's verdict without corrections, and with."""
    with teacher.briefly():
        for is_spam, raw in rows:
            verdict = teacher.filter.judge(raw)
            yield teacher.plain.judge(raw), verdict
            if (verdict.label == "spam") != is_spam:
                teacher.report(raw, is_spam)


def rewritten(model, raw, text, subject=None):
    """The message's sender and route, with another text."""
    content = model.reader.content(raw)
    fields = [
        f"{name}:{value}".encode("latin-1")
        for name in dict.fromkeys(content.fields.names)
        for value in content.fields.all_raw(name)
        if name != "subject" and not name.startswith("content-")
    ]
    subject = Header(content.subject if subject is None else subject, "utf-8").encode()
    rest = f"Subject: {subject}\nContent-Type: text/plain; charset=utf-8\n\n{text}\n"
    return b"".join(field.rstrip() + b"\n" for field in fields) + rest.encode(errors="replace")


def trials(teacher, rows, chance):
    """Pairs of a trial's name and whether it went well. Each starts from a mistake of the model."""
    model = teacher.plain.model
    spam, ham = ([raw for is_spam, raw in rows if is_spam == side] for side in (True, False))
    missed = [raw for raw in spam if not teacher.tags(raw)]

    def text(raw):
        return model.reader.content(raw).body

    def varied(raw):
        others = text(chance.choice(spam)).split() or [""]
        words = text(raw).split()
        return " ".join(
            chance.choice(others) if chance.random() < _CHANGED_WORDS else w for w in words
        )

    def after(name, reported, is_spam, probe, is_to_be_tagged):
        if teacher.tags(reported) != is_spam and teacher.tags(probe) != is_spam:
            with teacher.briefly():
                teacher.report(reported, is_spam)
                yield name, teacher.tags(probe) == is_to_be_tagged

    for raw in chance.sample(missed, min(_TRIALS, len(missed))):
        good, pitch = chance.choice(ham), text(raw)[:600]
        for name, carrier in ("same sender", raw), ("another spam's header", chance.choice(spam)):
            variant = rewritten(model, carrier, varied(raw))
            yield from after(f"variant caught, {name}", raw, True, variant, True)
        for place, padded in ("below", f"{pitch} {text(good)}"), ("above", f"{text(good)} {pitch}"):
            name = f"good mail passes, though quoted {place} a reported spam's pitch"
            yield from after(name, rewritten(model, raw, padded), True, good, False)
    # Lost ham is too rare to try, so spam stands in for a newsletter that looks like it.
    for raw in chance.sample(spam, _TRIALS):
        own, other = text(raw), chance.choice(spam)
        if model.reader.content(raw).origin.address:
            news = text(other)[: len(own) // 2]
            upcoming = rewritten(model, raw, f"{news} {own[len(own) // 2 :]}", subject=news[:40])
            yield from after("next number passes, half of it new", raw, False, upcoming, False)
            if model.reader.content(other).sender != model.reader.content(raw).sender:
                copy = rewritten(model, other, own)
                yield from after("spam that copies a rescue is caught", raw, False, copy, True)


def cost(teacher, rows, probes):
    print("\npending   µs of CPU a message   s to load")
    filed = 0
    for count in 0, 100, 1000, len(rows):
        for is_spam, raw in rows[filed:count]:
            teacher.file(raw, not is_spam)
        filed, start = count, time.process_time()
        teacher.load()
        loaded = time.process_time()
        for raw in probes:
            teacher.tags(raw)
        each = 1e6 * (time.process_time() - loaded) / len(probes)
        print(f"{count:7}{each:22.0f}{loaded - start:12.2f}")


def peer_scores(space, options, peer, name, slices):
    saved = options.saved and options.saved / f"{peer}-{name}.json"
    if saved and saved.exists():
        return json.loads(saved.read_text())
    scores = PEERS[peer](space.folder(), slices)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(scores))
    return scores


def main():
    saved = {"type": Path, "help": "a folder in which the peers' scores are kept for the next run"}
    with workspace(__doc__, saved=saved) as (space, options):
        print(
            f"{'1-AUC, %':<14}without   with  ratio{'bogofilter':>12}{'SpamAssassin':>14}", end=""
        )
        print(f"{'ham lost':>20}{'spam missed':>18}")
        ratios, outcomes, chance = [], defaultdict(list), random.Random(1)
        for name in CORPORA:
            rows = space.rows(name)
            slices = [rows[a:b] for a, b in pairwise(len(rows) * k // 10 for k in range(11))]
            is_spam, pairs = np.array([label for label, _ in rows[len(slices[0]) :]]), []
            for number in range(1, 10):
                model = space.trained([row for known in slices[:number] for row in known])
                teacher = Teacher(model)
                unseen = [(label, path.read_bytes()) for label, path in slices[number]]
                pairs += replay(teacher, unseen)
                for trial, went_well in trials(teacher, unseen, chance):
                    outcomes[trial].append(went_well)
                if (name, number) == (CORPORA[0], 5):
                    sample = shutil.copy(model, space.folder() / "model"), unseen
                shutil.rmtree(model.parent)
            ours = [[verdict.probability for verdict in each] for each in zip(*pairs, strict=True)]
            theirs = [peer_scores(space, options, peer, name, slices) for peer in PEERS]
            without, own, *peers = (
                100 * error_area(scores[is_spam], scores[~is_spam])
                for scores in map(np.array, ours + theirs)
            )
            ratios.append(own / without)
            tagged = np.array([[verdict.label == "spam" for verdict in pair] for pair in pairs])
            lost, missed = tagged[~is_spam].mean(0), 1 - tagged[is_spam].mean(0)
            print(
                f"{name:<14}{without:7.3f}{own:7.3f}{ratios[-1]:7.2f}{peers[0]:12.3f}{peers[1]:14.3f}"
                f"{lost[0]:12.2%} >{lost[1]:6.2%}{missed[0]:10.1%} >{missed[1]:6.1%}",
                flush=True,
            )
        in_order = geometric_mean(ratios[:3])
        print(f"geometric mean{geometric_mean(ratios):21.2f}; {in_order:.2f} without chinese-a\n")
        for trial, results in sorted(outcomes.items()):
            print(f"{np.mean(results):6.1%} of {len(results):3}  {trial}")
        rows = [(label, path.read_bytes()) for label, path in space.rows(CORPORA[0])[:5000]]
        cost(Teacher(sample[0]), rows, [raw for _, raw in sample[1]])


if __name__ == "__main__":
    main()
