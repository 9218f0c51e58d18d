"""A style sheet to those of its rules that bear on visibility, on a wide and light screen."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from ..memo import Memo
from . import selectors
from .declarations import BLOCKS, NOTHING, STRING, Block

_SCREEN = {"width": 1024, "height": 768}
_TRAITS = {
    "orientation": "landscape",
    "prefers-color-scheme": "light",
    "hover": "hover",
    "pointer": "fine",
    "prefers-reduced-motion": "no-preference",
}

_COMMENT = re.compile(rf"""/\*.*?(?:\*/|\Z)|(url\([^)"']*+\)?|{STRING}|\\.)""", re.S)
_PIECE = re.compile(rf"""((?>(?:[^{{}}"'\\]++|{STRING}|\\.?)*))([{{}}]|\Z)""", re.S)
# What may stand before a rule: `@import ...;` and the marks of an HTML comment.
_PREAMBLE = re.compile(rf"""(?>(?:\s++|<!--|-->|@(?>(?:[^;("']++|\([^)]*+\)?|{STRING})*);)*)""")
_QUERY = re.compile(r"(?:only |(not ))?([a-z]+)?((?: ?(?:and )?\([^()]*+\))*)")
_FEATURE = re.compile(r"\(([^()]*)\)")
_BOUND = re.compile(
    r"(?:-webkit-)?(min-|max-)?(?:device-)?([a-z-]+) ?(:|[<>]=?) ?([\d.]{1,9})([a-z]*)"
)


class Rule(NamedTuple):
    selector: selectors.Selector
    block: Block


def _rules(sheet: str, quirks: bool) -> list[Rule]:
    rules = []
    for prelude, declarations in _rule_texts(sheet):
        if (block := BLOCKS[quirks][declarations]) is not NOTHING:
            rules += [Rule(selector, block) for selector in selectors.LISTS[prelude]]
    return rules


def _rule_texts(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations of each rule in force. Rules nested in rules are not read."""
    if "/*" in sheet:
        sheet = _COMMENT.sub(lambda found: found[1] or "", sheet)
    prelude, declarations, is_spoilt = "", [""], False
    groups = depth = 0  # open at-rules that hold; and open blocks of the present rule
    for text, brace in _PIECE.findall(sheet):
        if depth:
            if depth == 1 and prelude:
                declarations.append(text.rpartition(";")[0] if brace == "{" else text)
            depth = depth + 1 if brace == "{" else depth - 1 if brace else 0
            if not depth and prelude:
                yield prelude, ";".join(declarations)
        elif brace == "{":
            start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
            prelude, declarations, depth = text[start:], [], 1
            if prelude.startswith("@"):
                if _holds(" ".join(prelude.lower().split())[:500]):
                    groups, depth = groups + 1, 0
                prelude = ""
            elif is_spoilt:
                prelude = ""
            is_spoilt = False
        elif groups:
            groups -= 1
        else:
            is_spoilt = True  # a stray brace becomes part of the next selector


@lru_cache(256)
def _holds(at_rule: str) -> bool:
    if at_rule.startswith("@media"):
        return is_for_screen(at_rule.removeprefix("@media"))
    if at_rule.startswith("@supports"):
        return not re.match(r"@supports ?not\b|.*-(?:moz|ms)-", at_rule)
    return at_rule.startswith("@layer")


def is_for_screen(media: str) -> bool:
    queries = " ".join(media.lower().split())[:500]
    return not queries or any(_is_met(query.strip()) for query in queries.split(","))


def _is_met(query: str) -> bool:
    if not query or not (found := _QUERY.fullmatch(query)):
        return False
    is_met = found[2] in (None, "all", "screen") and all(map(_has, _FEATURE.findall(found[3])))
    return is_met != bool(found[1])


def _has(feature: str) -> bool:
    if not (bound := _BOUND.fullmatch(feature.strip())):
        name, _, value = feature.replace(" ", "").partition(":")
        return _TRAITS.get(name) == value if value else name in (*_SCREEN, "color", "hover")
    side, name, sign, number, unit = bound.groups()
    if number.count(".") > 1 or number == "." or name not in (*_SCREEN, "pixel-ratio"):
        return False
    excess = _SCREEN.get(name, 1) - float(number) * (16 if unit.endswith("em") else 1)
    if side == "min-" or sign[0] == ">":
        return excess >= 0
    return excess <= 0 if side or sign[0] == "<" else excess == 0


RULES = tuple(Memo(partial(_rules, quirks=quirks), 2**21) for quirks in (False, True))  # as BLOCKS
