"""Mail to time things with, and the ways of timing them."""

import base64
import os
import random
import re
import subprocess
import time
from typing import NamedTuple

import numpy as np

from milterspam.milter.client import Client, Message
from tests.rig.processes import PROGRAM

from .peers import cpu_seconds, memory_megabytes

_TURN = 200  # messages
_SETTLING_SECONDS = 0.6  # for what a server does after it answers, such as writing its history


class MilterRun(NamedTuple):
    cpu_us: float
    p99_ms: float
    megabytes: float


def seconds(work, repeats=3):
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def command(*arguments, program=PROGRAM, input=None):
    words = [*program, *map(str, arguments)]
    subprocess.run(words, input=input, stdout=subprocess.DEVNULL, check=True)


def peak_megabytes(*arguments):
    """Of a command and its children together, sampled."""
    peak = 0
    with subprocess.Popen([*PROGRAM, *map(str, arguments)]) as process:
        while process.poll() is None:
            try:
                peak = max(peak, memory_megabytes([process.pid]))
            except (OSError, IndexError):
                continue
            time.sleep(0.25)
        assert process.returncode == 0
    return peak


def latencies(address, messages):
    """One connection for each message, one at a time."""
    times = []
    for message in messages:
        started = time.perf_counter()
        with Client(address) as client:
            client.offer(message, "a@example.net", ["b@example.org"], i="4F2A1C0DE")
        times.append(time.perf_counter() - started)
    return times


def milter_runs(servers, messages, warm_up):
    """A run for each (address, pids). They take turns, which spreads the machine's moods."""
    times = [[] for _ in servers]

    def settled_cpu():
        time.sleep(_SETTLING_SECONDS)
        return np.array([cpu_seconds(pids) for _, pids in servers])

    for address, _ in servers:
        latencies(address, warm_up)
    before = settled_cpu()
    for start in range(0, len(messages), _TURN):
        for own, (address, _) in zip(times, servers, strict=True):
            own += latencies(address, messages[start : start + _TURN])
    cpu = settled_cpu() - before
    return [
        MilterRun(spent / len(messages) * 1e6, np.percentile(own, 99) * 1e3, memory_megabytes(pids))
        for spent, own, (_, pids) in zip(cpu, times, servers, strict=True)
    ]


def spread(rows, most):
    """At most so many, from first to last."""
    count = min(len(rows), most or len(rows))
    return [rows[place * len(rows) // count] for place in range(count)]


def choice_of(usual, slow=()):
    """A benchmark's parts by name, and the flags that choose among them."""
    parts = {part.__name__: part for part in (*usual, *slow)}
    names = [part.__name__ for part in usual]
    return parts, {
        "only": {"nargs": "+", "choices": parts, "default": names, "help": "default: %(default)s"},
        "count": {"type": int, "help": "at most so many messages in each set, for a quick trial"},
    }


def parsed(rows):
    return [Message.parse(path.read_bytes()) for _, path in rows]


def sized(size):
    """Some text, and past 2 KB an attachment."""
    text = b"Here are the figures for the quarter, as we agreed on Monday.\n" * 13
    head = b"From: a@example.net\nTo: b@example.org\nSubject: Figures\n"
    if size <= 2048:
        return head + b"\n" + text
    attachment = base64.encodebytes(os.urandom(size * 3 // 4))
    return (
        b"%bContent-Type: multipart/mixed; boundary=b\n\n--b\n\n%b--b\n"
        b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n%b--b--\n"
    ) % (head, text, attachment)


def varied(rows, count):
    """Copies that are not duplicates, with new words whose number grows with `count`."""
    chance = random.Random(1)
    originals = [(is_spam, path.read_bytes().partition(b"\n\n")) for is_spam, path in rows]
    word = re.compile(rb"(?<= )[a-z]{5,}(?= )")
    for number in range(count):
        is_spam, (head, _, body) = originals[number % len(originals)]
        # Each round renames one word in seven, in a way of its own.
        turn = number // len(originals)

        def rename(found, turn=turn):
            return found[0] + b"q%x" % turn if (sum(found[0]) + turn) % 7 == 0 else found[0]

        fresh = b" ".join(b"w%x" % chance.randrange(number * 4 + 50) for _ in range(12))
        head = head.replace(b"Subject:", b"Subject: n%x" % number, 1)
        yield is_spam, b"%b\n\n%b\n%b\n" % (head, word.sub(rename, body), fresh)
