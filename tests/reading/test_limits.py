import random
import re
import resource

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milterspam.reading import Reader
from tests.rig import mail
from tests.rig.bombs import BOMBS
from tests.rig.mail import SPAM_TEXT, message, tokens
from tests.rig.processes import REPO, Daemon, megabytes

PIECES = [
    *(b"\n", b"\n\n", b"\r\n", b" ", b"\0", b"\xff", b"\xe4\xb8", b"=", b"=?utf-8?b?", b"?=", b"@"),
    *(b"Content-Type: ", b"multipart/mixed; boundary=a", b"multipart/alternative", b"text/html"),
    *(b"message/rfc822", b"; charset=", b"utf-7", b"utf-16", b"\n--a\n", b"\n--a--", b"+2AA-"),
    *(b"Content-Transfer-Encoding: ", b"base64", b"quoted-printable", b"uuencode", b"Subject: "),
    *(b"From: ", b"To: ", b"Received: from a (b [", b"1.2.3.4", b"::", b"])", b"Message-ID: "),
    *(b"<", b">", b"<a href=", b"http://", b"<p style='", b"color:", b"rgb(", b"9" * 5000, b"&#"),
    *(b"<frameset>", b"<svg>", b"<template>", b"<!--", b"font-size:", b"<body hidden>"),
    *(
        b"<style>",
        b"</style>",
        b"{",
        b"}",
        b"(",
        b")",
        b"@media ",
        b"*",
        b":not(",
        b"\\",
        b'"',
        b";",
    ),
    *(b"=?utf-7?q?", b"Precedence: ", b"*0*=", b"<details>", b"<font color=", b"var(--a", b"1e99"),
]
soup = st.lists(st.sampled_from(PIECES) | st.binary(max_size=5), max_size=40).map(b"".join)
OPENINGS = [b"", b"Content-Type: text/html\n\n", b"Content-Type: text/html; charset=utf-7\n\n"]


@given(st.sampled_from(OPENINGS), soup, st.booleans())
def test_the_reader_takes_any_bytes(opening, rest, as_in_paper):
    read = Reader(as_in_paper).read(opening + rest)
    assert set(read.names()) == set(read.keys.tolist())


def test_mutated_mail_always_gets_a_verdict(judge):
    chance, originals = random.Random(1), mail.bundled("spam")
    for _ in range(3000):
        raw = bytearray(chance.choice(originals))
        for _ in range(chance.randint(1, 8)):
            at = chance.randrange(len(raw))
            raw[at : at + chance.randint(0, 20)] = chance.choice(PIECES)
        assert judge(bytes(raw)).state != "error", bytes(raw)


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_gets_a_real_verdict_from_a_capped_worker(tmp_path, shared_model, name):
    with Daemon(tmp_path, model=shared_model) as daemon:
        (worker,) = daemon.workers()
        # Caps that only a runaway parser meets. The true costs are in the benchmarks.
        resource.prlimit(worker, resource.RLIMIT_CPU, (10, 10))
        room = int(megabytes(worker, "VmData") + 400) * 2**20
        resource.prlimit(worker, resource.RLIMIT_DATA, (room, room))
        status = daemon.status_of(BOMBS[name](SPAM_TEXT))
        assert status.startswith("Yes")
        assert daemon.workers() == [worker]


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("50 MB body", "limit:size"),
        ("10 MB word", "limit:text"),
        ("rules that match everything", "limit:styles"),
        ("20,000 levels of MIME", "limit:nesting"),
        ("100,000 parts", "limit:parts"),
        ("50,000 headers", "limit:headers"),
        ("200,000 open tags", "limit:html"),
    ],
)
def test_reaching_a_bound_is_a_token(name, token):
    assert token in Reader().content(BOMBS[name]("text")).hidden_marks


def test_only_the_first_bytes_are_read():
    found = tokens(message("early " + "\n" * 5000 + "late"), max_bytes=4096)
    assert "early" in found
    assert "late" not in found


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches those wrongly. Atomic groups are sound."""
    possessive = re.compile(r"\)(?:[*+?]|\{[^ ]*?\})\+")
    sources = list((REPO / "milterspam").rglob("*.py"))
    assert sources
    assert not [path.name for path in sources if possessive.search(path.read_text())]
