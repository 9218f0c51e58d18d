"""The history's file: finding, counting, and removing for good."""

import random
import re
import sqlite3
import time
from contextlib import closing

import pytest

from milterspam.history import writing
from milterspam.history.corrections import absorbed, note_absorbed
from milterspam.history.file import BLOCK, for_writing
from milterspam.history.search import Query, find
from milterspam.history.summary import scores, summary
from tests.rig.history import all_bytes, entry


@pytest.fixture
def database(tmp_path):
    with closing(for_writing(str(tmp_path / "history.sqlite"), 1)) as database:
        yield database


def ids(database, **query):
    return [each.queue_id for _, each in find(database, Query(**query), newest_first=False)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"id": "A"}, "A"),
        ({"id": "<m@example.net>"}, "AB"),
        ({"sender": "BOUNCE@mail.shop.example"}, "A"),
        ({"sender": "news@shop.example"}, "A"),
        ({"sender": "@shop.example"}, "A"),
        ({"sender": "@mail.shop.example"}, "A"),
        ({"sender": "shop.example"}, "AC"),
        ({"sender": "hop.example"}, ""),
        ({"sender": "news"}, "A"),
        ({"sender": "%"}, ""),
        ({"sender": "ann@example.org"}, ""),
        ({"recipient": "ann@example.org"}, "AB"),
        ({"recipient": "<ann+shop@example.org>"}, "A"),
        ({"recipient": "bo@example.org", "verdict": "rejected"}, "B"),
        ({"verdict": "ham"}, "AC"),
        ({"words": "PRIZE"}, "B"),
        ({"since": time.time() - 3600}, "BC"),
        ({"since": time.time() + 86400}, ""),
    ],
)
def test_a_search(database, query, expected):
    shop = {"sender": "bounce@mail.shop.example", "author": "news@shop.example"}
    spam = {"verdict": "spam", "action": "rejected", "subject": "A prize"}
    to = "Ann@example.org", "bo@example.org"
    entries = [
        entry("A", 2, message_id="m@example.net", recipients=("ann+shop@example.org",), **shop),
        entry("B", message_id="m@example.net", recipients=to, **spam),
        entry("C", sender="x@eu.shop.example"),
    ]
    writing.add(database, entries)
    assert ids(database, **query) == list(expected)


def test_entries_come_back_whole_across_blocks(database):
    clues = (("a\n", 1.25, 3, 0),)
    entries = [entry(f"Q{n}", sender=f"s{n % 7}@a.example", clues=clues) for n in range(3 * BLOCK)]
    for start in range(0, len(entries), 701):
        writing.add(database, entries[start : start + 701])
    assert [each for _, each in find(database, Query())] == entries[::-1]
    assert ids(database, sender="s3@a.example") == [each.queue_id for each in entries[3::7]]
    assert sum(day["passed"] for day in summary(database, Query(), []).values()) == len(entries)
    assert scores(database, 0) == {-2: len(entries)}


def test_what_has_expired_is_not_in_the_file(database, tmp_path):
    old = [entry(f"O{n}", 40, sender=f"old{n}@a.example") for n in range(5 * BLOCK)]
    writing.add(database, [entry("AHEAD", -400), *old])
    writing.add(database, [entry("NEW", 29)])
    while writing.expire(database, time.time() - 30 * 86400):
        pass
    assert writing.empty_log(database)
    assert ids(database) == ["AHEAD", "NEW"]
    assert len(summary(database, Query(), [])) == 2
    assert b"@a.example" not in all_bytes(tmp_path)


def test_expiry_little_by_little_leaves_no_copy(database, tmp_path):
    chance, cut = random.Random(0), 0
    texts = ("ü" * chance.randrange(300) for _ in range(1500))
    entries = [entry("Q", sender=f"<{n}>", subject=text) for n, text in enumerate(texts)]
    writing.add(database, [each._replace(time=1e9 + n * 1000) for n, each in enumerate(entries)])
    while (cut := cut + chance.randrange(1, 40)) < 1500:
        assert writing.expire(database, 1e9 + cut * 1000)
        writing.empty_log(database)
        assert min(map(int, re.findall(rb"<(\d+)>", all_bytes(tmp_path)))) == cut
    assert len(ids(database)) < 40
    assert database.execute("SELECT count(*) FROM verdicts").fetchone()[0] < 300
    assert database.execute("SELECT count(*) FROM terms").fetchone()[0] < 200


def test_an_erased_recipient_is_not_in_the_file(database, tmp_path):
    chance, people = random.Random(1), [f"person{letter}@example.org" for letter in "abcdef"]
    entries = [
        entry(
            f"Q{n}",
            recipients=tuple(to := chance.sample(people, 1 + n % 2)),
            subject=to[0] + "x" * chance.randrange(300),
        )
        for n in range(3000)
    ]
    writing.add(database, [*entries, entry("SENT", sender=people[0])])
    for person in people[:5]:
        assert writing.erase(database, person.upper())
        assert writing.empty_log(database)
        assert person.encode() not in all_bytes(tmp_path)
    kept = [each.queue_id for each in entries if people[-1] in each.recipients]
    assert ids(database, recipient=people[-1]) == kept


@pytest.mark.parametrize("user", ["bo", "bo.lee"])
def test_a_user_with_no_domain_is_erased_alone(database, user):
    writing.add(database, [entry(to, recipients=(to,), subject="S") for to in (user, f"{user}b")])
    assert writing.erase(database, user) == 1
    assert ids(database, words="S ") == [f"{user}b"]


def test_the_counts_leave_room_for_verdicts_in_a_small_file(database):
    for n in range(3000):
        writing.add(database, [entry(f"R{n}", -n / 96)])
        writing.shrink(database, 2**16)
    assert len(ids(database)) > 50


def test_the_oldest_go_when_the_file_is_too_large(database, tmp_path):
    writing.add(database, [entry(f"Q{n}") for n in range(8000)])
    while writing.shrink(database, 2**18):
        pass
    writing.empty_log(database)
    assert 2**17 < (tmp_path / "history.sqlite").stat().st_size <= 2**18
    assert (left := ids(database)) == [f"Q{n}" for n in range(8000 - len(left), 8000)]
    assert database.execute("SELECT count(*) FROM terms").fetchone()[0] <= 5 * len(left)


def test_a_slow_reader_does_not_pin_the_log(database, tmp_path):
    writing.add(database, [entry("A"), entry("B")])
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as other:
        next(reading := find(other, Query()))
        assert writing.empty_log(database)
        assert next(reading)


def test_absorbed_corrections_count_once_and_are_as_closed_as_the_model(model):
    now = time.time()
    model.chmod(0o640)
    note_absorbed(str(model), [(now, True), (now - 500 * 86400, True)])
    note_absorbed(str(model), [(now, True), (now + 1, False)])
    assert absorbed(str(model)) == [(now, True), (now + 1, False)]
    assert model.with_suffix(".absorbed").stat().st_mode & 0o777 == 0o640
