"""The settings: each one's type, default and meaning, stated once, and the YAML file's reader."""

import ipaddress
import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from .address import Address, parse_address
from .errors import UserError

DEFAULT_FILE = "/etc/milterspam/milterspam.yaml"
SPAM_SCORE = 5.0
SELECTORS = ("im-tfidf", "tfidf", "df", "ig")

SERVER_FORM = (
    "must be like imaps://USER@HOST, with any password in `imap_password_file` or in the "
    "environment variable MILTERSPAM_IMAP_PASSWORD"
)

_ONE_ADDRESS = "must be one plain address or @domain"

T = TypeVar("T")
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class RecipientRules(NamedTuple):
    """One entry of `recipients`. A score that is None is inherited; `none` makes it infinite."""

    name: str
    allowed_senders: tuple[str, ...] = ()
    blocked_senders: tuple[str, ...] = ()
    reject_score: float | None = None
    quarantine_score: float | None = None


def _nearest(word: str, choices: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word.lower().replace("-", "_"), choices, 1, 0)[0]


def _choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            nearest = _nearest(text, choices)
            raise ValueError(f"must be one of {', '.join(choices)}; did you mean {nearest}?")
        return text.lower()

    return parse


def _switch(text: str) -> bool:
    return _choice("true", "false", "yes", "no", "on", "off")(text) in ("true", "yes", "on")


def _number(low: float, high: float = math.inf, unit: str = "") -> Callable[[str], float]:
    def parse(text: str) -> float:
        digits = text.removesuffix(unit).strip()
        if not re.fullmatch(r"[-+]?\d*\.?\d+\.?", digits) or not low <= float(digits) <= high:
            span = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"must be a number, {span}, with a point for decimals")
        return float(digits)

    return parse


def _whole(low: int, high: int = 2**40) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"\+?\d+(_\d+)*", text) or not low <= int(text) <= high:
            span = f"{low} or more" if high == 2**40 else f"from {low} to {high}"
            raise ValueError(f"must be a whole number in plain digits, {span}")
        return int(text)

    return parse


def _mode(text: str) -> int:
    if not re.fullmatch(r"(0o?)?[0-7]{3}", text):
        raise ValueError("must be an octal mode such as 0660")
    return int(text, 8)


def _line(text: str) -> str:
    if not (text.isascii() and text.isprintable() and len(text) <= 400):
        raise ValueError("must be one line of ASCII, at most 400 characters")
    return text


def _reply(text: str) -> str:
    return re.sub(r"^550[ -](5\.7\.1 )?", "", _line(text))  # the codes are put before it anyway


def _port(text: str) -> Address:
    if (address := parse_address(text)).path:
        raise ValueError("must be inet:HOST:PORT")
    return address


def _network(text: str) -> Network:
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


def _mail_pattern(text: str) -> str:
    if not re.fullmatch(r"[^\s,;<>*@]*@?[^\s,;<>*@]+", text.removeprefix("*")):
        raise ValueError(f'{_ONE_ADDRESS}; write several as [a@example.org, "@example.net"]')
    return one_spelling(text.removeprefix("*"))


def _sender_pattern(text: str) -> str:
    if re.fullmatch(r"(\*@)?\*?(\.[^\s,;<>*@.]+)+", text):
        return one_spelling(text.lstrip("*@"))
    return _address_or_domain(text)


def _address_or_domain(text: str) -> str:
    if "@" not in text:  # a bare local part would let anyone at any domain through
        meant = f'"@{text.lstrip(".")}"' if "." in text else f"{text}@example.org"
        raise ValueError(f"{_ONE_ADDRESS}; did you mean {meant}?")
    return _mail_pattern(text)


def _authserv_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]*", text, re.ASCII):
        raise ValueError("must be the first word of the field, such as mx.example.org")
    return text.lower()


def _history(text: str) -> str:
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


def _source(text: str) -> str:
    if is_server(text) and not server_parts(text) and not re.match("doveadm:[^-?]", text):
        raise ValueError("must name users, as doveadm:* does" if "://" not in text else SERVER_FORM)
    return os.path.expanduser(text)


