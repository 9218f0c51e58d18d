"""Every kind of token has words."""

import ast
import re
from pathlib import Path

import pytest

from milterspam import reading
from milterspam.judgement import Reason
from milterspam.reading import headers
from milterspam.wording.clues import described, in_words
from milterspam.wording.verdicts import why
from tests.rig import mail
from tests.rig.processes import REPO

# What an f-string's blanks are filled with, in turn.
FILLINGS = ("example.org", "4", "hidden", "threaded", "bare", "another site", "proven", "spf=pass")


def marks_in_source():
    """For each string in reading/ that starts like `kind:`, the tokens that it might give."""
    for path in Path(reading.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        inner = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in set(nodes) - inner:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            texts = [part.value if isinstance(part, ast.Constant) else None for part in parts]
            if (
                texts
                and isinstance(texts[0], str)
                and re.match(r"(?!re:)[a-z-]{2,}:(?!\s|//)", texts[0])
            ):
                yield ["".join(text or filling for text in texts) for filling in FILLINGS]


def test_each_mark_in_the_readers_source_has_words():
    marks = list(marks_in_source())
    assert len(marks) > 50
    assert [tokens[0] for tokens in marks if not any(map(described, tokens))] == []


def test_each_token_of_varied_mail_has_words():
    names = (*headers._WORDY_FIELDS, *headers._SHORT_FIELDS, "reply-to", "sender", "cc")
    every_field = "".join(f"{name}: Some VALUE, <a@example.org>\n" for name in names)
    samples = [path.read_bytes() for path in (REPO / "tests/reading/samples").glob("*.eml")]
    raws = [mail.message("a: b", headers=every_field), *samples, *mail.bundled("spam")]
    assert [token for token in set().union(*map(mail.tokens, raws)) if not described(token)] == []


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("id-shape:9.9.9", "the Message-ID is written like “123.123.123”"),
        ("origin-name:none", "the first server on its way has no confirmed name"),
        ("subject:FREE (in capitals)", "“FREE” in capitals in the Subject"),
        ("from:payme*", "a word that begins “payme” in the sender's name"),
        ("from:a@example.org", "from a@example.org"),
        ("$ (date or small number)", "the sign “$” before a date or small number"),
        ("(date or small number)", "a date or small number"),
        ("links:4", "4 to 7 links"),
        ("relay:192.0.2", "came through the network 192.0.2.*"),
        ("link:{0}", "links to {0}"),
        (
            "(judged by its first lines)",
            "a discount for going by its first lines alone, where it looks most like spam",
        ),
        ("(like the spam in correction 3f)", "like the spam in correction 3f"),
        ("unheard-of:kind", "unheard-of:kind"),
    ],
)
def test_a_clue_in_words(token, words):
    assert in_words(token) == words


@pytest.mark.parametrize("reason", Reason)
def test_each_reason_has_a_sentence(reason):
    assert len(why(reason.value, 6.0).split()) > 3
