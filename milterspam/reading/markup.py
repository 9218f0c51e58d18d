"""Make HTML safe to parse: some markup costs an HTML5 parser quadratic time, or memory."""

import re
from collections.abc import Sequence
from html import unescape
from itertools import count
from typing import NamedTuple

import numpy as np

from . import limits
from .css.defaults import BLOCK_TAGS, RARE_TAGS

BREAK = "\f"  # put before each tag that parts words, where it is mere white space to the parser


def _any_of(names: Sequence[str]) -> str:
    """Grouped by first letter, so that few are tried at each tag."""
    firsts = dict.fromkeys(name[0] for name in names)
    rests = {first: "|".join(name[1:] for name in names if name[0] == first) for first in firsts}
    groups = (
        f"{start}(?i:{rest})" for first, rest in rests.items() for start in (first, first.upper())
    )
    return f"(?:{'|'.join(groups)})"


_FORMATTING_TAGS = (
    *"abisu",
    "font",
    "strong",
    "em",
    "big",
    "code",
    "nobr",
    "small",
    "strike",
    "tt",
)
_FORMATTING = _any_of(_FORMATTING_TAGS)
_SPACE = r" \t\n\f\r"
_END = f"(?=[{_SPACE}/>])"
_BLOCK_TAG = re.compile(rf"<(?<![ \t\n]<)(?=/?{_any_of(BLOCK_TAGS[::-1])}{_END})", re.A)
_VALUE = rf"""(?:"[^"<]*+"|'[^'<]*+'|(?!["'])[^{_SPACE}<>]*+)"""
_ATTRIBUTE = (
    rf"[{_SPACE}/]*+[^{_SPACE}/<>][^{_SPACE}/<>=]*+"
    rf"(?:[{_SPACE}]*+=[{_SPACE}]*+{_VALUE}|(?![{_SPACE}]*=))"
)
_ANY_ATTRIBUTE = _ATTRIBUTE.replace('[^"<]', '[^"]').replace("[^'<]", "[^']")
# Tested at every `<`, in comments too, so no quoting trick gets an endless tag past it.
_ENDLESS_TAG = (
    rf"<(?=/?[a-zA-Z])(?!/?[^{_SPACE}/<>]++"
    rf"(?>(?:{_ATTRIBUTE}){{0,{limits.HTML_ATTRIBUTES}}})[{_SPACE}/]*+>)"
    # A tag that fails only for a `<` in quotes is kept, with that escaped.
    rf"([^{_SPACE}/<>]++(?>(?:{_ANY_ATTRIBUTE}){{0,{limits.HTML_ATTRIBUTES}}})[{_SPACE}/]*+>)?"
)
_HARMLESS_ATTRIBUTES = 14_000  # too few to cost much, even if they are all in one tag
# The parser copies each unclosed formatting element into every later paragraph, so 20 KB can
# become gigabytes; and it merges the attributes of all `<body>` tags.
_COPIED = frozenset((*_FORMATTING_TAGS, "body", "html"))
_RARE = frozenset(RARE_TAGS)
_NOTABLE_TAG = re.compile(
    rf"<({_any_of(sorted(_COPIED.union(RARE_TAGS)))}){_END}"
    rf"((?>(?:{_ATTRIBUTE}){{0,16}})[{_SPACE}/]*+>)?",
    re.A,
)
_MOST_COPIES, _MOST_COPIED_CHARS = 50_000, 32 * 2**20
# The patterns below are seldom needed, and so are compiled when they are.
_FORMATTING_START = rf"(?a)<(?={_FORMATTING}{_END})"
_FORMATTING_END = rf"(?a)</(?={_FORMATTING}{_END})"
_FORMATTING_SELECTOR = rf"(?a){_FORMATTING}(?![\w-])"
_ROOT_TAG = rf"(?ai)<(?=(?:body|html){_END})"
_MOST_ROOTS = 4
_PADDING = (
    (r"(?s)<!--(?:-?>|.*?(?:--!?>|\Z))", ""),
    (r"(?a)base64,[\w+/=\s]{200}[\w+/=\s]*+", ""),
    (r"(?a)\s\s++", " "),
    (r"<([a-zA-Z]++\d?)(?: [^<>]*+)?>( ?)</\1>", r"\2"),
    (r"((?:<[^<>]{1,200}+> ?){1,4}?)(?>\1{3,1000})", r"\1"),
)
_LONG_RUN = rf"(?<![^<>])([^<>]{{{limits.PART_CHARS}}})([^<>]++)"
_UNSHOWN = r"(?is)<(style|script)\b.*?(?:</\1|\Z)[^<>]*+>?"
_TAG = r"<[^<>]*+>"
_BARE_CHARS = 2**20


