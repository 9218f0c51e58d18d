"""How much of the spam that is caught stays caught in disguise.

A model learns two thirds of a corpus. Each spam of the rest keeps its header, and has the text
that it shows packed anew. The good words are 2,000 characters of the ham that was learned.
"""

import re

from milterspam.reading import Reader
from tests.rig.disguises import DISGUISES, PADDINGS
from tests.rig.mail import part, scores, tagged

from .corpora import workspace

CORPORA = ("spamassassin", "enron1", "chinese-a", "modern-a")
GOOD_CHARS = 2000
_PACKING = re.compile(
    rb"^content-(?:type|transfer-encoding|disposition):.*\n(?:[ \t].*\n)*", re.I | re.M
)


def unpacked(path):
    """Its header, less the fields that say how its body is packed, and the text that it shows."""
    raw = path.read_bytes().replace(b"\r\n", b"\n")
    return _PACKING.sub(b"", raw.partition(b"\n\n")[0] + b"\n"), Reader().content(raw).body


def good_texts(ham):
    text = ""
    for path in ham:
        if len(text := f"{text} {unpacked(path)[1]}") >= GOOD_CHARS:
            yield text[:GOOD_CHARS]
            text = ""


def survival(space, name, disguises, sample):
    rows = space.rows(name)
    cut = len(rows) * 2 // 3
    model = space.trained(rows[:cut])
    spam = [unpacked(path) for is_spam, path in rows[cut:] if is_spam]
    plain = scores(model, [head + part(text) for head, text in spam])
    caught = [pair for pair, score in zip(spam, plain, strict=True) if score >= 5 and pair[1]]
    good = good_texts(path for is_spam, path in reversed(rows[:cut]) if not is_spam)
    cases = list(zip(caught[:sample], good, strict=False))
    return [
        tagged(model, [head + disguise(text, words) for (head, text), words in cases])
        for disguise in disguises
    ]


def main():
    sample = {"type": int, "default": 200, "help": "how many caught spam of each corpus"}
    with workspace(__doc__, sample=sample) as (space, options):
        disguises = DISGUISES | PADDINGS
        columns = [survival(space, name, disguises.values(), options.sample) for name in CORPORA]
        print(f"| disguise | {' | '.join(CORPORA)} |\n|---|{'---|' * len(CORPORA)}")
        for name, *shares in zip(disguises, *columns, strict=True):
            print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main()
