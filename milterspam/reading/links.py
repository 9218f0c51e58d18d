"""Tokens from links and pictures: where they lead, and whether that is where they seem to lead."""

import re

from . import allowance, limits
from .hosts import rough, shape, site

Link = tuple[str, str]  # its target, and the text shown for it

_URL = re.compile(r"\s*(?:https?:)?//([^/?#\s@]*+@)?([\w.%-]*+)(:\d+)?", re.I)
_IN_TEXT = re.compile(r"://[^\s<>\"]+")
_SHOWN_HOST = re.compile(r"\s*(?:https?://|www\.)([\w.-]+)", re.I)


def in_text(text: str) -> list[Link]:
    return [(url[1:], "") for url in _IN_TEXT.findall(text)] if "/" in text else []


def marks(links: list[Link], pictures: list[str], sender_site: str) -> list[str]:
    found, sites = _of_links(links)
    if sites:
        found += f"links:{_count(links)}", f"link-sites:{rough(len(sites))}"
        if sender_site:
            found.append("link:sender's site" if sender_site in sites else "link:none to sender")
    if pictures:
        found += f"pictures:{_count(pictures)}", *_of_pictures(pictures)
    return found


def places(links: list[Link], pictures: list[str]) -> list[str]:
    """Only where they lead, for those that are not shown."""
    return _of_links(links)[0] + _of_pictures(pictures)


def _of_links(links: list[Link]) -> tuple[list[str], set[str]]:
    """Their marks and their sites. The limit is on hosts, so that links to one cannot use it up."""
    found: list[str] = []
    all_hosts: dict[str, None] = {}
    for target, label in dict.fromkeys(links):
        url = _URL.match(target, 0, 500)
        if not url:
            if scheme := target[:12].partition(":")[1] and target[:12].partition(":")[0]:
                found.append(f"link:{scheme.lower()}:")
            continue
        user, host, port = url.groups()
        all_hosts[host := host.lower().rstrip(".")] = None
        if user:
            found.append("link:has a user name")
        if port:
            found.append("link:has a port")
        if label and (shown := _SHOWN_HOST.match(label)) and site(shown[1].lower()) != site(host):
            found.append("link:shows another site")
    hosts = allowance.ends(list(all_hosts), limits.LINKS)
    sites = set(map(site, hosts))
    found = allowance.ends(found, limits.LINKS)
    found += [f"link:{name}" for name in sites.union(hosts)]
    found += [f"link:.{name.rpartition('.')[2]}" for name in sites]
    found += [f"link-shape:{shape(host)}" for host in hosts]
    return found, sites


def _of_pictures(pictures: list[str]) -> list[str]:
    hosts = {url[2].lower(): None for source in pictures if (url := _URL.match(source, 0, 200))}
    return [f"picture:{site(host)}" for host in allowance.ends(list(hosts), limits.LINKS)]


def _count(items: list[Link] | list[str]) -> int:
    return rough(min(len(items), limits.LINKS))
