"""Encoded words, the sender, and the hosts that a message passed through."""

import base64

import pytest

from milterspam.reading import Reader
from milterspam.reading.headers import subject_and_sender
from milterspam.reading.hosts import site
from tests.rig.mail import html, tokens

STAND_IN = "Received: from helo (mail.example.net [203.0.113.9]) by milterspam\n"
BY_SENDMAIL = (
    "Received: from helo (mail.example.net [203.0.113.9])\n\tby mx.example.org (8.17.1/8.17.1)"
    " with SMTP id 104EkWab012345; Mon, 4 Jan 2027 14:46:32 GMT\n"
)


def raw(header):
    return f"{header}\n\nText\n".encode()


def read(header):
    return Reader().content(raw(header))


def route(line):
    found = tokens(raw(f"Received: {line}; 4 Jan 2027\nFrom: a@example.net"))
    return {token for token in found if token.startswith(("relay", "client-", "origin-"))}


@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        ("=?utf-8?q?one?==?utf-8?q?_two?=!", "one two!"),
        ("=?utf-8?b?b25lIHR3bw?=", "one two"),
        ("=?utf-8?b?b25l\n IHR3bw==?=", "one two"),
        ("=?utf-8?b?b24=?= =?utf-8?b?ZQ==?=", "one"),
        ("=?utf-8?q?one two?= three", "one two three"),
        ("=?utf-8?q?=6Fne =?utf-8?q?two?=", "one two"),
        ("=?utf-8*en?Q?one?=\n =?latin1?Q?two?=", "onetwo"),
        ("=?no-such?q?one?=", "one"),
        ("=?utf-8?q?=E5=8F?= =?UTF-8?q?=91?=", "发"),
        (f"=?cp932?B?{base64.b64encode('無料髙'.encode('cp932')).decode()}?=", "無料髙"),
        ("無料".encode("iso2022_jp").decode(), "無料"),
        ("2+2=? or =?a?", "2+2=? or =?a?"),
        ("one" + " " * 50_000 + "two", "one two"),
        ("=?utf-8?q?" + "_" * 5000 + "one?=", "one"),
    ],
    ids=lambda text: text[:30],
)
def test_encoded_words(subject, shown):
    assert read(f"Subject: {subject}").subject == shown


@pytest.mark.parametrize(
    ("field", "sender"),
    [
        ("A@Example.NET", "a@example.net"),
        ("Doe, Jo <a@example.net>", "a@example.net"),
        ("a@example.net (b@bank.example)", "a@example.net"),
        ("<a@example.net> (nested (<b@bank.example>) \\) c@bank.example)", "a@example.net"),
        ('"<b@bank.example> \\" (" <a@example.net>', "a@example.net"),
        ("b@bank.example <a@example.net>", "a@example.net"),
        ("=?utf-8?q?=3Cb=40bank.example=3E_=28?= <a@example.net>", "a@example.net"),
        ("Jo\n <o'a@example.net.>", "o'a@example.net"),
        ("=?utf-8?q?=3Cb=40bank.example=3E?=", ""),
        ("(b@bank.example)", ""),
        ('"b@bank.example"', ""),
        ('"b@bank.example"@example.net', ""),
        ('"Jo <b@bank.example>', ""),
        ("a@example.net, b@bank.example", ""),
        ("a@example.net, Jo <b@bank.example>", ""),
        ("<a@example.net> <b@bank.example>", ""),
        ("<b@bank.example> a@example.net", ""),
        ("a@example.net@bank.example", ""),
        ("a@example.net\nFrom: b@bank.example", ""),
        ("b@bank.example\nFROM : a@example.net", ""),
    ],
)
def test_the_sender_is_the_one_true_address(field, sender):
    content = read(f"From: {field}")
    assert content.sender == sender
    assert "from:bank.example" not in content.header_marks


def test_what_a_list_of_mail_shows():
    header = "From: =?utf-8?q?J=C3=B6?= <a@example.net>\nSubject: Hi\nMessage-ID: <1@a.example>"
    content = read(header)
    assert (content.author, content.message_id) == ("Jö <a@example.net>", "<1@a.example>")
    assert content.fields.get("subject") == "Hi"
    assert subject_and_sender(raw(header)) == ("Hi", "Jö <a@example.net>")


