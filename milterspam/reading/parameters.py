"""A field such as Content-Type to its value and parameters (RFC 2045, 5.1, and RFC 2231)."""

import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from . import charsets
from .fields import without_comments

_CHARS = 256 * 2**10
_VALUE = re.compile(r'[\s"]*+([^\s;"/]*+)(?:\s*+(/)\s*+([^\s;"]*+))?')
# Blanks part parameters as a semicolon does, for clients accept that.
_PARAMETER = re.compile(
    r'(?<![^\s;])([^\s;="*]++)(?:\*(\d{1,4}))?(\*?)\s*+=\s*+(?:"((?>(?:[^"\\]++|\\.)*))"?|([^\s;]*+))|"[^"]*+"',
    re.S,
)
_ESCAPED = re.compile(r"\\(.)", re.S)


def parse(field: str) -> tuple[str, dict[str, str]]:
    """The value and the names are in lower case. Of a repeated parameter, the first counts."""
    return _parsed_once(field) if len(field) < 100 else _parsed(field)


def _parsed(field: str) -> tuple[str, dict[str, str]]:
    field = without_comments(field.replace("\n", "").strip()[:_CHARS])
    parameters: dict[str, str] = {}
    sections: dict[str, dict[int, tuple[str, bool]]] = {}
    for name, number, star, quoted, bare in _PARAMETER.findall(field):
        text = _ESCAPED.sub(r"\1", quoted) if "\\" in quoted else quoted or bare
        if number or star:
            sections.setdefault(name.lower(), {}).setdefault(int(number or 0), (text, bool(star)))
        else:
            parameters.setdefault(name.lower(), text)
    for name, pieces in sections.items():
        parameters.setdefault(name, _joined([pieces[number] for number in sorted(pieces)]))
    value = _VALUE.match(field)
    return "".join(value.groups("")).lower() if value else "", parameters


_parsed_once = lru_cache(512)(_parsed)


def _joined(pieces: list[tuple[str, bool]]) -> str:
    """Each piece says whether it is percent-encoded. The first may then name a charset."""
    label, (first, is_encoded) = "", pieces[0]
    if is_encoded and first.count("'") >= 2:
        label, _, first = first.split("'", 2)
    data = b"".join(
        unquote_to_bytes(text.encode("latin-1")) if is_encoded else text.encode("latin-1")
        for text, is_encoded in [(first, is_encoded), *pieces[1:]]
    )
    return charsets.decode(data, label)
