"""Mail for tests: the bundled model-written samples, and any amount in a made-up language."""

import itertools
import mailbox
import random
from email.header import Header
from email.utils import formatdate
from pathlib import Path

import numpy as np

from milterspam.config import Config
from milterspam.demo import MAIL
from milterspam.filter import GTUBE, Filter
from milterspam.model.file import load
from milterspam.reading import Reader

BUNDLED = ("--spam", MAIL / "spam.mbox", "--ham", MAIL / "ham.mbox")
SPAM_TEXT = (
    "Dear friend, you are the lucky winner of a million dollars! Claim your free prize now. "
    "Cheap pills with no prescription, satisfaction guaranteed! Click here to order today, "
    "and send your bank account and credit card for this exclusive limited offer!"
)
CHINESE_SPAM_TEXT = (
    "恭喜您中奖了，立即点击领取百万现金大奖！"
    "本公司代开各类发票，价格优惠，限时特价，免费赠送，欢迎来电咨询。"
)
HAM_TEXT = (
    "Thanks for the notes from the meeting on Tuesday. I have moved the review to next week, "
    "since we still need the test results. Could you bring the draft when you come in?"
)


def message(body, subject="Hello", headers="Content-Type: text/plain; charset=utf-8\n"):
    body = body if isinstance(body, bytes) else body.encode()
    subject = subject if subject.isascii() else Header(subject, "utf-8").encode()
    head = f"From: sender@example.net\nTo: user@example.org\nSubject: {subject}\n{headers}\n"
    return head.encode() + body + b"\n"


def html(markup, subject="Hello"):
    return message(markup, subject, "Content-Type: text/html; charset=utf-8\n")


def multipart(*parts, kind="mixed", subject="Hello"):
    body = b"".join(b"--cut\n" + part + b"\n" for part in parts) + b"--cut--"
    return message(body, subject, f'Content-Type: multipart/{kind}; boundary="cut"\n')


def part(text, kind="text/plain"):
    return f"Content-Type: {kind}; charset=utf-8\n\n{text}".encode()


SPAM, HAM, TEST_SPAM = message(SPAM_TEXT), message(HAM_TEXT), message(GTUBE)


def bundled(name):
    box = mailbox.mbox(MAIL / f"{name}.mbox", create=False)
    try:
        return [box.get_bytes(key) for key in box.iterkeys()]
    finally:
        box.close()


def tokens(raw, **options):
    return set(Reader(**options).read(raw).names().values())


def maildir(path, messages=(), flags="S", first=0):
    path = Path(path)
    for name in "cur", "new", "tmp":
        (path / name).mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(messages, first):
        name = f"{1700000000 + number}.M{number}.host"
        (path / (f"new/{name}" if flags is None else f"cur/{name}:2,{flags}")).write_bytes(raw)
    return path


def folders(home, spam, ham):
    """The flags that train on these messages."""
    return "--spam", maildir(home / "spam", spam), "--ham", maildir(home / "ham", ham)


class Writer:
    """Seeded mail whose classes share most words, so that some of it is hard to tell apart."""

    def __init__(self, seed=1, distinctness=0.25):
        self.chance, self._distinctness = random.Random(seed), distinctness
        self._clock = itertools.count(1_700_000_000, 600)
        self._common, self._spam, self._ham = (self.words(n) for n in (3000, 600, 600))

    def words(self, count):
        letters = "bcdfghklmnprstvzaeiou"
        return [
            "".join(self.chance.choices(letters, k=self.chance.randint(4, 9))) for _ in range(count)
        ]

    def spam(self, count):
        return [self.about(self._text(self._spam, self._ham)) for _ in range(count)]

    def ham(self, count):
        return [self.about(self._text(self._ham, self._spam)) for _ in range(count)]

    def about(self, words):
        date = f"Date: {formatdate(next(self._clock))}\n"
        return message(" ".join(words[3:]), " ".join(words[:3]), date)

    def series(self, count, like):
        """Numbers of one campaign or newsletter, in the words of the class `like`."""
        theme = self._text(self._spam if like == "spam" else self._ham, self._common)
        theme += self.words(25)
        return [
            self.about(
                [w if self.chance.random() < 0.85 else self._pick(self._common) for w in theme]
            )
            for _ in range(count)
        ]

    def _text(self, own, other):
        weights = [1 - self._distinctness, self._distinctness * 0.85, self._distinctness * 0.15]
        length = self.chance.randint(30, 90)
        return list(
            map(self._pick, self.chance.choices([self._common, own, other], weights, k=length))
        )

    def _pick(self, vocabulary):
        return vocabulary[int(len(vocabulary) * self.chance.random() ** 2)]


def scores(model, messages):
    judge = Filter(Config(), load(str(model))).judge
    return np.array([judge(raw).score for raw in messages])


def tagged(model, messages):
    """The share of these messages that the model calls spam."""
    return float(np.mean(scores(model, messages) >= 5))
