"""Each message in samples/ beside its tokens, so that a change to the reader shows as a diff.

`python -m tests.reading.test_samples` writes the .tokens files anew.
"""

from pathlib import Path

import pytest

from milterspam.reading import Reader
from tests.rig.mail import tokens

FOLDER = Path(__file__).with_name("samples")
SAMPLES = sorted(FOLDER.glob("*.eml"))


def listing(path):
    return "".join(f"{token}\n" for token in sorted(tokens(path.read_bytes())))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_message_gives_its_tokens(path):
    assert listing(path) == path.with_suffix(".tokens").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "field", "text"),
    [
        ("split-word-utf8", "subject", "会议改到星期五下午"),
        ("unclosed-word", "subject", "会议改到星期五下午"),
        ("raw-utf8-before-word", "subject", "Gruße aus Koln"),
        ("touching-word", "subject", "[External]Prufen Sie Ihr Konto"),
        ("raw-byte-in-word", "subject", "Schone Woche"),
        ("jp-halfwidth", "body", "本日セールのお知らせ"),
        ("latin1-no-charset", "body", "La reunion de fevrier est deplacee a jeudi."),
        ("gbk-no-charset", "body", "会议改到星期五下午"),
        ("attached-text", "body", "Pay today at http://evil.github.io/"),
    ],
)
def test_it_is_read_as_a_person_reads_it(name, field, text):
    assert getattr(Reader().content((FOLDER / f"{name}.eml").read_bytes()), field) == text


if __name__ == "__main__":
    for sample in SAMPLES:
        sample.with_suffix(".tokens").write_text(listing(sample), encoding="utf-8")
