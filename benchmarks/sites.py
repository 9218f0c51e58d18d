"""A site whose users are people: they misfile, ignore and flood, and new kinds of mail arrive.

The filter is driven through its commands alone, with default settings.
"""

import json
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from tests.rig.processes import run

from . import accuracy
from .corpora import workspace
from .site_peers import Bogofilter, SpamAssassinsBayes, SpamAssassinWithRules

CORPORA = "spamassassin", "enron1", "enron2"
STRANGERS = (
    ("modern-a", "transactional"),
    ("spamassassin", "chinese-a"),
    ("chinese-a", "spamassassin"),
)
_USERS, _NIGHTS = 5, 20
_TAG = b"X-Spam: Yes\nX-Spam-Flag: YES\n"


class Site:
    """Five users' maildirs. Mail goes to one of them by chance."""

    def __init__(self, space, seed=0):
        self._chance, self._home = random.Random(seed), space.folder()
        self._filed, self._start = 0, int(time.time()) - 3 * 86400
        self._config = self._home / "config.yaml"
        self._config.write_text(f'model: {self._home}/model\nmailboxes: ["{self._home}/users/*"]\n')
        for user in range(_USERS):
            for folder in "cur", ".Junk/cur":
                (self._home / f"users/u{user}/{folder}").mkdir(parents=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        shutil.rmtree(self._home)

    def file(self, path, in_junk, is_tagged=False):
        """Mail that our tag put in Junk lies there unread."""
        raw = path.read_bytes()
        raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
        user, is_seen = self._chance.randrange(_USERS), not (is_tagged and in_junk)
        self.deliver(_TAG * is_tagged + raw, user, in_junk, is_seen)

    def deliver(self, raw, user, in_junk, is_seen=True):
        self._filed += 1
        when, folder = self._start + self._filed, self._home / f"users/u{user}/{'.Junk' * in_junk}"
        (path := folder / f"cur/{when}.M{self._filed}.mx:2,{'S' * is_seen}").write_bytes(raw)
        os.utime(path, (when, when))

    def sort(self, rows):
        for in_junk, path in rows:
            self.file(path, in_junk)

    def run(self, command, *flags):
        return run(command, "--config", self._config, *flags).stdout

    def scores(self, rows):
        """After a training."""
        self.run("train", "--quiet")
        lines = map(json.loads, self.run("check", "--json", *(p for _, p in rows)).splitlines())
        by_path = {line["path"]: line["score"] for line in lines}
        return np.array([by_path[str(path)] for _, path in rows])

    def tags(self, rows):
        return self.scores(rows) >= 5


def judge(site, rows):
    """(is spam, was tagged) for each."""
    return np.column_stack([[is_spam for is_spam, _ in rows], site.tags(rows)])


def thirds(rows):
    return rows[: len(rows) * 2 // 3], rows[len(rows) * 2 // 3 :]


def nights(site, rows, left=0.25, moved=0.5, rescued=0.5, seed=0):
    """A third of the mail is sorted rightly, and twenty days follow, each after a training.

    Of missed spam, a share is `moved` to Junk, a share is `left` read in the inbox, and the rest
    is deleted. Tagged ham that is not `rescued` lies unread in Junk, as tagged spam does.
    """
    start, days = len(rows) // 3, []
    edges = [start + (len(rows) - start) * night // _NIGHTS for night in range(_NIGHTS + 1)]
    chance = random.Random(seed)
    for is_spam, path in rows[:start]:
        site.file(path, is_spam)
    for day in (rows[first:end] for first, end in pairwise(edges)):
        days.append(judge(site, day))
        for (is_spam, path), (_, is_tagged) in zip(day, days[-1], strict=True):
            luck = chance.random()
            if is_tagged:
                site.file(path, is_spam or luck < 1 - rescued, is_tagged=True)
            elif not is_spam or luck < moved + left:
                site.file(path, is_spam and luck < moved)
    return days


def with_strays(space, rows, percent, seed):
    """Two thirds are learned, with spam making up `percent` of the inboxes."""
    known, unseen = thirds(rows)
    spam = [row for row in known if row[0]]
    strays = set(random.Random(seed).sample(spam, round((len(known) - len(spam)) * percent / 100)))
    with Site(space, seed) as site:
        site.sort([(row[0] and row not in strays, row[1]) for row in known])
        return judge(site, unseen)


def with_little_spam(space, rows, count, seed):
    (known, unseen), chance = thirds(rows), random.Random(seed)
    distinct = {path.read_bytes(): (is_spam, path) for is_spam, path in known}.values()
    spam, ham = ([row for row in distinct if row[0] == side] for side in (True, False))
    with Site(space, seed) as site:
        site.sort(chance.sample(spam, count) + chance.sample(ham, 1000))
        try:
            return judge(site, unseen)
        except AssertionError as refusal:  # two of ten were copies, so draw again
            assert "at least 10 different" in str(refusal)
            return with_little_spam(space, rows, count, seed + 1000)


def lost(judged):
    return 100 * judged[~judged[:, 0], 1].mean()


def missed(judged):
    return 100 * (~judged[judged[:, 0], 1]).mean()


def show(label, *runs):
    judged = np.concatenate(runs)
    worst = f" (at worst {max(map(missed, runs)):.1f}%)" if len(runs) > 1 else ""
    print(
        f"{label:<44} ham lost {lost(judged):.3f}%  spam missed {missed(judged):.1f}%{worst}",
        flush=True,
    )


def side_by_side(work, cases):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(work, cases))


def careless(space, seeds):
    def play(case):
        name, seed = case
        with Site(space, seed) as site:
            return np.concatenate(nights(site, space.rows(name), seed=seed))

    runs = side_by_side(play, [(name, seed) for name in CORPORA for seed in seeds])
    for place, name in enumerate(CORPORA):
        show(f"careless, {name}", *runs[place * len(seeds) :][: len(seeds)])
    show("careless, together", *runs)


def careless_peers(space, seeds):
    """Rules need whole headers, which only the first corpus has."""
    for peer, names in (
        (Bogofilter, CORPORA),
        (SpamAssassinsBayes, CORPORA),
        (SpamAssassinWithRules, CORPORA[:1]),
    ):
        for name in names:
            days = nights(peer(space), space.rows(name))
            show(f"careless, {name}, {peer.__name__}", np.concatenate(days))


def diligent(space, seeds):
    results = side_by_side(lambda name: nights(Site(space), space.rows(name), 0, 1, 1), CORPORA)
    for name, days in zip(CORPORA, results, strict=True):
        show(f"diligent, {name}", np.concatenate(days))
        show("  its last five days", np.concatenate(days[-5:]))


def misfiled(space, seeds):
    noisy = []
    for name in CORPORA:
        rows = space.rows(name)
        for percent in 0, 0.1, 0.3, 1, 2:
            cases = [(space, rows, percent, seed) for seed in seeds]
            runs = side_by_side(lambda case: with_strays(*case), cases)
            show(f"misfiled, {percent}%, {name}", *runs)
            noisy += runs if percent else []
    show("misfiled, together", *noisy)


def strangers(space, seeds):
    for name, other in STRANGERS:
        known, unseen = thirds(space.rows(name))
        with Site(space) as site:
            site.sort(known)
            scores = site.scores([row for row in space.rows(other) if not row[0]][:400])
            line = json.loads(site.run("evaluate", "--json"))["reject_score"]
            print(
                f"strangers: {name} tags {np.mean(scores >= 5):.1%} of {other}'s ham, which "
                f"reaches {scores.max():.1f}; the proposed reject_score is {line or 'none'}"
            )
            show("  its own mail", judge(site, unseen))


def flood(space, seeds):
    """One user's Junk takes notices from a failing cron job, newer than all other mail."""
    known, unseen = thirds(space.rows(CORPORA[0]))
    with Site(space) as site:
        site.sort(known)
        for start, end in pairwise((0, 0, 1000, 10_000, 100_000)):
            for job in range(5000 + start, 5000 + end):
                notice = (
                    f"From: cron@host.example\nSubject: backup job {job} failed\n\n"
                    f"Job {job} ended with status {job * 7919 % 99991}. "
                    f"The whole of its output is in /var/log/backup/{job}.log on the host.\n"
                )
                site.deliver(notice.encode(), 0, in_junk=True)
            show(f"flood, {end:,} notices", judge(site, unseen))


def scarce(space, seeds):
    for count in 10, 30, 100:
        cases = [(space, space.rows(CORPORA[draw % 3]), count, draw) for draw in range(21)]
        runs = side_by_side(lambda case: with_little_spam(*case), cases)
        show(f"{count} spam beside 1,000 ham, 21 draws", np.concatenate(runs))
        print(f"  the worst draw lost {max(map(lost, runs)):.2f}%")


def rolling(space, seeds):
    accuracy.compare(space)


OURS = careless, diligent, misfiled, strangers, flood, scarce, rolling


def main():
    scenarios = {scenario.__name__: scenario for scenario in (*OURS, careless_peers)}
    only = {"nargs": "+", "choices": scenarios, "default": [each.__name__ for each in OURS]}
    with workspace(__doc__, only=only, seeds={"type": int, "default": 3}) as (space, options):
        for name in options.only:
            scenarios[name](space, range(options.seeds))


if __name__ == "__main__":
    main()
