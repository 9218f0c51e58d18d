"""A request's command and headers, and the envelope that they give. No I/O."""

import re
from typing import NamedTuple

from ..daemon.key_fields import unbracketed
from ..errors import UserError
from ..judgement import Envelope, Via

LONGEST_HEAD = 2**13
LARGEST_MESSAGE = 2**28  # spamc's own limit
EX_DATAERR, EX_UNAVAILABLE, EX_IOERR, EX_PROTOCOL = 65, 69, 74, 76

_FIRST_LINE = re.compile(
    r"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d\.\d)\s*"
)
# Exim writes these lines above all that the sender wrote, and always writes the last.
_EXIMS_LINES = re.compile(rb"From [^\n]*+\n(?:X-Envelope-From: (.*+)\n)?X-Envelope-To: (.*+)\n")
_LISTED_ADDRESS = re.compile(rb'(?>(?:"(?>(?:[^"\\]|\\.)*)"|[^,"])+)|".*')


class RequestError(UserError):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


class Request(NamedTuple):
    command: str
    version: str
    headers: dict[str, str]  # by lower-case name
    length: int | None  # without one, the message ends with the input

    @property
    def user(self) -> str:
        return self.headers.get("user", "")[:320]

    @property
    def is_compressed(self) -> bool:
        return "compress" in self.headers

    @property
    def is_exims(self) -> bool:
        return (self.command, self.version) == ("REPORT", "1.2")


def parse_request(head: bytes) -> Request:
    """Raises RequestError."""
    first, *lines = head.decode(errors="replace").rstrip().split("\n")
    if not (found := _FIRST_LINE.fullmatch(first)):
        raise RequestError(EX_PROTOCOL, "the first line is not a spamd command")
    if not all(":" in line for line in lines):
        raise RequestError(EX_PROTOCOL, "a header line has no colon")
    pairs = (line.split(":", 1) for line in lines)
    headers = {name.strip().lower(): value.strip() for name, value in pairs}
    if headers.get("compress", "zlib").lower() != "zlib":
        raise RequestError(EX_PROTOCOL, "the only compression is zlib")
    length = headers.get("content-length")
    if length is not None and not re.fullmatch("[0-9]{1,18}", length):
        raise RequestError(EX_PROTOCOL, "Content-length is not a number")
    check_size(int(length or 0))
    return Request(found[1], found[2], headers, None if length is None else int(length))


def check_size(size: int) -> None:
    if size > LARGEST_MESSAGE:
        raise RequestError(EX_DATAERR, f"the message is over {LARGEST_MESSAGE >> 20} MiB")


def envelope_of(request: Request, opening: bytes) -> Envelope:
    """No client and no login, so no mail is trusted. Only Exim's own lines name a sender."""
    sender, recipients = "", [request.user] if request.user else []
    if request.is_exims and (found := _EXIMS_LINES.match(opening)):
        recipients = list(map(unbracketed, _LISTED_ADDRESS.findall(found[2])))
        sender = unbracketed(found[1] or b"")
    return Envelope("", sender, recipients, may_refuse=False, via=Via.SPAMD)