def _setting(default: T, parse: Callable[[str], Any], meaning: str) -> T:
    return field(default=default, metadata={"parse": parse, "meaning": meaning})


@dataclass(frozen=True)
class Config:
    model: str = _setting(
        "/var/lib/milterspam/model",
        os.path.expanduser,
        "The model file. Kept mail, corrections and the history are stored beside it.",
    )

    socket: Address = _setting(
        parse_address("inet:127.0.0.1:8895"),
        parse_address,
        "Where the milter listens: unix:PATH, inet:HOST:PORT or inet:PORT@HOST.",
    )
    socket_mode: int = _setting(0o660, _mode, "Mode of a unix socket, whatever the umask.")
    socket_group: str = _setting("", str, "Group of a unix socket, such as postfix.")
    spamd_socket: Address | None = _setting(
        None, parse_address, "Also speak SpamAssassin's protocol here, for spamc and Exim."
    )
    spamd_tell: bool = _setting(
        False, _switch, "Take corrections from `spamc -L`. Whoever can connect can then teach."
    )
    engine: str = _setting(
        "builtin",
        _choice("builtin", "pymilter"),
        "What speaks the milter protocol: builtin, or pymilter (libmilter).",
    )
    workers: int = _setting(1, _whole(1, 256), "Processes that score mail (builtin engine).")
    max_connections: int = _setting(
        1000, _whole(1), "Open connections for each worker. Further ones are closed at once."
    )
    idle_seconds: float = _setting(
        7200.0, _number(1), "A connection is closed after this many seconds of silence."
    )
    max_buffered_bytes: int = _setting(
        64 * 2**20,
        _whole(2**17),
        "Mail held in memory by each worker. Past it, large messages wait in temporary files.",
    )
    max_message_bytes: int = _setting(
        16 * 2**20, _whole(2**12), "Bytes of a message that are read."
    )
    metrics: Address | None = _setting(
        None, _port, "Serve Prometheus metrics here, such as inet:127.0.0.1:9895."
    )
    history: str = _setting(
        "auto", _history, "The SQLite file of verdicts: a path, auto (beside the model), or none."
    )
    history_days: int = _setting(30, _whole(1, 36500), "Days that a verdict stays in the history.")
    history_subjects: bool = _setting(
        True, _switch, "Keep the Subject and strongest clues of spam in the history."
    )
    max_history_bytes: int = _setting(
        2**31,
        _whole(2**16),
        "The history's greatest size. Past it, the oldest verdicts are deleted.",
    )

    reject_score: float | None = _setting(
        None, _number(SPAM_SCORE), "Refuse mail with this score or more. `evaluate` suggests one."
    )
    reject_text: str = _setting("Message refused as spam", _reply, "The text after 550 5.7.1.")
    quarantine_score: float | None = _setting(
        None, _number(SPAM_SCORE), "Put mail with this score or more in the MTA's hold queue."
    )
    subject_tag: str = _setting(
        "", _line, "Text to put before the Subject of spam. It breaks DKIM signatures."
    )
    observe: bool = _setting(
        False, _switch, "Write only X-Milterspam and never reject: for use beside another filter."
    )
    exempt_recipients: tuple[str, ...] = _setting(
        ("postmaster", "abuse"),
        _mail_pattern,
        "Mail to these is tagged, never rejected or held: local parts, addresses or @domains.",
    )
    allowed_senders: tuple[str, ...] = _setting(
        (), _sender_pattern, "Senders whose mail passes unscored: addresses, @domains or .domains."
    )
    blocked_senders: tuple[str, ...] = _setting(
        (), _sender_pattern, "Senders whose mail is spam: addresses, @domains or .domains."
    )
    recipients: tuple[RecipientRules, ...] = _setting(
        (),
        _address_or_domain,
        "Sender lists, reject_score and quarantine_score for one address or @domain.",
    )
    authserv_id: str = _setting(
        "", _authserv_id, "Your verifiers' name in Authentication-Results. Only their passes count."
    )
    trusted_networks: tuple[Network, ...] = _setting(
        (_network("127.0.0.0/8"), _network("::1")),
        _network,
        "Clients whose mail passes unscored, as that of SASL users does.",
    )
    score_logins: bool = _setting(
        False, _switch, "Score SASL users' mail for the log and the metrics, without marking it."
    )
    login_quarantine_score: float | None = _setting(
        None, _number(SPAM_SCORE), "Score SASL users' mail, and hold it at this score or more."
    )

    mailboxes: tuple[str, ...] = _setting(
        (),
        _source,
        "Where to train from: globs such as /home/*/Maildir, imaps://USER@HOST or doveadm:USERS.",
    )
    spam_traps: tuple[str, ...] = _setting(
        (), _source, "Mailboxes that receive only spam: by name, or given as in `mailboxes`."
    )
    imap_password_file: str = _setting(
        "",
        os.path.expanduser,
        "A file with the IMAP password, in place of $MILTERSPAM_IMAP_PASSWORD.",
    )
    imap_master_user: str = _setting("", str, "The IMAP login that may read every user's mail.")
    imap_users_file: str = _setting(
        "",
        os.path.expanduser,
        "A file of the logins that imaps://*@HOST stands for, one to a line.",
    )
    imap_ca_file: str = _setting(
        "", os.path.expanduser, "Certificates to trust for IMAP, in place of the system's."
    )
    junk_folders: tuple[str, ...] = _setting(
        (), str, "Folders that hold spam, besides Junk and its usual translations."
    )
    ham_folders: tuple[str, ...] = _setting(
        (), str, "Folders or globs whose read mail is good (ham), besides the inbox and Archive."
    )
    ham_budget: float = _setting(
        0.1, _number(0.001, 10, "%"), "The percentage of good mail that may be tagged."
    )
    max_messages: int = _setting(
        100_000,
        _whole(10),
        "A limit on spam to train on, and on ham. The largest mailbox's oldest is left out first.",
    )
    keep_spam_days: int = _setting(
        180,
        _whole(0),
        "Days that a copy of spam is kept for training after it leaves Junk. 0 keeps none.",
    )
    keep_ham_days: int = _setting(
        365, _whole(1), "Days that a copy of good mail given to `learn` is kept for training."
    )
    max_kept_bytes: int = _setting(
        2**31,
        _whole(0),
        "A limit on those copies. The largest mailbox's oldest copies are deleted first.",
    )
    model_group: str = _setting(
        "milterspam",
        str,
        "The model file's group, so that the daemon can read it. Ignored if it does not exist.",
    )
    selector: str = _setting(
        "im-tfidf", _choice(*SELECTORS), "How features are ranked: im-tfidf, tfidf, df or ig."
    )
    features: int = _setting(
        100_000, _whole(1), "The most features (words and other clues) that a model keeps."
    )
    weights: str = _setting(
        "fitted",
        _choice("fitted", "plain"),
        "fitted (logistic regression), or plain (naive Bayes).",
    )

    @property
    def history_file(self) -> str:
        """Empty where none is kept."""
        return f"{self.model}.history/history.sqlite" if self.history == "auto" else self.history

    @cached_property
    def recipients_by_name(self) -> Mapping[str, RecipientRules]:
        return {entry.name: entry for entry in self.recipients}

    def part(self, kind: type[T]) -> T:
        """The few settings that one part uses: `kind` is a NamedTuple with their names."""
        return kind(*(getattr(self, name) for name in kind._fields))  # type: ignore[attr-defined]


