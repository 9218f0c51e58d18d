"""The fields of one header block. A value is decoded only when it is asked for.

Most of a modern header is signatures and filters' notes, which nothing here reads.
"""

import re
from contextlib import suppress

from fast_mail_parser import ParseError, parse_email_tree

from . import limits

NAME, VALUE = r"[!-9;-~]++", r"[^\n]*+\n?+(?>(?:[ \t][^\n]*+\n?+)*)"
_FIELD = re.compile(rf"({NAME})[ \t]*+:({VALUE})")
_ENCODED_CHARS = 8 * limits.FIELD_CHARS


class Fields:
    """Names are in lower case."""

    def __init__(self, block: str) -> None:
        pieces = _FIELD.split(block)
        self.names, self._values = list(map(str.lower, pieces[1::3])), pieces[2::3]
        self._firsts = dict(zip(reversed(self.names), reversed(self._values), strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self._firsts

    def get(self, name: str) -> str:
        """The first such field, unfolded and decoded; empty if there is none."""
        if not (value := self._firsts.get(name)):
            return ""
        if "=?" in value:
            with suppress(ParseError, KeyError):
                field = f"a:{value[:_ENCODED_CHARS]}\n\n".encode()
                value = parse_email_tree(field, mode="metadata").headers["a"][0]
        if "\n" in (value := value[:_ENCODED_CHARS].strip()):
            value = " ".join(map(str.strip, value.split("\n")))
        return value[: limits.FIELD_CHARS]

    def all_raw(self, name: str) -> list[str]:
        if name not in self._firsts:
            return []
        return [value for own, value in zip(self.names, self._values, strict=True) if own == name]

    def filename(self) -> str:
        kind = self._firsts.get("content-type", "")[:_ENCODED_CHARS]
        disposition = self._firsts.get("content-disposition", "")[:_ENCODED_CHARS]
        if "name" in (kind + disposition).lower():
            block = f"Content-Type:{kind.rstrip()}\nContent-Disposition:{disposition}\n\n"
            with suppress(ParseError):
                return parse_email_tree(block.encode(), mode="metadata").filename
        return ""
