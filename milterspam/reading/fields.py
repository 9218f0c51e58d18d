"""The fields of one header block. A value is decoded only when it is asked for.

Most of a modern header is signatures and filters' notes, which nothing here reads.
"""

import re

from . import encoded_words, limits

NAME, VALUE = r"[!-9;-~]++", r"[^\n]*+\n?+(?>(?:[ \t][^\n]*+\n?+)*)"
_FIELD = re.compile(rf"^({NAME})[ \t]*+:({VALUE})", re.M)
_ENCODED_CHARS = 16 * limits.FIELD_CHARS
_SYNTAX = re.compile(r'\\.|[()"]', re.S)


class Fields:
    """Names are in lower case. `charset` is the body's, for bytes that are not UTF-8."""

    def __init__(self, block: bytes, charset: str = "") -> None:
        pieces = _FIELD.split(block.decode("latin-1"))
        self.names, self._values = " ".join(pieces[1::3]).lower().split(), pieces[2::3]
        self._firsts = dict(zip(self.names[::-1], self._values[::-1]))  # noqa: B905 (is slower)
        self._charset = charset
        self.has_stray_lines = any(pieces[::3])

    def __contains__(self, name: str) -> bool:
        return name in self._firsts

    def is_repeated(self, name: str) -> bool:
        return self.names.count(name) > 1

    def get(self, name: str) -> str:
        """The first such field, unfolded and decoded; empty if there is none."""
        return self.decoded(value) if (value := self._firsts.get(name)) else ""

    def raw(self, name: str) -> str:
        """The first such field as it was sent, a character for each byte."""
        return self._firsts.get(name, "")

    def all_raw(self, name: str) -> list[str]:
        if name not in self._firsts:
            return []
        values, place = [], -1
        for _ in range(self.names.count(name)):
            place = self.names.index(name, place + 1)
            values.append(self._values[place])
        return values

    def decoded(self, raw: str) -> str:
        value = raw.strip(" \t\n")
        if "=?" in value or not value.isascii() or "\x1b" in value:
            words = value.encode("latin-1", "replace").split(maxsplit=_ENCODED_CHARS)
            unfolded = b" ".join(words)[:_ENCODED_CHARS]
            value = encoded_words.decode(unfolded, self._charset).replace("\n", " ").strip()
        if "\n" in value or len(value) > limits.FIELD_CHARS:
            value = " ".join(value.split(maxsplit=limits.FIELD_CHARS))
        return value[: limits.FIELD_CHARS]


def without_comments(value: str) -> str:
    """Comments nest, and a bracket in quotes opens none (RFC 5322, 3.2.2)."""
    if "(" not in value:
        return value
    kept, start, depth, is_quoted = [], 0, 0, False
    for sign in _SYNTAX.finditer(value):
        if sign[0] == '"' and not depth:
            is_quoted = not is_quoted
        elif sign[0] == "(" and not is_quoted:
            if not depth:
                kept.append(value[start : sign.start()])
            depth += 1
        elif sign[0] == ")" and depth:
            depth, start = depth - 1, sign.end()
    return "".join(kept if depth else [*kept, value[start:]])
