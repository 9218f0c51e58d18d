"""The styles of one page's elements, worked out only for those that could hide something."""

import re
from collections.abc import Iterable
from itertools import chain, compress
from operator import attrgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from . import colours, computed, defaults, sheets
from .computed import PAGE, Style
from .declarations import BLOCKS, NOTHING, Block
from .selectors import Elements, Matcher

_VARIABLE = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:([^;{}]{0,200}+)")
_USE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?>(?:[^()]++|\([^()]*+\)){0,9})))?\)", re.I)
_MOST_USES = 5000
_MOST_PAIRS = 10_000  # of ink and paper; with more, every colour is taken to clash
_MOST_RULES = 50  # of one element; more are merged
_SIZES = ("width", "height", "max-width", "max-height")
_mem_id = attrgetter("mem_id")


class Cascade:
    """`suspects` are the elements at which text may turn from seen to unseen.

    `reshaped` are those that are given a `display`, and `sheets` are the `<style>` elements.
    """

    def __init__(
        self, tree: LexborHTMLParser, matcher: Matcher, quirks: bool, rare_tags: frozenset[str]
    ) -> None:
        self._tree, self._quirks = tree, quirks
        self._styles: dict[int, Style] = {}
        self._table: Block | None = None
        styled = tree.css("[style]")
        inline_texts = [element.attrs.sget("style") for element in styled]
        self.sheets = tree.tags("style")
        sheet_texts = [element.text() for element in self.sheets if _applies(element)]
        _fill_in_variables(sheet_texts, inline_texts)
        inline = list(map(BLOCKS[quirks].__getitem__, inline_texts))
        hinted = [*tree.css(defaults.hinted(rare_tags)), *filter(None, [tree.body])]
        hints = list(map(defaults.hints, hinted))
        rules = [rule for text in sheet_texts for rule in sheets.RULES[quirks][text]]
        rules = [rule for rule in rules if matcher.may_match(rule.selector)]

        blocks = {*inline, *hints, *(rule.block for rule in rules), defaults.LINK}
        hiding = _able_to_hide(blocks)
        shaping = {block for block in blocks if block.display}
        self.suspects: list[LexborNode] = []
        self.reshaped: list[LexborNode] = []
        for elements, own in (styled, inline), (hinted, hints):
            self.suspects += compress(elements, map(hiding.__contains__, own))
        self.reshaped += compress(styled, map(shaping.__contains__, inline))
        if defaults.LINK in hiding:
            self.suspects += tree.css("[href]")
        self._inline = dict(zip(map(_mem_id, styled), inline, strict=True))
        self._hints = dict(zip(map(_mem_id, hinted), hints, strict=True))
        self._rules: dict[int, tuple[Block, ...]] = {}
        if rules:
            self._match(rules, matcher, hiding, shaping)
        self._styled_tags = defaults.COLOURED_TAGS | {"table"} if quirks else defaults.COLOURED_TAGS

    def _match(
        self, rules: list[sheets.Rule], matcher: Matcher, hiding: set[Block], shaping: set[Block]
    ) -> None:
        rules = list(dict.fromkeys(reversed(rules)))[::-1]  # of a repeated rule, the last counts
        blocks = [rule.block for rule in rules]
        matches: dict[int, Elements] = {}  # by the rule's place
        suspects: Elements = {}
        reshaped: Elements = {}
        # The cheapest first, so that costly ones cannot use up the steps ahead of them.
        by_cost = sorted(range(len(rules)), key=list(map(_cost, rules)).__getitem__)
        for place in by_cost:
            if blocks[place] in hiding:
                matches[place] = matcher.matches(rules[place].selector)
                suspects |= matches[place]
        for place in by_cost:
            is_shaping = blocks[place] in shaping
            if place not in matches and (suspects or self.suspects or is_shaping):
                matches[place] = matcher.matches(rules[place].selector)
            if is_shaping:
                reshaped |= matches[place]
        self.suspects += suspects.values()
        self.reshaped += reshaped.values()
        for _, place in sorted((rules[n].selector.specificity, n) for n in matches if matches[n]):
            for key in matches[place]:
                earlier = self._rules.get(key, ())
                self._rules[key] = (
                    *(earlier if len(earlier) < _MOST_RULES else _as_one(earlier)),
                    blocks[place],
                )

    def style(self, element: LexborNode | None) -> Style:
        styles, unknown = self._styles, []
        while element is not None and element.mem_id not in styles:
            unknown.append(element)
            element = element.parent
        style = PAGE if element is None else styles[element.mem_id]
        while unknown:
            style = self.child_style(unknown.pop(), style)
        return style

    def child_style(self, element: LexborNode, parent: Style) -> Style:
        key, tag = element.mem_id, element.tag
        if (
            key in self._inline
            or key in self._rules
            or key in self._hints
            or tag in self._styled_tags
        ):
            parent = computed.style(self._blocks(element, key, tag), parent)
        self._styles[key] = parent
        return parent

    def display(self, element: LexborNode) -> str:
        return str(computed.cascaded(self._blocks(element, element.mem_id, element.tag))["display"])

    def has_no_room(self, picture: LexborNode) -> bool:
        inline = self._inline.get(picture.mem_id, NOTHING)
        return inline.may_hide and any(map(computed.cascaded((inline,)).get, _SIZES))

    def _blocks(self, element: LexborNode, key: int, tag: str | None) -> tuple[Block, ...]:
        default = defaults.BY_TAG.get(tag or "", NOTHING)
        if tag in ("a", "x-a") and "href" in element.attrs:
            default = defaults.LINK
        elif tag == "table" and self._quirks:
            default = self._table = self._table or defaults.quirky_table(
                self.style(self._tree.body).ink
            )
        hints, inline = self._hints.get(key, NOTHING), self._inline.get(key, NOTHING)
        return default, hints, *self._rules.get(key, ()), inline


