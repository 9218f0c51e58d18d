"""The paper's preprocessing: words without stop words, and Chinese segmented by dictionary."""

import re
from functools import cache

_HAN = "\u3400-\u9fff"
_RUN = rf"([{_HAN}]{{1,200}})|([^\W_{_HAN}]+)"  # slow to compile, and seldom needed
_SHORTEST, _LONGEST = 2, 7


def words(text: str) -> list[str]:
    found = []
    for chinese, word in re.findall(_RUN, text.lower()):
        if chinese:
            found += _segment(chinese)
        elif word.isdigit() or word not in _stop_words("en"):
            found.append(word)
    return found


def _segment(run: str) -> list[str]:
    import rjieba  # its dictionary is loaded only by a site that sees Chinese

    stop_words = _stop_words("zh")
    cut: list[str] = rjieba.cut(run)
    return [word for word in cut if _SHORTEST <= len(word) <= _LONGEST and word not in stop_words]


@cache
def _stop_words(language: str) -> frozenset[str]:
    from stopwordsiso import stopwords

    return frozenset(stopwords(language))
