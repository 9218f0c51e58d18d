"""Each setting's type, default and meaning, stated once."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

from ..address import Address, parse_address
from .values import (
    Network,
    RecipientRules,
    as_address_or_domain,
    as_authserv_id,
    as_choice,
    as_history,
    as_line,
    as_mail_pattern,
    as_mode,
    as_network,
    as_number,
    as_port,
    as_reply,
    as_sender_pattern,
    as_source,
    as_switch,
    as_whole,
)

SPAM_SCORE = 5.0
SELECTORS = ("im-tfidf", "tfidf", "df", "ig")

T = TypeVar("T")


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
    socket_mode: int = _setting(0o660, as_mode, "Mode of a unix socket, whatever the umask.")
    socket_group: str = _setting("", str, "Group of a unix socket, such as postfix.")
    spamd_socket: Address | None = _setting(
        None, parse_address, "Also speak SpamAssassin's protocol here, for spamc and Exim."
    )
    spamd_tell: bool = _setting(
        False, as_switch, "Take corrections from `spamc -L`. Whoever can connect can then teach."
    )
    engine: str = _setting(
        "builtin",
        as_choice("builtin", "pymilter"),
        "What speaks the milter protocol: builtin, or pymilter (libmilter).",
    )
    workers: int = _setting(1, as_whole(1, 256), "Processes that score mail (builtin engine).")
    max_connections: int = _setting(
        1000, as_whole(1), "Open connections for each worker. Further ones are closed at once."
    )
    idle_seconds: float = _setting(
        7200.0, as_number(1), "A connection is closed after this many seconds of silence."
    )
    max_buffered_bytes: int = _setting(
        64 * 2**20,
        as_whole(2**17),
        "Mail held in memory by each worker. Past it, large messages wait in temporary files.",
    )
    max_message_bytes: int = _setting(
        16 * 2**20, as_whole(2**12), "Bytes of a message that are read."
    )
    metrics: Address | None = _setting(
        None, as_port, "Serve Prometheus metrics here, such as inet:127.0.0.1:9895."
    )
    history: str = _setting(
        "auto", as_history, "The SQLite file of verdicts: a path, auto (beside the model), or none."
    )
    history_days: int = _setting(
        30, as_whole(1, 36500), "Days that a verdict stays in the history."
    )
    history_subjects: bool = _setting(
        True, as_switch, "Keep the Subject and strongest clues of spam in the history."
    )
    max_history_bytes: int = _setting(
        2**31,
        as_whole(2**16),
        "The history's greatest size. Past it, the oldest verdicts are deleted.",
    )

    reject_score: float | None = _setting(
        None, as_number(SPAM_SCORE), "Refuse mail with this score or more. `evaluate` suggests one."
    )
    reject_text: str = _setting("Message refused as spam", as_reply, "The text after 550 5.7.1.")
    quarantine_score: float | None = _setting(
        None, as_number(SPAM_SCORE), "Put mail with this score or more in the MTA's hold queue."
    )
    subject_tag: str = _setting(
        "", as_line, "Text to put before the Subject of spam. It breaks DKIM signatures."
    )
    observe: bool = _setting(
        False, as_switch, "Write only X-Milterspam and never reject: for use beside another filter."
    )
    exempt_recipients: tuple[str, ...] = _setting(
        ("postmaster", "abuse"),
        as_mail_pattern,
        "Mail to these is tagged, never rejected or held: local parts, addresses or @domains.",
    )
    allowed_senders: tuple[str, ...] = _setting(
        (),
        as_sender_pattern,
        "Senders whose mail passes unscored: addresses, @domains or .domains.",
    )
    blocked_senders: tuple[str, ...] = _setting(
        (), as_sender_pattern, "Senders whose mail is spam: addresses, @domains or .domains."
    )
    recipients: tuple[RecipientRules, ...] = _setting(
        (),
        as_address_or_domain,
        "Sender lists, reject_score and quarantine_score for one address or @domain.",
    )
    authserv_id: str = _setting(
        "",
        as_authserv_id,
        "Your verifiers' name in Authentication-Results. Only their passes count.",
    )
    trusted_networks: tuple[Network, ...] = _setting(
        (as_network("127.0.0.0/8"), as_network("::1")),
        as_network,
        "Clients whose mail passes unscored, as that of SASL users does.",
    )
    score_logins: bool = _setting(
        False, as_switch, "Score SASL users' mail for the log and the metrics, without marking it."
    )
    login_quarantine_score: float | None = _setting(
        None, as_number(SPAM_SCORE), "Score SASL users' mail, and hold it at this score or more."
    )

    mailboxes: tuple[str, ...] = _setting(
        (),
        as_source,
        "Where to train from: globs such as /home/*/Maildir, imaps://USER@HOST or doveadm:USERS.",
    )
    spam_traps: tuple[str, ...] = _setting(
        (), as_source, "Mailboxes that receive only spam: by name, or given as in `mailboxes`."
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
        0.1, as_number(0.001, 10, "%"), "The percentage of good mail that may be tagged."
    )
    max_messages: int = _setting(
        100_000,
        as_whole(10),
        "A limit on spam to train on, and on ham. The largest mailbox's oldest is left out first.",
    )
    keep_spam_days: int = _setting(
        180,
        as_whole(0),
        "Days that a copy of spam is kept for training after it leaves Junk. 0 keeps none.",
    )
    keep_ham_days: int = _setting(
        365, as_whole(1), "Days that a copy of good mail given to `learn` is kept for training."
    )
    max_kept_bytes: int = _setting(
        2**31,
        as_whole(0),
        "A limit on those copies. The largest mailbox's oldest copies are deleted first.",
    )
    model_group: str = _setting(
        "milterspam",
        str,
        "The model file's group, so that the daemon can read it. Ignored if it does not exist.",
    )
    selector: str = _setting(
        "im-tfidf", as_choice(*SELECTORS), "How features are ranked: im-tfidf, tfidf, df or ig."
    )
    features: int = _setting(
        100_000, as_whole(1), "The most features (words and other clues) that a model keeps."
    )
    weights: str = _setting(
        "fitted",
        as_choice("fitted", "plain"),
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