def _cost(rule: sheets.Rule) -> int:
    compounds = rule.selector.compounds
    return len(compounds) * 2 - (compounds[-1].names == (compounds[-1].text,))


def _as_one(blocks: tuple[Block, ...]) -> tuple[Block]:
    normal = dict(chain.from_iterable(block.normal.items() for block in blocks))
    return (Block(normal, dict(chain.from_iterable(block.important.items() for block in blocks))),)


def _applies(sheet: LexborNode) -> bool:
    attributes = sheet.attributes
    is_css = (attributes.get("type") or "text/css").lower() == "text/css"
    return is_css and sheets.is_for_screen(attributes.get("media") or "")


def _able_to_hide(blocks: Iterable[Block]) -> set[Block]:
    """Those that hide, or that set a colour which is like some other in the page."""
    inks, papers = {colours.BLACK}, {colours.WHITE}
    for block in blocks:
        inks |= block.inks
        papers |= block.papers
    if len(inks) * len(papers) <= _MOST_PAIRS:
        clashes = [(ink, paper) for ink in inks for paper in papers if colours.alike(ink, paper)]
        inks, papers = {ink for ink, _ in clashes}, {paper for _, paper in clashes}
    return {
        block for block in blocks if block.may_hide or block.inks & inks or block.papers & papers
    }


def _fill_in_variables(*lists: list[str]) -> None:
    """A custom property is given its last value, wherever in the page that is set."""
    everything = ";".join(dict.fromkeys(chain(*lists)))
    if "--" not in everything or "var(" not in everything.lower():
        return
    values = dict(_VARIABLE.findall(everything))
    uses_left = _MOST_USES

    def value_of(use: re.Match[str]) -> str:
        nonlocal uses_left
        uses_left -= 1
        return str(values.get(use[1], use[2] or "unset")) if uses_left > 0 else ""

    for texts in lists:
        texts[:] = [
            _USE.sub(value_of, _USE.sub(value_of, text)) if "--" in text else text for text in texts
        ]