SETTINGS = {setting.name: setting for setting in fields(Config)}


def load(path: str | None, flags: Mapping[str, str] | None = None) -> Config:
    """The defaults, under the file (if there is one), under the flags."""
    path = path or (DEFAULT_FILE if os.path.lexists(DEFAULT_FILE) else None)
    return Config(**(_read(path) if path else {}) | parse_flags(flags or {}))


def parse_flags(flags: Mapping[str, str]) -> dict[str, Any]:
    def parsed(key: str, given: str | list[str]) -> Any:
        if isinstance(given, list):
            return tuple(parsed(key, text) for text in given)
        return _parse(key, given, "--" + key.replace("_", "-"))

    return {key: parsed(key, given) for key, given in flags.items()}


def _parse(key: str, text: str, where: str) -> Any:
    if SETTINGS[key].default in (None, "") and text.strip().lower() == "none":
        return SETTINGS[key].default
    try:
        return SETTINGS[key].metadata["parse"](text.strip())
    except ValueError as error:
        raise UserError(f"{where}: {without_password(text)!r} {error}") from None


def _read(path: str) -> dict[str, Any]:
    """Values are taken as typed: YAML's own guesses would read 0660 as 432 and `no` as false."""
    import yaml

    with open(path, "rb") as file:
        try:
            document = yaml.compose(file.read(), yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            where = f"{path}, line {mark.line + 1 if mark else '?'}"
            hint = _likely_cause(mark.buffer or "", mark.line) if mark else ""
            raise UserError(f"{where}: not valid YAML: {error.problem}{hint}") from None
        except yaml.YAMLError as error:
            raise UserError(
                f"{path}: save it as UTF-8 text: {str(error).splitlines()[0]}"
            ) from None
    if document is None or document.tag.endswith(":null"):
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise UserError(
            f"{path}: expected lines of the form `key: value`, with a space after the colon"
        )
    return _values(document, tuple(SETTINGS), path)


def _values(mapping: Any, keys: tuple[str, ...], path: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, node in mapping.value:
        key, where = str(name.value), f"{path}, line {name.start_mark.line + 1}"
        if key in SETTINGS and key not in keys:
            raise UserError(f"{where}: {key} is for the whole site; here go {', '.join(keys)}")
        if key not in keys:
            nearest = _nearest(key, keys)
            raise UserError(
                f"{where}: unknown key {without_password(key)!r}; did you mean {nearest}?"
            )
        if key in values:
            raise UserError(f"{where}: {key} is set twice; keep one")
        if key == "recipients":
            values[key] = _recipients(node, path)
        else:
            values[key] = _value(key, node, f"{where}: {key}")
    return values


def _recipients(mapping: Any, path: str) -> tuple[RecipientRules, ...]:
    def entries(node: Any) -> Any:
        if node.id == "mapping" or node.tag.endswith(":null") or not node.value:
            return node.value if node.id == "mapping" else []
        raise UserError(
            f"{path}, line {node.start_mark.line + 1}: under recipients go addresses or "
            '"@domains", each with a colon and with its own keys indented below it, and no dashes'
        )

    found: dict[str, RecipientRules] = {}
    for name, node in entries(mapping):
        where = f"{path}, line {name.start_mark.line + 1}: recipients"
        if name.value in RecipientRules._fields[1:]:
            raise UserError(f"{where}: {name.value} goes below an address; indent it further")
        whom = _parse("recipients", str(name.value), where)
        if whom in found:
            raise UserError(f"{where}: {whom} is set twice; keep one")
        if node.tag.endswith(":null"):  # rules that lost their indent would hold for the whole site
            raise UserError(f"{where}: {whom} has no rules; indent them below it, or take it out")
        own = _values(node, RecipientRules._fields[1:], path) if entries(node) else {}
        for key, value in entries(node):
            if own[key.value] is None and not value.tag.endswith(":null"):
                own[key.value] = math.inf
        found[whom] = RecipientRules(whom, **own)
    return tuple(found.values())


def _likely_cause(text: str, line: int) -> str:
    if "\xa0" in text:
        return "; the file holds no-break spaces, as pasted text does: retype them as plain spaces"
    if re.match(r" *\t", text.splitlines()[line]):
        return "; indent with spaces, not tabs"
    if re.search(r"[\s\[,][@*]", text.splitlines()[line]):
        return "; put quotes around a value that starts with @ or *"
    return ""


def _value(key: str, node: Any, where: str) -> Any:
    default = SETTINGS[key].default
    takes_list = isinstance(default, tuple) and not isinstance(default, Address)
    if node.tag.endswith(":null"):
        return () if takes_list else default
    items = node.value if takes_list and node.id == "sequence" else [node]
    if any(item.id != "scalar" for item in items):
        shape = "a list of plain values" if takes_list else "one plain value"
        raise UserError(f"{where} takes {shape}; put quotes around text with [, {{ or a colon")
    parsed = tuple(_parse(key, item.value, where) for item in items)
    return parsed if takes_list else parsed[0]