@pytest.mark.parametrize("order", [1, -1])
def test_neither_of_two_subjects_stands_for_the_other(order):
    content = read("\n".join(["Subject: minutes", "Subject: pills"][::order]))
    assert set(content.subject.split()) == set(content.hidden.split()) == {"minutes", "pills"}


def test_who_signed_it_and_where_replies_go():
    def marks(field):
        return tokens(raw(f"From: a@example.net\n{field}"))

    assert "claimed-dkim:example.net" in marks("DKIM-Signature: d=a.example.net;")
    assert "claimed-dkim:example.com" in marks("DKIM-Signature: v=1; d=example.com")
    assert {"reply-to:example.net", "reply-to:sender's site"} <= marks("Reply-To: b@a.example.net")
    assert {"reply-to:example.com", "reply-to:another site"} <= marks("Reply-To: <b@example.com>")


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("www.dhl.de", "dhl.de"),
        ("a.b.example.co.uk", "example.co.uk"),
        ("a.user.github.io", "user.github.io"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("mail.example.org.", "example.org"),
        ("203.0.113.9", "203.0.113.9"),
        ("a..b", "a..b"),
        ("", ""),
    ],
)
def test_sites_go_by_the_public_suffix_list(host, expected):
    assert site(host) == expected


def test_a_link_within_a_short_domain_shows_its_own_site():
    found = tokens(html('<a href="https://nolp.dhl.de/a">www.dhl.de</a>'))
    assert "link:dhl.de" in found
    assert "link:shows another site" not in found


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from mail.example.net ([203.0.113.9]) by mx with esmtp (Exim 4.96)", "mail.example.net"),
        (
            "from mail.example.net ([203.0.113.9]:41 helo=a.b)\n by mx (Exim 4.96)",
            "mail.example.net",
        ),
        (
            "from [203.0.113.9] (port=41 helo=[198.51.100.1]) by mx with esmtp (Exim 4.96)",
            "unknown",
        ),
        ("from mail.example.net ([203.0.113.9]) by mx (8.17.1/8.17.1)", "unknown"),
        ("from mail.example.net (203.0.113.9) by mx (10.0.0.1) with Microsoft SMTP", "unknown"),
        ("from [198.51.100.1] (203.0.113.9) by mx (10.0.0.1) with Microsoft SMTP", "unknown"),
        ("from unknown (HELO [198.51.100.1]) (203.0.113.9) by mx with SMTP", "unknown"),
    ],
)
def test_every_mta_gives_the_tokens_that_postfix_would(line, name):
    assert "relay:203.0.113.9" in route(line)
    assert route(line) == route(f"from helo ({name} [203.0.113.9]) by mx (Postfix)")


@pytest.mark.parametrize(
    ("address", "is_inside"),
    [
        *((a, True) for a in ("100.64.0.1", "100.127.9.9", "fe80::1%4", "2603:10b6:408:e6::15")),
        *((a, False) for a in ("100.63.0.1", "100.128.0.1", "2001:db8::1")),
    ],
)
def test_hops_inside_a_site_are_passed_over(address, is_inside):
    assert (not route(f"from a.example ({address}) by b with Microsoft SMTP Server")) == is_inside


@pytest.mark.parametrize("earlier", ["", "Received: from a (a.example [198.51.100.1]) by b\n"])
def test_what_sendmail_adds_after_the_milter_gives_no_token(earlier):
    added = (
        "Date: Mon, 4 Jan 2027 14:46:30 GMT\n"
        "Message-Id: <202701041446.104EkWab012345@mx.example.org>\n"
    )
    sent = f"{earlier}From: a@example.net\nSubject: Hi"
    assert tokens(raw(f"Return-Path: <>\n{BY_SENDMAIL}{added}{sent}")) == tokens(
        raw(STAND_IN + sent)
    )
    assert {"has:date", "has:message-id"} <= tokens(raw(f"{STAND_IN}{sent}\n{added}"))


def test_a_senders_own_date_in_that_place_reads_the_same_on_both_sides():
    sent = "Date: Mon, 4 Jan 2027 14:46:32 GMT\nFrom: a@example.net"
    assert tokens(raw(BY_SENDMAIL + sent)) == tokens(raw(STAND_IN + sent)) >= {"has:from"}
