"""Messages built to cost a parser all its time or memory. Each also carries the given text."""

from .mail import html, message, multipart, part


def _nested(text, depth):
    opening = b"".join(
        b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(depth)
    )
    return b"Subject: Hello\n" + opening + part(text)


BOMBS = {
    "50 MB body": lambda text: message(text.encode() + b" " + (b"zq " * 25 + b"\n") * 690_000),
    "10 MB word": lambda text: message(f"{text} {'a' * 10 * 2**20}"),
    "20,000 levels of MIME": lambda text: _nested(text, 20_000),
    "20,000 attached messages": lambda text: (
        b"Content-Type: message/rfc822\n\n" * 20_000 + part(text)
    ),
    "100,000 parts": lambda text: multipart(part(text), *[b"\n-"] * 100_000),
    "50,000 headers": lambda text: (
        b"".join(b"X-%d: a\n" % n for n in range(50_000)) + message(text)
    ),
    "200,000 open tags": lambda text: html("<div>" * 200_000 + text),
    "200,000 open formatting tags": lambda text: html("<b><p>" * 100_000 + text),
    "200,000 attributes": lambda text: html(
        f"{text}<p {' '.join(f'a{n}' for n in range(200_000))}>"
    ),
    "nested hidden styles": lambda text: html(text + '<div style="color:#fff">' * 50_000),
    "nested links": lambda text: html(text + '<a href="//a.example">z' * 50_000),
    "unclosed comments": lambda text: html(text + "<!--" * 2**20),
    "5 MB of entities": lambda text: html(text + "&#x200b;" * 650_000),
    "5 MB of combining marks": lambda text: message(text + "\u0301" * 2_500_000),
    "5 MB of look-alikes": lambda text: message(text + " zа" * 1_200_000),
    "5 MB header": lambda text: message(text).replace(
        b"\n\n", b"\nX-A:" + b" =?a?b?" * 700_000 + b"\n\n"
    ),
    "padding in base64": lambda text: multipart(
        part(text), b"Content-Transfer-Encoding: base64\n\n" + b"Aa==" * 2**21
    ),
    "near boundaries": lambda text: multipart(part(text), b"\n" + b"--cutx\n" * 2**20),
}
