"""A site of several users, whose commands run in this process: these tests make many."""

import itertools

from milterspam import config
from milterspam.cli import main
from milterspam.cli.check import filter_for
from milterspam.judgement import Envelope

from .mail import Writer
from .site import Site

USERS = "ann", "bob", "cy", "dee"
_NUMBERS = itertools.count()


def sent_by(raw, sender, client="", above=""):
    """As it is stored, once the host `client` has brought it."""
    if client:
        above += f"Received: from {client} ({client} [198.51.100.7]) by mx.example.org\n"
    head = f"{above}Message-ID: <{next(_NUMBERS)}@example.net>\nFrom: {sender}\n"
    return head.encode() + raw.partition(b"\n")[2]


class Users(Site):
    def __init__(self, home, users=USERS, **settings):
        super().__init__(home, **settings)
        self.writer = Writer(distinctness=0.4)
        for user in users:
            self.put(user, "", self.writer.ham(600 // len(users)))
            self.put(user, ".Junk", self.writer.spam(300 // len(users)))

    def do(self, command, *flags):
        return main([command, "--quiet", "--config", str(self.config), *map(str, flags)])

    def retrain(self, *flags):
        assert self.do("train", *flags) == 0

    def report(self, label, messages, user=None):
        folder = self.home / f"reports/{next(_NUMBERS)}"
        folder.mkdir(parents=True)
        for number, raw in enumerate(messages):
            (folder / f"{number:04}.eml").write_bytes(raw)
        assert self.do("learn", f"--{label}", *(["--mailbox", user] if user else []), folder) == 0

    def judged(self, messages, *recipients):
        judge = filter_for(config.load(str(self.config)))
        return [judge.judgement_on(raw, Envelope(recipients=recipients)) for raw in messages]

    def tags(self, messages, *recipients):
        """The share of them that is tagged."""
        labels = [each.verdict.label for each in self.judged(messages, *recipients)]
        return labels.count("spam") / len(labels)
