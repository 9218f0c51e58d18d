"""Tokens from links and pictures: where they lead, and whether that is where they seem to lead."""

import re

from . import limits
from .hosts import rough, shape, site

_URL = re.compile(r"\s*(?:https?:)?//([^/?#\s@]*+@)?([\w.%-]*+)(:\d+)?", re.I)
_IN_TEXT = re.compile(r"://[^\s<>\"]+")
_SHOWN_HOST = re.compile(r"\s*(?:https?://|www\.)([\w.-]+)", re.I)


def in_text(text: str) -> list[tuple[str, str]]:
    return [(url[1:], "") for url in _IN_TEXT.findall(text)[: limits.LINKS]]


def marks(links: list[tuple[str, str]], pictures: list[str], sender_site: str) -> list[str]:
    marks, hosts = [], set()
    for target, label in dict.fromkeys(links[: limits.LINKS]):
        url = _URL.match(target, 0, 500)
        if not url:
            if scheme := target[:12].partition(":")[1] and target[:12].partition(":")[0]:
                marks.append(f"link:{scheme.lower()}:")
            continue
        user, host, port = url.groups()
        hosts.add(host := host.lower().rstrip("."))
        if user:
            marks.append("link:has a user name")
        if port:
            marks.append("link:has a port")
        if label and (shown := _SHOWN_HOST.match(label)) and site(shown[1].lower()) != site(host):
            marks.append("link:shows another site")
    sites = set(map(site, hosts))
    marks += [f"link:{name}" for name in hosts | sites]
    marks += [f"link:.{name.rpartition('.')[2]}" for name in sites]
    marks += [f"link-shape:{shape(host)}" for host in hosts]
    if hosts:
        marks += f"links:{rough(len(links))}", f"link-sites:{rough(len(sites))}"
        if sender_site:
            marks.append("link:sender's site" if sender_site in sites else "link:none to sender")
    if pictures:
        marks.append(f"pictures:{rough(len(pictures))}")
        sources = {url[2].lower() for source in pictures if (url := _URL.match(source, 0, 200))}
        marks += [f"picture:{site(host)}" for host in sources]
    return marks
