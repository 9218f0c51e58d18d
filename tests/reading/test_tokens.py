"""Words in many languages, and the tokens of headers and links."""

import subprocess
import sys

import pytest

from milterspam.reading import Reader
from milterspam.reading.words import DATE_WORDS
from tests.rig.mail import SPAM, html, message, tokens

RELAY = b"Received: from helo (mail.example.net [203.0.113.9])\n\tby mx.example.org; 1 Jan 2026\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Win $500 NOW", {"win", "$ 500", "now", "NOW (in capitals)"}),
        ("Guaranteed", {"guaranteed", "guara*"}),
        ("Crédit réservé", {"credit", "reserve"}),
        ("Бесплатная доставка", {"бесплатная", "доста*"}),
        ("代开发票", {"代开", "发票"}),
        ("無料プレゼント", {"無料", "プレ"}),
        ("무료 대출상담", {"무료", "대출", "상담"}),
        ("เงินด่วน", {"เง", "วน"}),
    ],
)
def test_words(text, expected):
    assert expected <= tokens(message(text))


def test_the_papers_preprocessing():
    raw = message("The lottery and 42: 我们的公司有发票。中華民國的電腦", subject="")
    found = tokens(raw, as_in_paper=True)
    assert {"lottery", "42", "公司", "发票", "電腦"} <= found
    assert not found & {"the", "and", "我们", "的"}


def test_no_dictionary_is_loaded_for_mail_without_chinese():
    code = (
        "import sys; from milterspam.reading import Reader;"
        "Reader(True).read(b'Subject: a\\n\\nlottery'); print('rjieba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"


@pytest.mark.parametrize(
    "added",
    [
        b"Return-Path: <a@example.net>\nDelivered-To: u@example.org\nX-Original-To: u@a.example\n",
        b"X-Spam: Yes\nX-SPAM-FLAG: YES\nX-Spam-Status: Yes, score=9\nX-Milterspam: Yes\n",
        b"X-Bogosity: Spam\nX-Virus-Scanned: a\nX-Rspamd-Queue-Id: 1\nAuthentication-Results: a\n",
        b"Status: RO\nX-UID: 7\nX-Keywords: Junk\nContent-Length: 9\nX-TUID: a\nX-Sieve: a\n",
        b"Received: from mx (localhost [127.0.0.1]) by store with LMTP\n",
        b"Received: from a (a.lan [10.1.2.3]) by b\nReceived: from a ([IPv6:fd00::1]) by b\n",
        b"From sender@example.net Thu Jan  1 09:45:00 2026\n",
    ],
)
def test_what_delivery_and_filters_add_is_ignored(added):
    assert tokens(added + RELAY + SPAM) == tokens(RELAY + SPAM)


@pytest.mark.parametrize("tag", ["[SPAM]", "***SPAM***", "{Dubious}"])
def test_subject_tags_are_ignored(tag):
    tagged = message("Some text", f"{tag} Hello")
    assert tokens(tagged, subject_tag="{Dubious}") == tokens(message("Some text"))


def test_only_name_and_address_are_taken_from_a_received_line():
    other = b"Received: from [198.51.100.1] (mail.example.net [203.0.113.9]) by other id 77\n"
    assert tokens(other + SPAM) == tokens(RELAY + SPAM)
    assert {"relay:203.0.113.9", "relay:example.net"} <= tokens(RELAY + SPAM)


def test_dates_say_nothing():
    def written(date):
        return tokens(message(f"Sent on {date}", headers=f"Date: Mon, {date} 10:00:00 +0000\n"))

    assert written("12 Aug 2002") == written("25 Mar 2026")


def test_links():
    raw = html('<a href="http://bank.example@evil.example.co.uk:81/a">https://bank.example/</a>')
    assert {
        "link:example.co.uk",
        "link:has a user name",
        "link:has a port",
        "link:shows another site",
        "link:none to sender",
    } <= tokens(raw)


def test_every_key_has_a_name():
    read = Reader().read(RELAY + html("<p>FREE 发票 $5 <a href='https://a.example'>here</a>"))
    assert set(read.names()) == set(read.keys.tolist())


def test_every_date_word_is_one_token():
    assert tokens(message(" ".join(DATE_WORDS))) == tokens(message("1999"))


def test_an_emoji_is_not_a_capital():
    assert not [token for token in tokens(message("a gift 🎁")) if "capitals" in token]
