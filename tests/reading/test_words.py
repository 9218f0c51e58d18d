"""The array code that splits and hashes words, against the same rules written plainly."""

import re
from collections import Counter
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from milterspam.reading.words import DATE_WORDS, Words

DATES = set(" ".join(DATE_WORDS).split())
DATE = "(date or small number)"
LETTER = "[0-9A-Za-zéÉßа-яА-Яα-ω]"
PIECES = [
    *"aZ9éÉßяЯω$-.€发票ก🎁 \n",
    "free",
    "FREE",
    "Guaranteed",
    "guarantee",
    "May",
    "1999",
    "07",
]


def plain_tokens(field, text):
    prefix = field and f"{field}:"
    written = re.findall(rf"{LETTER}+|\S", text)
    words = [DATE if word.lower() in DATES else word.lower() for word in written]
    is_sign = [not re.match(LETTER, word) for word in written]
    for word, as_written in zip(words, written, strict=True):
        yield prefix + word
        if word != DATE and len(word) >= 5:
            yield f"{prefix}{word[:5]}*"
        if as_written[-1].isupper():
            yield f"{prefix}{word.upper()} (in capitals)"
    for (first, second), signs in zip(pairwise(words), pairwise(is_sign), strict=True):
        if any(signs):
            is_unspaced = min(first, second) >= "\u0e00"
            yield f"{prefix}{first}{'' if is_unspaced else ' '}{second}"


texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(texts, texts, texts, texts)
def test_the_arrays_give_the_tokens_of_the_plain_rules(subject, author, body, hidden):
    passages = [("subject", subject), ("from", author), ("", body), ("", hidden)]
    words = Words(passages)
    keys = [int(key) for array in words.keys for key in array]
    names = list(map(words.name, range(len(keys))))
    assert Counter(names) == Counter(name for pair in passages for name in plain_tokens(*pair))
    # One key to a token, one token to a key, and the lowest bit says whether it is the header's.
    assert len(set(zip(names, keys, strict=True))) == len(set(names)) == len(set(keys))
    assert [key & 1 for key in keys] == [name.startswith(("subject:", "from:")) for name in names]
