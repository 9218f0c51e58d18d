"""Selectors, and the elements that they match.

Lexbor matches each compound, such as `td.note:first-child`. The combinators between compounds
are followed here, once for each element: lexbor backtracks, which a sender can make endless.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ..memo import Memo

Elements = dict[int, LexborNode]  # by `mem_id`

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6}\s?|.)"
_NAME = rf"(?!-?\d)(?>(?:[\w-]++|{_ESCAPE})+)"
_ARGUMENT = r"\((?>(?:[^()]++|\([^()]*+\))*)\)"
_SIMPLE = re.compile(rf"""[.#]?{_NAME}|\*|\[[^\]]++\]|::?{_NAME}(?:{_ARGUMENT})?""")
_STEP = re.compile(rf"\s*+([>+~,]?)\s*+((?>(?:{_SIMPLE.pattern})+))")
_PLAIN = re.compile(r"\s*+([.#]?[a-zA-Z][\w-]*+)\s*+")
_PSEUDO_CLASS = re.compile(
    r":(?:root|empty|link|any-link|checked|(?:first|last|only)-(?:child|of-type)"
    r"|(?:not|is|where|has|nth-(?:last-)?(?:child|of-type))\(.*)",
    re.I | re.S,
)
_NEVER_AT_FIRST = re.compile(
    r"::(?!-moz|-ms).*|:(?:hover|active|focus[\w-]*|visited|target|before|after|first-l\w+|disabled)",
    re.I | re.S,
)
_COSTLY = re.compile(r":(?:nth|has)|-of-type", re.I)  # may look at every other element
_COMBINED = re.compile(r"[\w\])*]\s+[\w\[.#:*]|[>+~](?!=)|:has|:nth")
_LEXBOR_SPEED = 10  # elements that it looks at in the time that Python takes for one


class Compound(NamedTuple):
    combinator: str  # to the compound before it; empty for a descendant
    text: str
    names: tuple[str, ...]  # its classes and ids, each with its sign


class Selector(NamedTuple):
    compounds: tuple[Compound, ...]
    specificity: tuple[int, ...]
    names: tuple[str, ...]  # the classes and ids of all its compounds


def _selector_list(text: str) -> list[Selector]:
    """One invalid selector spoils the whole list."""
    if plain := _PLAIN.fullmatch(text):
        names: tuple[str, ...] = (plain[1],) if plain[1][0] in ".#" else ()
        return [Selector((Compound("", plain[1], names),), _specificity([plain[1]]), names)]
    chains: list[list[tuple[str, list[str]]]] = [[]]
    text, at = text.rstrip(), 0
    while at < len(text):
        if not (step := _STEP.match(text, at)) or (step[1] and not at):
            return []
        if step[1] == ",":
            chains.append([])
        chains[-1].append((step[1].strip(","), _SIMPLE.findall(step[2])))
        at = step.end()
    found = []
    for chain in filter(None, chains):
        simples = [simple for _, compound in chain for simple in compound]
        others = [s for s in simples if s[0] == ":" and not _PSEUDO_CLASS.fullmatch(s)]
        if not all(map(_NEVER_AT_FIRST.fullmatch, others)):
            return []
        if not others:
            compounds = tuple(_compound(*step) for step in chain)
            names = tuple(name for compound in compounds for name in compound.names)
            found.append(Selector(compounds, _specificity(simples), names))
    return found


def _compound(combinator: str, simples: list[str]) -> Compound:
    """A condition that lexbor could take too long over is taken to hold."""
    kept = [simple for simple in dict.fromkeys(simples) if not _is_endless(simple)]
    names = tuple(simple for simple in kept if simple[0] in ".#" and "\\" not in simple)
    return Compound(combinator, "".join(kept) or "*", names)


def _is_endless(simple: str) -> bool:
    if simple[0] != ":":
        return False
    name, _, argument = simple.lower().partition("(")
    if name.startswith(":nth"):
        return "of" in argument
    return name == ":has" or bool(_COMBINED.search(argument))


def _specificity(simples: list[str]) -> tuple[int, ...]:
    counts = [0, 0, 0]  # ids; classes and the like; tags
    for simple in simples:
        if simple.lower().startswith((":not(", ":is(")):
            simple = min(_SIMPLE.findall(simple.partition("(")[2]), key=_rank, default="*")
        if simple != "*" and not simple.lower().startswith(":where("):
            counts[_rank(simple)] += 1
    return tuple(counts)


def _rank(simple: str) -> int:
    return 0 if simple[0] == "#" else 1 if simple[0] in ".[:" else 2


LISTS = Memo(_selector_list, 2**18)


class Matcher:
    """Matches selectors in one page, until `steps_left` runs out."""

    def __init__(
        self,
        tree: LexborHTMLParser,
        size: int,
        quirks: bool,
        retag: Callable[[str], str],
        steps: int,
    ) -> None:
        """`size` is the work of a search, in elements. `retag` gives a compound the tree's tags."""
        self._tree, self._size, self._quirks, self._retag = tree, size, quirks, retag
        self.steps_left = steps
        self._matches: dict[str, Elements] = {}

    def may_match(self, selector: Selector) -> bool:
        """Most of a sheet is for classes that the page does not use."""
        return all(map(self._named, selector.names))

    def matches(self, selector: Selector) -> Elements:
        found: Elements = {}
        for number, compound in enumerate(selector.compounds):
            if self.steps_left <= 0:
                return {}
            own = self._compound(compound)
            self.steps_left -= len(own)
            if not (found := self._related(own, compound.combinator, found) if number else own):
                break
        return found

    def _named(self, name: str) -> Elements | None:
        index = self._classes if name[0] == "." else self._ids
        return index.get(name[1:].lower() if self._quirks else name[1:])

    @cached_property
    def _classes(self) -> dict[str, Elements]:
        return self._index("class")

    @cached_property
    def _ids(self) -> dict[str, Elements]:
        return self._index("id")

    def _index(self, attribute: str) -> dict[str, Elements]:
        index: dict[str, Elements] = defaultdict(dict)
        for element in self._tree.css(f"[{attribute}]"):
            value = element.attrs.sget(attribute)
            for name in (value.lower() if self._quirks else value).split():
                index[name][element.mem_id] = element
        return index

    def _compound(self, compound: Compound) -> Elements:
        text = compound.text
        if compound.names == (text,):
            return self._named(text) or {}
        if text not in self._matches:
            cost = self._size * (1 + len(text) // 30)
            cost *= 1 + len(_COSTLY.findall(text)) * self._size // 100
            self.steps_left -= cost // _LEXBOR_SPEED + 20
            try:
                search = (
                    self._tree.tags if text.isalnum() else self._tree.css
                )  # the first is faster
                found = search(self._retag(text)) if self.steps_left > 0 else []
            except SelectolaxError:
                found = []
            self._matches[text] = {element.mem_id: element for element in found}
        return self._matches[text]

    def _related(self, elements: Elements, combinator: str, others: Elements) -> Elements:
        """Those of `elements` that stand to one of `others` as the combinator says."""
        upwards, is_direct = combinator in ("", ">"), combinator in (">", "+")
        leads_to_one = dict.fromkeys(others, True)
        found = {}
        for key, element in elements.items():
            path, is_related = [], False
            node: LexborNode | None = element
            while node is not None and (node := node.parent if upwards else node.prev) is not None:
                if (place := node.mem_id) in leads_to_one:
                    is_related = leads_to_one[place]
                    break
                path.append(place)
                if is_direct and node.is_element_node:
                    break
            self.steps_left -= len(path)
            if not is_direct:
                leads_to_one.update(dict.fromkeys(path, is_related))
            if is_related:
                found[key] = element
        return found
