"""Tokens from the header: who sent the message, with what program, and whether it all agrees.

Left out are what delivery or any filter adds, dates, and the recipients' addresses: none of
these is the same in the milter as in a mailbox, or says anything about the sender.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from . import limits
from .addresses import only_address
from .entities import Entities
from .fields import Fields
from .hosts import rough, shape, site
from .memo import Memo

_IGNORED = re.compile(
    r"subject$|received|return-path|bcc|resent-bcc|status|lines|mime-version|content-(?:length|type|tr.*)"
    r"|.*(?:delivered-to|original-to|envelope|apparently-to|delivery-|rcpt)|arc-|auth.*-results"
    r"|x-(?:sieve|status|uid|keywords|imap|tuid|offlineimap|mozilla|evolution|gmail|label|mime-auto)"
    r"|x-(?:authentication-warning|greylist|policy|amavis|dkim|dmarc|spf|dcc|razor|pyzor|sa-|rbl)"
    r"|dkim-signature|dmarc-|.*(?:spam|junk|virus|bogosity|scan|filter|milter|crm114|quarantine|fetchmail|getmail)"
)
_FILTER_TAG = r"[\[{(*]+ ?(?:(?:possible|probable|suspected) )?(?:spam|junk)\??[ \d.:]*[\]})*]+"
_SENDMAIL_ID = re.compile(r"\s*<\d{12}\.\w+@")
_SIGNER = re.compile(r"\bd=([\w.-]+)")
_WORDY_FIELDS = ("x-mailer", "user-agent", "list-id", "organization", "x-mimeole")
_SHORT_FIELDS = ("precedence", "x-priority", "importance", "auto-submitted", "content-language")


class _Mailbox(NamedTuple):
    user: str
    domain: str
    site: str
    marks: tuple[str, ...]  # that it earns as the sender


class _Layout(NamedTuple):
    """What follows from the names of a header's fields, in their order."""

    marks: tuple[str, ...]
    wordy: tuple[str, ...]
    short: tuple[str, ...]
    others: tuple[str, ...]  # fields with an address to compare with the sender's
    has_date: bool
    has_id: bool


class Header:
    """`passages` are texts still to be split into words; `marks` are whole tokens."""

    def __init__(self, fields: Fields, subject_tag: str, own_lines: int) -> None:
        """`own_lines` of the Received lines are the site's."""
        self._fields, self._get = fields, fields.get
        # Clients differ in which of two such fields they show, so none stands for the others.
        subjects, authors = [self._get("subject")], [self._get("from")]
        self.sender = self.sender_site = self.rivals = ""
        self.signers: list[str] = []  # the sites that its DKIM signatures name
        if fields.is_repeated("subject") or fields.is_repeated("from"):
            subjects, authors = self._each("subject"), self._each("from")
            self.rivals = " ".join(
                text for each in (subjects, authors) if each[1:] for text in each
            )
        self.subject = _tags(subject_tag).sub("", " ".join(subjects)).strip()
        self.author = ", ".join(authors)
        # The marks of a layout are worked out once, for a program writes every header alike.
        has_sendmail_id = "message-id" in fields and bool(
            _SENDMAIL_ID.match(fields.raw("message-id"))
        )
        self._layout = layout = _LAYOUTS[
            f"{own_lines} {has_sendmail_id:d} {' '.join(fields.names)}"
        ]
        self.passages = [(name, self._get(name)) for name in layout.wordy]
        self.marks = list(layout.marks)
        for name in layout.short:
            self.marks.append(f"{name}:{self._get(name).lower()}")
        if self.rivals:
            self.marks.append("damage:repeated field")
        self._recipients(self._sender(is_alone=len(authors) == 1))
        self._identifiers()

    def _each(self, name: str) -> list[str]:
        """The distinct values. Of many, the first and the last few: a client shows one of those."""
        values = self._fields.all_raw(name)
        return list(dict.fromkeys(map(self._fields.decoded, values[:2] + values[-2:])))

    def _sender(self, is_alone: bool) -> tuple[str, str]:
        if not self.author:
            return "", ""
        if is_alone:
            self.passages.append(("from", self.author.rpartition("<")[0].replace('"', "")))
        user, domain, self.sender_site, marks = _MAILBOXES[self._fields.raw("from") * is_alone]
        if user and not self._fields.is_repeated("from"):
            self.sender = f"{user}@{domain}"
        self.marks += marks
        for name in self._layout.others:
            if (value := self._fields.raw(name)).strip():
                other = _MAILBOXES[value].site or _MAILBOXES[value.rpartition(",")[2]].site
                self.marks += f"{name}:{other}", f"{name}:{self._relation(other)}"
        for signature in self._fields.all_raw("dkim-signature")[:3]:
            if signer := _SIGNER.search(signature, 0, limits.FIELD_CHARS):
                self.signers.append(site(signer[1].lower()))
        return user, domain

    def _recipients(self, author: tuple[str, str]) -> None:
        everyone = self._get("to")
        for name, value in ("to", everyone), ("cc", self._get("cc")):
            if value:
                self.marks.append(f"{name}-count:{rough(value.count('@'))}")
        if to := everyone.partition(",")[0]:
            user, domain, _, _ = _MAILBOXES[to]
            name = to.rpartition("<")[0].strip('" ').lower()
            form = "bare" if "<" not in to else "named" if name else "bracketed"
            self.marks.append(f"to:{'named after address' if user and name == user else form}")
            if user and (user, domain) == author:
                self.marks.append("to:the sender")
            if len(user) > 2 and user in self.subject.lower():
                self.marks.append("to:named in subject")

    def _identifiers(self) -> None:
        if self._layout.has_id and (identifier := self._get("message-id")):
            local, _, host = identifier.strip("<>").partition("@")
            self.marks += (
                f"id-shape:{shape(local)}",
                f"id-length:{len(local)}",
                f"id-host:{self._relation(site(host.lower())) if '.' in host else 'no domain'}",
            )
        if self._layout.has_date and (date := self._get("date")):
            self.marks.append(f"date-shape:{shape(date)}")
        if "boundary" in self._fields.raw("content-type"):
            content_type = self._get("content-type")
            self.marks.append(f"boundary:{shape(content_type.partition('boundary')[2])[:24]}")
        if self.subject[:3].lower() == "re:":
            is_reply = "in-reply-to" in self._fields or "references" in self._fields
            self.marks.append("reply:threaded" if is_reply else "reply:unthreaded")

    def _relation(self, other_site: str) -> str:
        return "sender's site" if other_site == self.sender_site != "" else "another site"


