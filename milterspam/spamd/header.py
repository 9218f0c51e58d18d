"""A message's header as the client sent it: pick its key fields, and edit it, changing no more."""

import re
from collections import Counter
from collections.abc import Sequence

from ..daemon.key_fields import KEY_NAMES, KeyFieldPicker
from ..judgement import KeyFields
from ..policy import Edit

# Where spamc, which joins the body to the answer to HEADERS, takes the header to end.
_BLANK_LINE = re.compile(rb"\n(?:\n|(?<=\r\n)\r\n)")
_KEY_FIELD = re.compile(rb"\n(%b)[ \t]*+:(.*+(?>(?:\n[ \t].*+)*))" % KEY_NAMES, re.IGNORECASE)


class Header:
    def __init__(self, opening: bytes) -> None:
        blank = _BLANK_LINE.search(opening)
        self.size = blank.end() if blank else len(opening)  # with the blank line
        start = opening.find(b"\n") + 1 if opening.startswith(b"From ") else 0
        end = start if opening.startswith((b"\n", b"\r\n"), start) else self.size
        self._mbox_line, self._after = opening[:start], opening[end : self.size]
        self._fields = b"\n" + opening[start:end]  # so that each one follows a line end
        first_line = opening[start : opening.find(b"\n", start) + 1]
        self._line_end = b"\r\n" if first_line.endswith(b"\r\n") else b"\n"

    def key_fields(self) -> KeyFields:
        picker = KeyFieldPicker()
        for found in _KEY_FIELD.finditer(self._fields):
            picker.note(found[1].lower(), found[2].removesuffix(b"\r"))
        return picker.picked()

    def edited(self, edits: Sequence[Edit]) -> bytes:
        """New fields go on top, where even a malformed header cannot hide them."""
        changes = {(e.name.lower().encode(), e.number): e.value for e in edits if e.number}
        seen = Counter[bytes]()

        def changed(found: re.Match[bytes]) -> bytes:
            seen[name := found[1].lower()] += 1
            if (value := changes.get((name, seen[name]))) is None:
                return found[0]
            return value and b"\n%b: %b%b" % (found[1], value, self._line_end[:-1])

        added = [e.name.encode() + b": " + e.value + self._line_end for e in edits if not e.number]
        kept = _KEY_FIELD.sub(changed, self._fields) if changes else self._fields
        return b"".join((self._mbox_line, *added, kept[1:], self._after))
