"""The kinds of value that a setting takes. Each parser raises ValueError with what it must be."""

import ipaddress
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..address import Address, parse_address

SERVER_FORM = (
    "must be like imaps://USER@HOST, with any password in `imap_password_file` or in the "
    "environment variable MILTERSPAM_IMAP_PASSWORD"
)

_ONE_ADDRESS = "must be one plain address or @domain"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class RecipientRules(NamedTuple):
    """One entry of `recipients`. A score that is None is inherited; `none` makes it infinite."""

    name: str
    allowed_senders: tuple[str, ...] = ()
    blocked_senders: tuple[str, ...] = ()
    reject_score: float | None = None
    quarantine_score: float | None = None


def closest(word: str, choices: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word.lower().replace("-", "_"), choices, 1, 0)[0]


def as_choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            nearest = closest(text, choices)
            raise ValueError(f"must be one of {', '.join(choices)}; did you mean {nearest}?")
        return text.lower()

    return parse


def as_switch(text: str) -> bool:
    return as_choice("true", "false", "yes", "no", "on", "off")(text) in ("true", "yes", "on")


def as_number(low: float, high: float = math.inf, unit: str = "") -> Callable[[str], float]:
    def parse(text: str) -> float:
        digits = text.removesuffix(unit).strip()
        if not re.fullmatch(r"[-+]?\d*\.?\d+\.?", digits) or not low <= float(digits) <= high:
            span = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"must be a number, {span}, with a point for decimals")
        return float(digits)

    return parse


def as_whole(low: int, high: int = 2**40) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"\+?\d+(_\d+)*", text) or not low <= int(text) <= high:
            span = f"{low} or more" if high == 2**40 else f"from {low} to {high}"
            raise ValueError(f"must be a whole number in plain digits, {span}")
        return int(text)

    return parse


def as_mode(text: str) -> int:
    if not re.fullmatch(r"(0o?)?[0-7]{3}", text):
        raise ValueError("must be an octal mode such as 0660")
    return int(text, 8)


def as_line(text: str) -> str:
    if not (text.isascii() and text.isprintable() and len(text) <= 400):
        raise ValueError("must be one line of ASCII, at most 400 characters")
    return text


def as_reply(text: str) -> str:
    return re.sub(r"^550[ -](5\.7\.1 )?", "", as_line(text))  # the codes are put before it anyway


def as_port(text: str) -> Address:
    if (address := parse_address(text)).path:
        raise ValueError("must be inet:HOST:PORT")
    return address


def as_network(text: str) -> Network:
    try:
        return ipaddress.ip_network(text.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        raise ValueError("must be an address or a network, such as 192.0.2.0/24") from None


def one_spelling(address: str) -> str:
    """In lower case, with its domain in Punycode and without a final dot."""
    local, at, domain = address.lower().rstrip(".").rpartition("@")
    if not domain.isascii() and "." in domain:
        with suppress(UnicodeError):
            domain = ".".join(label.encode("idna").decode() for label in domain.split("."))
    return f"{local}{at}{domain}"


def as_mail_pattern(text: str) -> str:
    if not re.fullmatch(r"[^\s,;<>*@]*@?[^\s,;<>*@]+", text.removeprefix("*")):
        raise ValueError(f'{_ONE_ADDRESS}; write several as [a@example.org, "@example.net"]')
    return one_spelling(text.removeprefix("*"))


def as_sender_pattern(text: str) -> str:
    if re.fullmatch(r"(\*@)?\*?(\.[^\s,;<>*@.]+)+", text):
        return one_spelling(text.lstrip("*@"))
    return as_address_or_domain(text)


def as_address_or_domain(text: str) -> str:
    if "@" not in text:  # a bare local part would let anyone at any domain through
        meant = f'"@{text.lstrip(".")}"' if "." in text else f"{text}@example.org"
        raise ValueError(f"{_ONE_ADDRESS}; did you mean {meant}?")
    return as_mail_pattern(text)


def as_authserv_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]*", text, re.ASCII):
        raise ValueError("must be the first word of the field, such as mx.example.org")
    return text.lower()


def as_history(text: str) -> str:
    if text.lower() in ("none", "false", "no", "off"):
        return ""
    return "auto" if text.lower() in ("auto", "true", "yes", "on") else os.path.expanduser(text)


def is_server(entry: str) -> bool:
    """Whether it names mail that is reached through IMAP, and not as files."""
    return bool(re.match(r"[A-Za-z][A-Za-z0-9]*://|doveadm:", entry))


def server_parts(address: str) -> re.Match[str] | None:
    return re.fullmatch(
        r"(?P<scheme>(?i:imaps?))://(?P<user>[^:/?\s]+)@(?P<host>[\w.-]+|\[[\da-fA-F:]+\])"
        r"(?::(?P<port>[1-5]?\d{1,4}|6[0-5]\d{3})(?![^@?]*@))?(?:/(?P<folder>[^?]*))?"
        r"(?:\?(?P<query>password_file=[^&]+))?",
        address,
    )


def without_password(text: str) -> str:
    """For an address that was given with one all the same."""
    return re.sub(r"(?s)(://[^:/]*:).*(?=@)|((?i:[?&;]pass(?:word)?=)).*", r"\1\2***", text)


def as_source(text: str) -> str:
    if is_server(text) and not server_parts(text) and not re.match("doveadm:[^-?]", text):
        raise ValueError("must name users, as doveadm:* does" if "://" not in text else SERVER_FORM)
    return os.path.expanduser(text)
