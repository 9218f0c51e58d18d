"""The settings, their values, and the file that holds them."""

from .file import DEFAULT_FILE, load, parse_flags
from .settings import SELECTORS, SETTINGS, SPAM_SCORE, Config
from .values import (
    SERVER_FORM,
    Network,
    RecipientRules,
    is_server,
    one_spelling,
    server_parts,
    without_password,
)

__all__ = [
    "DEFAULT_FILE",
    "SELECTORS",
    "SERVER_FORM",
    "SETTINGS",
    "SPAM_SCORE",
    "Config",
    "Network",
    "RecipientRules",
    "is_server",
    "load",
    "one_spelling",
    "parse_flags",
    "server_parts",
    "without_password",
]