def subject_and_sender(raw: bytes) -> tuple[str, str]:
    """As a person would see them in a list of mail."""
    fields = Entities().message(raw).fields
    return fields.get("subject")[:200], fields.get("from")[:200]


def _mailbox(raw: str) -> _Mailbox:
    text = raw if raw.isascii() else raw.encode("latin-1", "replace").decode(errors="replace")
    user, domain = only_address(text) if len(raw) <= 8 * limits.FIELD_CHARS else ("", "")
    marks = f"from:.{domain.rpartition('.')[2]}", f"from-user:{shape(user)}"
    return _Mailbox(user, domain, site(domain), marks)


def _layout(description: str) -> _Layout:
    own_lines, has_sendmail_id, *all_names = description.split()
    names = dict.fromkeys(name for name in all_names if len(name) < 60)
    for name in _added_by_sendmail(all_names, int(own_lines), has_sendmail_id == "1"):
        names.pop(name, None)
    return _Layout(
        # Which fields there are is the sending program's handwriting.
        marks=tuple(filter(None, map(_presence_mark, names)))[:60],
        wordy=tuple(filter(names.__contains__, _WORDY_FIELDS)),
        short=tuple(filter(names.__contains__, _SHORT_FIELDS)),
        others=tuple(filter(names.__contains__, ("reply-to", "sender"))),
        has_date="date" in names,
        has_id="message-id" in names,
    )


_MAILBOXES, _LAYOUTS = Memo(_mailbox, 2**19), Memo(_layout, 2**19)


def _added_by_sendmail(names: list[str], own_lines: int, has_sendmail_id: bool) -> list[str]:
    """Sendmail puts a missing Date and Message-ID right below its Received line, after the milter.

    A sender's own in that place is left out too, since only then do milter and mailbox agree.
    """
    added = []
    is_below_own_line = True
    for name in names:
        if name == "received":
            if (own_lines := own_lines - 1) < 0:
                break
            is_below_own_line = True
        elif not is_below_own_line:
            if not own_lines:
                break
        elif name == "date" or (name == "message-id" and has_sendmail_id):
            added.append(name)
        elif name == "subject" or _presence_mark(name[:60]):
            is_below_own_line = False
    return added


@lru_cache(2048)
def _presence_mark(name: str) -> str:
    return f"has:{name}" if not _IGNORED.match(name) else ""


@lru_cache(8)
def _tags(subject_tag: str) -> re.Pattern[str]:
    own = f"{re.escape(subject_tag.strip())}|" if subject_tag.strip() else ""
    return re.compile(rf"^(?:\s*(?:{own}{_FILTER_TAG}))+", re.I)
