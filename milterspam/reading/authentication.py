"""How well a message's author is known: by Authentication-Results (RFC 8601), and by its client.

A reported failure counts from any field, since forging one gains nothing. A pass counts only under
the site's own id, and only in the topmost field that reports that method: verifiers write above
whatever the sender wrote.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .fields import Fields, without_comments
from .hosts import site

_FIELD_CHARS = 4096
_QUOTED = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?', re.S)
_PLAIN_IN_QUOTES = re.compile(r'"[\w.@+/-]*"')
# OpenDKIM decodes a signature's tags into its field, where a blank or a semicolon, and then an
# equals sign, make a result of the sender's choosing. OpenDMARC believes it, and reports a pass.
_PLAIN = r"(?>(?:[\w.@+/-]++|=3D|=2[BE])*)"
_POSING_TAG = re.compile(rf";\s*+[adisADIS]\s*+=\s*+{_PLAIN}[^;][^;=]*+=", re.ASCII)
_RESULT = re.compile(r"\s*+(spf|dkim|dmarc)(?:/1)?\s*+=\s*+(\w+)")
_DOMAIN_OF = {
    "spf": re.compile(r"\ssmtp\.mailfrom=(\S+)"),
    "dkim": re.compile(r"\sheader\.[di]=(\S+)"),
    "dmarc": re.compile(r"\sheader\.from=(\S+)"),
}


class Origin(NamedTuple):
    address: str = ""  # of From, in lower case; empty unless there is one From with one address
    site: str = ""  # its registered domain
    client_site: str = ""  # that of the outside host which handed it over, if DNS confirmed it
    has_passed: bool = False  # the site's own verifier says so, of the author's domain
    has_failed: bool = False  # DMARC
    via: str = ""  # the client's site, or else its network, or "inside"

    @property
    def is_proven(self) -> bool:
        return not self.has_failed and (self.has_passed or self.client_site == self.site != "")


class Result(NamedTuple):
    method: str
    outcome: str
    site: str  # that was checked; empty if the field does not say


class Results(NamedTuple):
    own: Sequence[Result] = ()  # by the site's verifiers
    failures: Sequence[Result] = ()  # by anyone

    def origin(self, address: str, author_site: str, client_site: str, via: str) -> Origin:
        if not self.own and not self.failures:
            return Origin(address, author_site, client_site, False, False, via)
        # A list that puts its own address in From keeps reports on the first author.
        has_failed = any(
            method == "dmarc" and (checked == author_site or not checked or not author_site)
            for method, _, checked in self.failures
        )
        passed = {r.method for r in self.own if r.outcome == "pass" and r.site == author_site != ""}
        # The address that SPF checked is the sender's text: where DMARC was checked, that says.
        if any(result.method == "dmarc" for result in self.own):
            passed.discard("spf")
        return Origin(address, author_site, client_site, bool(passed), has_failed, via)


_NONE = Results()


def results(fields: Fields, authserv_id: str) -> Results:
    if not (values := fields.all_raw("authentication-results")):
        return _NONE
    own: list[Result] = []
    failures: list[Result] = []
    for value in values[:50]:
        value = value[:_FIELD_CHARS].lower()
        if "fail" in value or (authserv_id and authserv_id in value):
            # A quoted address is the sender's text, and may be made to look like a result.
            items = _QUOTED.sub(_defused, without_comments(value)).split(";")
            found = list(_results_in(items))
            failures += (result for result in found if result.outcome.endswith("fail"))
            # OpenDKIM may put a slash and the queue id after the id.
            if authserv_id and "".join(items[0].split()[:1]).partition("/")[0] == authserv_id:
                own += _news(found, own)
    if _POSING_TAG.search(";".join(["", *fields.all_raw("dkim-signature")])):
        return Results((), [Result("dmarc", "fail", "")])
    return Results(own, failures)


def _news(found: list[Result], above: list[Result]) -> list[Result]:
    """OpenDMARC copies the sender's addresses into its two fields unquoted, semicolons and all.

    So only a verifier that writes one field for everything may report several methods in it.
    """
    if found and (above or found[0].method == "dmarc"):
        found = [result for result in found if result.method == found[0].method]
    reported = {result.method for result in above}
    return [result for result in found if result.method not in reported]


def _defused(quoted: re.Match[str]) -> str:
    return quoted[0][1:-1] if _PLAIN_IN_QUOTES.fullmatch(quoted[0]) else "?"


def _results_in(items: list[str]) -> Iterator[Result]:
    for item in items:  # the first too, as Exchange writes no id
        if found := _RESULT.match(item):
            checked = _DOMAIN_OF[found[1]].search(item)
            domain = checked[1].rpartition("@")[2][:253] if checked else ""
            yield Result(found[1], found[2], site(domain))
