"""One text, one verdict, however it is packed or damaged."""

import base64
import binascii
import quopri

import pytest

from tests.rig.mail import (
    CHINESE_SPAM_TEXT,
    HAM_TEXT,
    SPAM_TEXT,
    html,
    message,
    multipart,
    part,
    tokens,
)

PICTURE = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(
    bytes(3 * 2**20)
)
BAD_BASE64 = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n=A!=\x00"


def encoded(body, encoding, charset="utf-8"):
    headers = (
        f"Content-Type: text/plain; charset={charset}\nContent-Transfer-Encoding: {encoding}\n"
    )
    return message(body, headers=headers)


def in_base64(text, codec="utf-8"):
    return base64.encodebytes(text.encode(codec))


def uuencoded(data):
    lines = b"".join(binascii.b2a_uu(data[at : at + 45]) for at in range(0, len(data), 45))
    return b"begin 644 text\n" + lines + b"`\nend"


def nested(inner, depth):
    for level in range(depth):
        inner = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n%b\n--%d--" % (
            (level, level, inner, level)
        )
    return multipart(inner)


FORMS = {
    "plain": message,
    "CRLF": lambda text: message(text).replace(b"\n", b"\r\n"),
    "base64": lambda text: encoded(in_base64(text), "BASE64"),
    "quoted-printable": lambda text: encoded(
        quopri.encodestring(text.encode()), "quoted-printable"
    ),
    "uuencode": lambda text: encoded(uuencoded(text.encode()), "x-uuencode"),
    "unknown encoding": lambda text: encoded(text, "plain"),
    "UTF-16": lambda text: encoded(in_base64(text, "utf-16"), "base64", "utf-16"),
    "UTF-16 with no mark": lambda text: encoded(in_base64(text, "utf-16-le"), "base64", "utf-16"),
    "UTF-7": lambda text: encoded(text.encode("utf-7"), "7bit", "utf-7"),
    "GBK called gb2312": lambda text: encoded(f"{text} 喆".encode("gbk"), "8bit", '"GB2312"'),
    "unknown charset": lambda text: encoded(text, "8bit", "no-such-thing"),
    "no charset": lambda text: message(text.encode("gbk"), headers=""),
    "HTML": lambda text: html(f"<html><body><p>{text}</p></body></html>"),
    "charset in a meta tag": lambda text: message(
        f'<meta charset="gbk"><p>{text}'.encode("gbk"), headers="Content-Type: text/html\n"
    ),
    "attached message": lambda text: multipart(b"Content-Type: message/rfc822\n\n" + message(text)),
    "attached in base64": lambda text: multipart(
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
        + base64.encodebytes(message(text))
    ),
    "in a digest": lambda text: multipart(
        b"\n" + encoded(in_base64(text), "base64"), kind="digest"
    ),
    "behind a large picture": lambda text: multipart(PICTURE, part(text)),
    "behind an inline picture": lambda text: html(
        f'<img src="data:image/png;base64,{"A" * 2**20}"><p>{text}'
    ),
    "behind blank lines": lambda text: message("\n" * 500_000 + text),
    "stray characters in base64": lambda text: encoded(
        in_base64(text).replace(b"\n", b"!*\n"), "base64"
    ),
    "base64 cut short": lambda text: encoded(
        in_base64(text + "    ").rstrip(b"=\n")[:-1], "base64"
    ),
    "base64 with a footer": lambda text: encoded(in_base64(text) + b"\n-- \nA list", "base64"),
    "base64 declared on plain text": lambda text: encoded(text, "base64"),
    "no boundary declared": lambda text: multipart(part(text)).replace(b'; boundary="cut"', b""),
    "no boundary in the body": lambda text: message(
        text, headers="Content-Type: multipart/mixed; boundary=gone\n"
    ),
    "no end": lambda text: multipart(part(text)).replace(b"--cut--", b""),
    "after a damaged part": lambda text: multipart(BAD_BASE64, part(text)),
    "after a part with no header": lambda text: multipart(b"\xff\xfe no header", part(text)),
    "raw 8-bit header": lambda text: b"X-Note: caf\xe9 \xff\n" + message(text),
    "lines ended by CR alone": lambda text: message(text).replace(b"\n", b"\r"),
    "no blank line": lambda text: b"Subject: Hello\n" + text.encode(),
    "deeply nested": lambda text: nested(part(text), 60),
    "after a flood of headers": lambda text: (
        b"X-A: b\n" * 5000 + encoded(in_base64(text), "base64")
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", [SPAM_TEXT, CHINESE_SPAM_TEXT], ids=["English", "Chinese"])
def test_spam_is_caught_in_every_form(judge, form, text):
    raw = FORMS[form](text)
    words = {token for token in tokens(message(text)) if ":" not in token and "hello" not in token}
    assert words <= tokens(raw)
    assert judge(raw).label == "spam"


@pytest.mark.parametrize("form", FORMS)
def test_ham_passes_in_every_form(judge, form):
    assert judge(FORMS[form](HAM_TEXT)).label == "ham"


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("stray characters in base64", "damage:base64"),
        ("base64 declared on plain text", "damage:base64"),
        ("no boundary declared", "damage:boundary"),
        ("no end", "damage:unended"),
        ("no blank line", "damage:header"),
    ],
)
def test_damage_becomes_a_token(form, token):
    assert token in tokens(FORMS[form](SPAM_TEXT))


@pytest.mark.parametrize(
    ("label", "codec", "text", "token"),
    [
        ("iso-8859-1", "cp1252", "œuvre", "œuvre"),
        ("koi8-r", "koi8-r", "Скидка", "скидка"),
        ("windows-1251", "cp1251", "Скидка", "скидка"),
        ("big5", "big5", "發票", "發票"),
        ("big5", "big5hkscs", "嘅票", "嘅票"),
        ("shift_jis", "cp932", "髙料", "髙料"),
        ("euc-kr", "cp949", "똠방", "똠방"),
        ("us-ascii", "iso2022_jp", "無料", "無料"),
        ("", "koi8-r", "Большая скидка на всё", "скидка"),
        ("", "utf-8", "plain words " * 500 + "скидка", "скидка"),
        ("shift_jis", "cp932", "無料", "無料"),
        ("iso-2022-jp", "iso2022_jp", "無料", "無料"),
        ("ks_c_5601-1987", "cp949", "무료", "무료"),
        ("tis-620", "cp874", "ฟรี", "ฟร"),
    ],
)
def test_labels_that_mail_clients_accept(label, codec, text, token):
    assert token in tokens(encoded(text.encode(codec), "8bit", label))


@pytest.mark.parametrize(
    "subject",
    [
        "发票".encode(),
        "发票".encode("gbk"),
        b"=?gb2312?B?%b?=" % base64.b64encode("发票".encode("gbk")),
        b"=?utf-8?Q?=E5=8F=91?=\n =?utf-8?Q?=E7=A5=A8?=",
    ],
)
def test_subject_in_any_encoding(subject):
    raw = b"Subject: %b\nContent-Type: text/plain; charset=gb2312\n\nText\n" % subject
    assert "subject:发票" in tokens(raw)
