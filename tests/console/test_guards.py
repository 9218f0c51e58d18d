"""Who may see the console, and what it makes of bad input."""

from urllib.parse import urlsplit

import pytest

from milterspam import config
from milterspam.console.app import _prose
from milterspam.console.remedies import remedies
from milterspam.history.file import BLOCK
from tests.rig.console import console, get
from tests.rig.history import entry, file_of, fill
from tests.rig.mail import HAM, SPAM
from tests.rig.processes import Daemon, run


def test_it_takes_the_secret_and_a_local_host_name(model):
    fill(model, [entry("A", sender="private@example.net", author="")])
    with console(model) as url, console(model) as other:
        port, secret = urlsplit(url).port, urlsplit(url).path
        assert secret != urlsplit(other).path
        for host in f"127.0.0.1:{port}", "localhost:9000":
            assert "private@" in get(f"{url}messages", Host=host)[1]
        for host in f"rebound.example:{port}", "localhost.rebound.example", "":
            assert get(f"{url}messages", Host=host)[0] == 403
        for path in "/", "/messages", "/static/console.css", f"{secret[:-2]}/", "/%C3%A9/":
            assert get(url.replace(secret, path))[0] == 403
        assert get(f"{url}messages/1", "POST")[0] == 405
        assert "--listen" in run("console", "--listen", port, "--model", model, expect=1).stderr


def test_it_listens_only_on_loopback():
    assert "loopback" in run("console", "--listen", "0.0.0.0:8896", expect=1).stderr


def test_odd_addresses_and_a_damaged_history_get_a_plain_answer(model):
    fill(model, [entry(f"Q{n}") for n in range(BLOCK + 1)])
    with console(model) as url:
        for query in "before=x", "before=-5", f"before={10**30}", "hours=x", "q=%00%25", "q=%3C%3E":
            assert get(f"{url}messages?{query}")[0] == 200
        for path in "messages/99999", f"messages/{10**30}", "nowhere":
            assert get(url + path)[0] == 404
        file_of(model).write_bytes(b"rubbish" * 999)
        assert all("not a database" in get(url + path)[1] for path in ("", "messages"))


def lines_of(record):
    return {
        remedy.title: remedy.lines for remedy in remedies(record, lambda *words: " ".join(words))
    }


def test_no_sender_is_offered_to_allow_where_that_would_do_nothing():
    from_spamc = entry("", verdict="spam", sender="", client_address="", author="a@example.net")
    assert list(lines_of(from_spamc)) == ["Teach the filter"]
    assert "Block the sender for everyone" in lines_of(from_spamc._replace(verdict="ham"))


def test_a_correction_that_got_it_tagged_can_be_undone():
    clues = ("(like the spam in correction 3fa9c2d1e0)", 4.5, 0, 0), ("offer", 0.3, 57, 19)
    lines = lines_of(entry("A", verdict="spam", clues=clues))
    assert lines["Undo the correction"] == "learn --undo 3fa9c2d1e0"


def test_prose_leaves_an_address_as_it_is():
    assert _prose("imaps://ann@host needs a password") == "imaps://ann@host needs a password."
    assert _prose("no folder matches") == "No folder matches."


@pytest.mark.parametrize("whom", ["this user", "everyone"])
def test_the_config_lines_change_the_verdict(model, tmp_path, whom):
    for raw, verdict, verb, answer in (SPAM, "spam", "Allow", "No"), (HAM, "ham", "Block", "Yes"):
        lines = lines_of(entry("A", verdict=verdict))[f"{verb} the sender for {whom}"]
        daemon = Daemon(tmp_path)
        daemon.config.write_text(f"model: {model}\nsocket: {daemon.spec}\n{lines}\n")
        config.load(str(daemon.config))
        with daemon:
            assert daemon.status_of(raw).startswith(answer)


@pytest.mark.parametrize(
    "address",
    ["*@example.net", "@example.net", ".net", "-f@a.example", "a@b.example\n", "$(id)@a.b"],
)
def test_a_senders_text_gets_into_no_line_that_is_pasted(address):
    held = {"verdict": "spam", "action": "held", "sender": address, "author": address}
    assert address.strip() not in "".join(lines_of(entry("4F2A1C0DE", **held)).values())
    assert "Release it" not in lines_of(entry("ALL", **held))
