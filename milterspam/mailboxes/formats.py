"""What a file's first bytes say that it is, and the message in it."""

import codecs
import re
from typing import BinaryIO

from . import compression
from .left_out import Reason, UnreadableError

FIELD = rb"[!-9;-~]{1,200}+[ \t]*+:"
_STARTS_LIKE_MAIL = re.compile(rb"From |" + FIELD)
# Blank lines, mbox separators, and the line that Outlook puts over a header that it shows.
PREAMBLE = re.compile(
    rb"(?>(?:\s++|(?:>?From (?!:)|Microsoft Mail Internet Headers)[^\n]*+\n)+)(?=" + FIELD + b")"
)
_EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n(?=" + FIELD + b")")
_END_OF_HEADER = re.compile(rb"\n\r?\n")
_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE

DBOX = "Dovecot's dbox; read it through `doveadm:` or IMAP"
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "an Outlook .msg or Office file; save the mail as .eml",
    rb"!BDN": "an Outlook .pst file; convert it with readpst",
    rb"\x78\x9f\x3e\x22": "Outlook's winmail.dat",
    rb"\xcf\xad\x12\xfe": "an Outlook Express .dbx file",
    rb"[12] (?:[A-Z][0-9a-f]+ )*C[0-9a-f]+\s*\n\x01\x02": DBOX,
    rb"\x01[\0-\x09][\x18\x28]\0|\x07[\0-\x09]\x78\0|\x01[\x04\x08][\0\x01]\0|3 V\d+ N\d": (
        "a Dovecot index file"
    ),
    rb"\xa1\x02\x8b\x0d": "a Cyrus index file; read the store through IMAP",
    rb"// <!-- <mdb:mork": "a Thunderbird .msf index file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"PK\x03\x04": "a zip archive; unpack it",
    rb"[^\n]{99}\0.{157}ustar": "a tar archive; unpack it",
    rb"%PDF-": "a PDF file",
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % signature for signature in _FOREIGN), re.S)


def unwrap(file: BinaryIO, data: bytes, most: int) -> bytes:
    """The message in a file whose first bytes are `data`, less what storing or an editor added."""
    if data.startswith(compression.MAGIC):
        data = compression.unpack(file, data, most)
    if data.startswith(compression.ENCRYPTED):
        raise UnreadableError(Reason.ENCRYPTED)
    if data.startswith(_UTF_16):
        raise UnreadableError(Reason.UTF_16)
    if known := _SIGNATURE.match(data):
        raise UnreadableError(Reason.FOREIGN, list(_FOREIGN.values())[(known.lastindex or 1) - 1])
    data = data.removeprefix(codecs.BOM_UTF8)
    if has_cr_line_ends(data):
        data = data.replace(b"\r", b"\n")
    if is_mail(data):
        return data
    if length := _EMLX_LENGTH.match(data):  # Apple Mail's own notes follow the message
        return data[length.end() : length.end() + int(length[1])]
    preamble = PREAMBLE.match(data)
    return data[preamble.end() :] if preamble and b"\n" in data[preamble.end() :] else data


def is_mail(data: bytes) -> bool:
    return bool(_STARTS_LIKE_MAIL.match(data))


def has_cr_line_ends(data: bytes) -> bool:
    """As on old Macs. No line of mail is longer than 998 bytes."""
    return data.find(b"\n", 0, 1000) < 0 and data.count(b"\r", 0, 1000) > 1


def split_header(raw: bytes) -> tuple[bytes, int]:
    """The header, and where the body starts."""
    end = _END_OF_HEADER.search(raw)
    return (raw[: end.start() + 1], end.end()) if end else (raw, len(raw))
