"""HTML to the text, links and pictures that its reader sees, and those that stay unseen."""

import re
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from . import limits, markup
from .css.cascade import Cascade
from .css.computed import Style
from .css.defaults import BLOCK_TAGS, NEVER_SHOWN_TAGS
from .css.selectors import Matcher
from .disguises import without_invisibles
from .markup import BREAK

_BLOCKS = frozenset(BLOCK_TAGS)
# Browsers are laxer with a page that lacks one of these.
_MODERN_DOCTYPE = re.compile(
    r"(?>(?:[\s\ufeff]++|<!--.*?-->|<\?[^>]*+>)*)<!doctype\s*+html\b"
    r"(?![^>]*?(?:html [23]|html 4\.0 [tf]|ietf|html 4\.01 [tf][^\">]*+\"\s*+>))",
    re.I | re.S,
)
_SPECK = frozenset(("0", "1", "0px", "1px"))
_LONGEST_PREVIEW = 300


class Matter(NamedTuple):
    """What is in a message, on one side of the line between seen and unseen."""

    texts: list[str]
    links: list[tuple[str, str]]  # target, and the text shown for it
    pictures: list[str]
    marks: list[str]


def render(html: str, share: float, seen: Matter, unseen: Matter) -> str:
    """Its visible text; all else is added to `seen` and `unseen`. It has `share` of the limits."""
    source = markup.prepared(html, int(limits.HTML_CHARS * share), int(limits.HTML_TAGS * share))
    if source.is_cut:
        unseen.marks.append("limit:html")
        unseen.texts.append(source.rest)
    tree = LexborHTMLParser(source.html, options=LexborDocumentOptions.WO_EVENTS)
    if (body := tree.body) is None:
        return ""
    quirks = not _MODERN_DOCTYPE.match(html, 0, 5000)
    steps = int(limits.SELECTOR_STEPS * share)
    matcher = Matcher(
        tree, source.tags + 3 + len(source.html) // 100, quirks, source.in_selector, steps
    )
    cascade = Cascade(tree, matcher, quirks, source.rare_tags)
    if matcher.steps_left <= 0:
        unseen.marks.append("limit:styles")
    anchors, images = tree.tags(source.in_selector("a")), tree.tags("img")

    page = _Page(cascade)
    page.drop_code(cascade.sheets)
    for tag in source.rare_tags.intersection(NEVER_SHOWN_TAGS):
        page.drop_code(tree.tags(tag))
    if "details" in source.rare_tags:
        page.close_details(tree.tags("details"))
    page.hide()
    page.mend_breaks()
    hidden = "".join(page.hidden)
    if size := sum(map(len, hidden.split(maxsplit=_LONGEST_PREVIEW))):
        unseen.texts.append(hidden)
        unseen.marks.append(f"html:{'hidden' if size > _LONGEST_PREVIEW else 'preview'}-text")
    for image in images:
        attributes = image.attrs
        if attributes.get("width") in _SPECK or cascade.has_no_room(image):
            page.removed.add(image.mem_id)
        (unseen if image.mem_id in page.removed else seen).pictures.append(attributes.sget("src"))
    for anchor in anchors:
        label = page.label(anchor)
        (unseen if label is None else seen).links.append((anchor.attrs.sget("href"), label or ""))
    return "" if body.mem_id in page.removed else body.text()


class _Page:
    """Takes what cannot be seen out of a tree."""

    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self.hidden: list[str] = []
        self.removed: set[int] = set()  # elements, by `mem_id`

    def drop_code(self, elements: list[LexborNode]) -> None:
        """A browser shows even a script or a title if a style says so. Few mail clients do."""
        for element in elements:
            if element.mem_id not in self.removed:
                if self._cascade.display(element) not in ("inline", "none"):
                    self.hidden.append(element.text())
                self.removed.update(map(hash, element.traverse()))
                element.decompose(recursive=False)

    def close_details(self, elements: list[LexborNode]) -> None:
        for details in elements:
            if "open" not in details.attrs and details.mem_id not in self.removed:
                children = list(details.iter(include_text=True))
                summary = next((child for child in children if child.tag == "summary"), None)
                for child in children:
                    if child is not summary:
                        self._remove(child, leaves_gap=True)

    def hide(self) -> None:
        style_of, done = self._cascade.style, set()
        for element in self._cascade.suspects:
            if element.first_child is None and element.tag not in ("img", "br", "hr"):
                continue
            if (key := element.mem_id) not in done and key not in self.removed:
                done.add(key)
                if (style := style_of(element)).hides_text and not style_of(
                    element.parent
                ).hides_text:
                    self._hide_unless_restyled(element, style)

    def _hide_unless_restyled(self, top: LexborNode, style: Style) -> None:
        """Layouts set `font-size:0` or white ink on a container and undo it further in."""
        self.hidden.append(" ")
        pending, child_style = [(top, style)], self._cascade.child_style
        while pending:
            node, style = pending.pop()
            if style.is_gone or node.is_text_node:
                self._remove(node, style.leaves_gap)
                continue
            if style.is_invisible:
                self.removed.add(node.mem_id)
            children = []
            for child in node.iter(True, node.tag in _BLOCKS):
                if child.is_text_node:
                    children.append((child, style))
                elif child.is_element_node and (inner := child_style(child, style)).hides_text:
                    children.append((child, inner))
            pending += reversed(children)

    def _remove(self, node: LexborNode, leaves_gap: bool) -> None:
        self.hidden.append(text := node.text())
        if node.is_element_node:
            self.removed.update(map(hash, node.traverse()))
            if node.tag in ("html", "body"):
                return
            if node.tag in _BLOCKS and self._cascade.display(node) == "none":
                _drop_break(node.prev)
        elif BREAK in text:
            leaves_gap = True
        if leaves_gap:
            node.insert_before(" ")
        node.decompose(recursive=False)

    def mend_breaks(self) -> None:
        """Where a style makes a block of an inline element, or the reverse."""
        for element in self._cascade.reshaped:
            if (last := element.last_child) is None or element.mem_id in self.removed:
                continue
            is_block = self._cascade.display(element) in ("block", "table")
            if is_block and element.tag not in _BLOCKS and element.tag not in ("html", "body"):
                element.insert_before(" ")
                last.insert_after(" ")
            elif not is_block and element.tag in _BLOCKS:
                _drop_break(element.prev)
                _drop_break(last)

    def label(self, anchor: LexborNode) -> str | None:
        """The first text of a link, or None if there is nothing to click on."""
        # Only so far, since nested links would each repeat all that is inside them.
        for node in islice(anchor.traverse(include_text=True, skip_empty=True), 50):
            if node.is_text_node:
                if without_invisibles(text := (node.text_content or "")[:200]).strip():
                    return None if anchor.mem_id in self.removed else text
            elif node.tag == "img" and node.mem_id not in self.removed:
                return ""
        return None


def _drop_break(node: LexborNode | None) -> None:
    if node is not None and (text := node.text_content or "").endswith(BREAK):
        node.replace_with(text[:-1])
