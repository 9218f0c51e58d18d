"""Many messages read at once give what each gives alone."""

import pytest

from milterspam.reading import Reader, html
from tests.reading.test_samples import SAMPLES
from tests.rig import mail


def comparable(content):
    return content and content._replace(fields=content.fields.names)


@pytest.mark.parametrize("rounds", [0, 1, 5])
def test_each_gets_its_own_content(rounds):
    reader = Reader(subject_tag="[Junk]", max_bytes=2000)
    raws = ["unreadable", b"", *(path.read_bytes() for path in SAMPLES)] * rounds
    alone = [reader.content(raw) if isinstance(raw, bytes) else None for raw in raws]
    together = [(raw, comparable(content)) for raw, content in reader.in_bulk(iter(raws))]
    assert together == list(zip(raws, map(comparable, alone), strict=True))


def test_a_fault_loses_no_message(monkeypatch):
    monkeypatch.setattr(html, "render", lambda *_: 1 / 0)
    raws = [mail.message("plain"), mail.html("<p>a page")]
    assert list(Reader().in_bulk(raws)) == [(raw, None) for raw in raws]


def test_large_messages_are_not_all_held_at_once():
    raws = iter([mail.message("word " * 2**18)] * 3)
    next(Reader().in_bulk(raws))
    assert len(list(raws)) == 2