class Markup(NamedTuple):
    html: str
    rest: str  # the bare text of what is past a limit
    tags: int
    rare_tags: frozenset[str]  # those of `RARE_TAGS` that it may have
    is_cut: bool
    is_retagged: bool  # formatting elements have `x-` before their names, and so are not copied

    def in_selector(self, compound: str) -> str:
        is_changed = self.is_retagged and re.match(_FORMATTING_SELECTOR, compound)
        return f"x-{compound}" if is_changed else compound


def prepared(html: str, most_chars: int, most_tags: int) -> Markup:
    rest, tags = "", html.count("<")
    if is_cut := len(html) > most_chars or tags > most_tags:
        html, rest = _cut(html, most_chars, most_tags)
        tags = html.count("<")
    # A part among many has a small allowance, and so a small share of the harm.
    share = min(most_chars / limits.HTML_CHARS, 1)
    if _has_room_for_attributes(html, _HARMLESS_ATTRIBUTES * share):
        html = re.sub(_ENDLESS_TAG, _defused, html)
    found = _NOTABLE_TAG.findall(html)
    names = [name.lower() for name, _ in found]
    copied = [found[place][1] for place, name in enumerate(names) if name in _COPIED]
    rare_tags = _RARE.intersection(names)
    is_retagged = (
        not all(copied)
        or len(copied) * tags > _MOST_COPIES * share
        or sum(map(len, copied)) * tags > _MOST_COPIED_CHARS * share
    )
    if is_retagged:
        html = re.sub(_FORMATTING_END, "</x-", re.sub(_FORMATTING_START, "<x-", html))
        if names.count("body") + names.count("html") > _MOST_ROOTS:
            roots = count()
            html = re.sub(_ROOT_TAG, lambda _: "<" if next(roots) < _MOST_ROOTS else "<x-", html)
    html = _BLOCK_TAG.sub(f"{BREAK}<", html.replace(BREAK, " "))
    return Markup(html, rest, tags, rare_tags, is_cut, is_retagged)


def _has_room_for_attributes(html: str, number: float) -> bool:
    """Each follows a blank, a slash or a closing quote."""
    if len(html) < 2 * number:
        return False
    codes = np.frombuffer(html.encode(errors="replace"), np.uint8)
    is_blank = (codes == ord(" ")) | (codes == ord("/")) | (codes - ord("\t") < 5)
    quotes = np.count_nonzero(codes == ord('"')) + np.count_nonzero(codes == ord("'"))
    return bool(np.count_nonzero(is_blank[:-1] > is_blank[1:]) + quotes // 2 > number)


def _defused(tag: re.Match[str]) -> str:
    return f"<{tag[1].replace('<', '&lt;')}" if tag[1] else "&lt;"


def _cut(html: str, most_chars: int, most_tags: int) -> tuple[str, str]:
    """Padding goes first: comments, pictures, blanks, empty and repeated tags, then long runs."""
    for padding, kept in _PADDING:
        html = re.sub(padding, kept, html)
    end = most_chars
    if len(html) > most_chars:
        html = re.sub(_LONG_RUN, lambda run: f"{run[1]} {run[2][-limits.PART_CHARS :]}", html)
    if html.count("<", 0, end) > most_tags:
        end = len(html) - len(html.split("<", most_tags + 1)[-1]) - 1
    elif len(html) > end and (opening := html.rfind("<", 0, end)) > html.rfind(">", 0, end):
        end = opening
    return html[:end], _bare(html[end:])


def _bare(html: str) -> str:
    if len(html) > 2 * _BARE_CHARS:
        html = f"{html[:_BARE_CHARS]}>{html[-_BARE_CHARS:]}"
    text = re.sub(_TAG, "", _BLOCK_TAG.sub(" <", re.sub(_UNSHOWN, "", html)))
    try:
        return unescape(text)
    except ValueError:  # an entity with thousands of digits
        return text
