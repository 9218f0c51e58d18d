"""Over generated pages, the words that we take for seen are those that Chromium shows."""

import itertools
import random

from milterspam.reading import Reader
from tests.rig.browser import seen_texts
from tests.rig.mail import html
from tests.rig.needs import need

PAGES = 600
DECLARATIONS = [
    *("display:none", "display:block", "display:inline", "display:x", "DISPLAY : NONE"),
    *("display:inline-block", r"d\69splay:none", "display:/*;*/none", "display:none none"),
    *("visibility:hidden", "visibility:visible", "visibility:none", "visibility:inherit"),
    *("color:snow", "color:#fff", "color:fff", "color:navy", "color:#000", "color:snowy"),
    *("color:transparent", "color:rgba(0,0,0,0)", "color:hsl(0,0%,100%)", "color:rgb(99%,99%,99%)"),
    *("color:inherit", "color:initial", "color:#0000", "-webkit-text-fill-color:white"),
    *("background:navy", "background-color:black", "background:#fff", "background:none"),
    *("background:navy bogus", "background:url('a;b') navy", "background-color:rgba(0,0,0,.5)"),
    *("font-size:0", "font-size:1px", "font-size:14px", "font-size:1", "font-size:-1px"),
    *("font-size:150%", "font-size:1rem", "font-size:small", "font-size:0 0", "font-size:0em"),
    *("font:1 16px arial", "font:0/0 a", "font:1px", "font:bold 1px/2 'a;b'"),
    *("opacity:0", "opacity:1", "opacity:0px", "opacity:1%"),
    *("left:-9999px", "top:-9999px", "position:relative", "position:absolute", "position:static"),
    *("max-height:0;overflow:hidden", "height:0", "overflow:hidden", "overflow:visible"),
    *(
        "transform:scale(0)",
        "transform:scale(1)",
        "clip:rect(0,0,0,0)",
        "font-family:'a;color:#fff'",
    ),
]
SELECTORS = [
    *(".a", ".b", ".A", "#c", "div", "span", "p", "b", "td", "*", "div.a", ".a.b", ".a .b"),
    *("div > span", ".a + *", ".b ~ div", "div div span", "[title]", "span:first-child"),
    *("div:not(.a)", ".a:hover", ".b::before", ".a, .b", ".a, :bogus", "body > .b", "#c span"),
]
GROUPS = [
    *["%s"] * 8,
    *("@media print{%s}", "@media screen{%s}", "@media (max-width:480px){%s}", "/*%s*/"),
    *("@media only screen and (min-width:600px){%s}", "@media not print{%s}", "@import 'a';%s"),
    *("@media (prefers-color-scheme:dark){%s}", "@keyframes a{%s}", "<!-- %s -->"),
]
ATTRIBUTES = ["class=a", "class=b", "class='a b'", "id=c", "title=a", "hidden", "", ""]
INLINE = ["<span %s>%s</span>", "<b %s>%s</b>", "<font color=white %s>%s</font>"]
BLOCKS = [
    *["<div %s>%s</div>"] * 5,
    "<section bgcolor=black %s>%s</section>",
    "<table bgcolor=navy><tr><td %s>%s</td></tr></table>",
    "<div><a href=//a.example %s>link</a>%s</div>",
]
DOCTYPES = [
    "",
    "<!DOCTYPE html>",
    '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">',
]


class Page:
    def __init__(self, seed):
        self._chance, self._numbers = random.Random(seed), itertools.count()
        pick = self._chance.choice
        rules = (pick(GROUPS) % f"{pick(SELECTORS)}{{{self._style()}}}" for _ in range(4))
        self.html = f"{pick(DOCTYPES)}<style>{''.join(rules)}</style><body>{self._content(3)}"

    def _style(self):
        chosen = self._chance.sample(DECLARATIONS, self._chance.randint(1, 2))
        return ";".join(text + " !important" * (self._chance.random() < 0.15) for text in chosen)

    def _content(self, depth):
        pieces = [f" w{next(self._numbers)} "]
        for _ in range(self._chance.randint(1, 2) if depth else 0):
            attributes = self._chance.choice(ATTRIBUTES)
            if self._chance.random() < 0.5:
                attributes += f' style="{self._style()}"'
            element = self._chance.choice(BLOCKS if depth > 1 else INLINE)
            pieces.append(element % (attributes, self._content(depth - 1)))
        return "".join(pieces)


def words(text):
    return {word for word in text.split() if word[1:].isdigit()}


def test_we_see_the_words_that_chromium_shows():
    need("chromium", "unshare")
    pages = [Page(seed).html for seed in range(PAGES)]
    theirs = list(map(words, seen_texts(pages)))
    contents = [Reader().content(html(page)) for page in pages]
    ours = [words(content.body) for content in contents]
    assert 0.3 < sum(map(len, theirs)) / sum(len(words(page)) for page in pages) < 0.8
    assert [(page, a ^ b) for page, a, b in zip(pages, ours, theirs, strict=True) if a != b] == []
    for page, content in zip(pages, contents, strict=True):
        assert words(content.hidden) == words(page) - words(content.body)
