"""Every command and its flags. A flag named like a setting overrides that setting."""

import argparse
from typing import NoReturn

from .. import __version__
from ..config import without_password

_PATH = "a maildir, a folder of message files, an mbox or one message"
_SOURCE = f"{_PATH}; or imaps://USER@HOST/FOLDER"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"milterspam: {without_password(message)}\nSee `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="milterspam",
        description="A spam filter that learns from your own spam and ham (good mail).",
        epilog="New here? `milterspam demo` shows it at work, and `milterspam setup` installs it.",
    )
    parser.add_argument("--version", action="version", version=f"milterspam {__version__}")
    parser.add_argument("--config", metavar="FILE", help="also taken after any command")
    parser.add_argument("--quiet", action="store_true", help="print only trouble")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *shared: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        unset, add = argparse.SUPPRESS, sub.add_argument
        add(
            "--config",
            metavar="FILE",
            default=unset,
            help="default: /etc/milterspam/milterspam.yaml",
        )
        add("--quiet", action="store_true", default=unset, help="print only trouble")
        if "model" in shared:
            add("--model", metavar="FILE", help="default: /var/lib/milterspam/model")
        if "socket" in shared:
            add("--socket", metavar="SPEC", help="unix:PATH, inet:HOST:PORT or inet:PORT@HOST")
        if "json" in shared:
            add("--json", action="store_true", help="print JSON")
        if "history" in shared:
            add("--history", metavar="FILE", help="default: in a folder beside the model")
        if "recipient" in shared:
            add(
                "--recipient",
                metavar="ADDRESS",
                action="append",
                default=[],
                help="judge it by this user's rules and taste; may be repeated",
            )
        if "mta" in shared:
            add("--postfix", metavar="DIR", help="Postfix's config folder, if not the usual one")
            add("--sendmail", metavar="FILE", help="sendmail.cf, if not /etc/mail/sendmail.cf")
            add("--dovecot", metavar="FILE", help="dovecot.conf, if not the usual one")
        if "mail" in shared:
            for flag in "--spam", "--ham":
                add(flag, metavar="PATH", action="extend", nargs="+", default=[], help=_SOURCE)
            add(
                "--mailboxes",
                metavar="SOURCE",
                action="append",
                help="a quoted glob, imaps://USER@HOST or doveadm:USERS, in place of the config's",
            )
            add("--selector", metavar="im-tfidf|tfidf|df|ig", help="how features are ranked")
            add("--features", metavar="K", help="how many are kept (default: 100000)")
            add("--weights", metavar="fitted|plain", help="plain is the paper's naive Bayes")
            add("--ham-budget", metavar="PERCENT", help="ham that may be tagged (default: 0.1)")
        return sub

    add = command(
        "train", "build a model from PATHs or the configured mailboxes", "model", "mail"
    ).add_argument
    add("--dry-run", action="store_true", help="list each folder, its role and counts")
    add("--force", action="store_true", help="go live even if the safety checks refuse")

    add = command(
        "serve", "run the milter, in the foreground", "model", "socket", "history"
    ).add_argument
    add("--spamd-socket", metavar="SPEC", help="also speak SpamAssassin's protocol here")
    add("--engine", metavar="builtin|pymilter", help="default: builtin")
    add("--workers", metavar="N", help="processes that score mail (default: 1)")
    add("--reject-score", metavar="S", help="refuse mail with this score or more")
    add("--observe", action="store_const", const="true", help="only write X-Milterspam")

    add = command("check", "score stored mail", "model", "json", "recipient").add_argument
    add("paths", metavar="PATH", nargs="+", help=f"{_PATH}; - is standard input")

    explain = command(
        "explain", "show the clues behind one verdict", "model", "json", "recipient", "history"
    )
    add = explain.add_mutually_exclusive_group(required=True).add_argument
    add("file", metavar="FILE", nargs="?", help="one message; - is standard input")
    add("--id", metavar="ID", help="a queue id or Message-ID: the verdict as it was given")
    explain.add_argument(
        "--all", action="store_true", help="list every clue, not just the strongest"
    )

    add = command("history", "find past verdicts", "model", "json", "history").add_argument
    add("--id", metavar="ID", help="a queue id or Message-ID")
    for flag in "--sender", "--recipient":
        add(flag, metavar="X", help="an address, @domain, domain, or part of an address")
    add("--verdict", metavar="V", help="spam, ham, unsure, or an action such as rejected")
    add("--since", metavar="7d", help="how far back to look")
    add("--all", action="store_true", help="list every match, not just the latest")
    add("--summary", action="store_true", help="each day's volume, spam and corrections")
    add("--erase", metavar="RECIPIENT", help="remove all that is recorded of this recipient")

    add = command(
        "console", "serve the administrator's web page", "model", "socket", "mta", "history"
    ).add_argument
    add("--listen", metavar="[HOST:]PORT", default="8896", help="on loopback (default: 8896)")

    add = command("smtp", "try the running milter by SMTP, with no MTA", "socket").add_argument
    add("--listen", metavar="[HOST:]PORT", default="8025", help="on loopback (default: 8025)")
    add("--maildir", metavar="DIR", default="milterspam-mail", help="default: milterspam-mail")

    add = command("demo", "train, filter and reject, on bundled sample mail").add_argument
    add("--console", action="store_true", help="then show the web page, filled from that mail")
    add("--listen", metavar="[HOST:]PORT", default="8896", help="on loopback (default: 8896)")

    add = command(
        "evaluate", "show how it would have done on your mail", "model", "mail", "json"
    ).add_argument
    add("--report", metavar="FILE.html", help="also write a page with charts")

    add = command(
        "experiment", "run the paper's experiments on a corpus like PU1", "json"
    ).add_argument
    add("folder", metavar="DIR", help="holds part1 to part10; spam is named *spmsg*")
    add("--features", dest="sizes", metavar="50,100,...", help="default: 50 to all")
    add("--figures", metavar="DIR", help="draw the four figures here")

    learn = command("learn", "file a correction, which counts at once", "model", "json")
    label = learn.add_mutually_exclusive_group(required=True)
    label.add_argument("--spam", action="store_true", help="the mail is spam")
    label.add_argument("--ham", action="store_true", help="the mail is good")
    label.add_argument("--list", action="store_true", help="show the corrections, with their ids")
    label.add_argument("--undo", metavar="ID", nargs="+", help="take these corrections back")
    label.add_argument(
        "--pending",
        action="store_true",
        help="make corrections that a hook has spooled count at once",
    )
    learn.add_argument(
        "--mailbox",
        metavar="NAME",
        help="whose report it is (default: the administrator's, or else yours)",
    )
    learn.add_argument(
        "--attached",
        action="store_true",
        help="learn what is attached to a forward, not the forward",
    )
    learn.add_argument("paths", metavar="PATH", nargs="*", help="default: standard input")

    add = command(
        "setup", "write a config and print the steps left", "model", "socket", "mta"
    ).add_argument
    add(
        "--mailboxes",
        dest="globs",
        metavar="GLOB",
        action="append",
        help="in quotes, if they are not found",
    )

    command("status", "show what is loaded and how it is doing", "model", "socket", "json")
    command("doctor", "find what is wrong, and how to mend it", "model", "socket", "json", "mta")
    command("rollback", "put the previous model back", "model")
    return parser
