"""bogofilter and SpamAssassin at the sites of `sites.py`: each night they learn what was filed."""

from .learning_peers import SPAM_CUTOFF, Step, bogofilter_score, run_spamassassin
from .peers import bogofilter


class Peer:
    """It takes Junk for spam and the inbox for ham, and never sees its own tag."""

    def __init__(self, space):
        self._home, self._filed = space.folder(), []

    def file(self, path, in_junk, **_):
        self._filed.append((bool(in_junk), path))

    def tags(self, rows):
        filed, self._filed = self._filed, []
        return self._learn_and_judge(filed, rows)


class Bogofilter(Peer):
    def _learn_and_judge(self, filed, rows):
        for flag, side in ("-s", True), ("-n", False):
            if paths := [path for in_junk, path in filed if in_junk == side]:
                bogofilter(self._home, flag, paths)
        return [bogofilter_score(self._home, path) >= SPAM_CUTOFF for _, path in rows]


class SpamAssassinsBayes(Peer):
    has_rules, line = False, SPAM_CUTOFF

    def _learn_and_judge(self, filed, rows):
        steps = [(Step.LEARN, *row) for row in filed] + [(Step.JUDGE, *row) for row in rows]
        return [score >= self.line for score in run_spamassassin(self._home, steps, self.has_rules)]


class SpamAssassinWithRules(SpamAssassinsBayes):
    has_rules, line = True, 5
