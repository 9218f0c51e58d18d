"""Settings that are valid, but can hardly be meant."""

from collections.abc import Iterator

from publicsuffixlist import PublicSuffixList

from ..config import Config
from .findings import Finding, warning


def slips(config: Config) -> Iterator[Finding]:
    for entry in config.exempt_recipients:
        if "@" not in entry and "." in entry and _is_domain(entry):
            text = f"{entry} in exempt_recipients is taken for the part before the @"
            yield warning("settings", text, f'for the whole domain, write "@{entry}"')
    held, refused = config.quarantine_score, config.reject_score
    if held is not None and refused is not None and held >= refused:
        text = f"nothing is ever held: quarantine_score is {held:g}, and reject_score {refused:g}"
        yield warning("settings", text, "put quarantine_score below reject_score")


def _is_domain(name: str) -> bool:
    """Unlike john.smith."""
    return bool(PublicSuffixList(accept_unknown=False).privatesuffix(name))
