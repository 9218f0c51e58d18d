"""Messages built to cost a parser all its time or memory. Each also carries the given text."""

from .mail import html, message, multipart, part


def _nested(text, depth):
    opening = b"".join(
        b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(depth)
    )
    return b"Subject: Hello\n" + opening + part(text)


def _styled(text, sheet, markup):
    return html(f"<p>{text}</p><style>{sheet}</style>{markup}")


def _each(pattern, count):
    return "".join(pattern.replace("N", str(n)) for n in range(count))


_DEEP, _WIDE = _each("<div class='a cN'>z", 5000), _each("<p class='a cN'>z", 5000)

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
    "tags inside quotes": lambda text: html(text + "<a b='>' c=\"<a d='" * 5000 + "z" * 20_000),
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
    "padding in 300 parts of base64": lambda text: multipart(
        part(text), *[b"Content-Transfer-Encoding: base64\n\n" + b"Aa==" * 13_000] * 300
    ),
    "near boundaries": lambda text: multipart(part(text), b"\n" + b"--cutx\n" * 2**20),
    "formatting tags that all differ": lambda text: html(
        f"{text}<p>{_each('<b id=N>', 3000)}{'<p>z' * 3000}"
    ),
    "attributes of many body tags": lambda text: html(
        text + _each("<body aN bN cN dN eN>", 11_000)
    ),
    "500 pages of attributes": lambda text: multipart(
        part(text), *[part(f"<p n={n} {_each('aN ', 1500)}>", "text/html") for n in range(499)]
    ),
    "500 texts of look-alikes": lambda text: multipart(
        part(text), *[part(" zа" * 2000 + str(n)) for n in range(499)]
    ),
    "10 MB of parameters": lambda text: multipart(
        part(text), *[b"Content-Type: text/plain" + b';a*1*=(")' * 25_000 + b"\n\nz"] * 40
    ),
    "20,000 rules": lambda text: _styled(text, _each(".cN{display:none}", 20_000), _WIDE),
    "rules that match everything": lambda text: _styled(text, _each("*{color:#fN}", 20_000), _DEEP),
    "rules that only lexbor can match": lambda text: _styled(
        text, _each("div:not([aN]){opacity:.9N}", 10_000), _DEEP
    ),
    "long descendant chains": lambda text: _styled(
        text, _each(f"h6 {'div ' * 200}.cN,{'.a ' * 200}i{{display:none}}", 200), _DEEP
    ),
    "long sibling chains": lambda text: _styled(
        text, _each(f"{'.a~' * 100}.cN{{display:none}}", 500), _WIDE
    ),
    "selectors that count siblings": lambda text: _styled(
        text, _each(".a:nth-last-child(Nn+1):nth-of-type(2){display:none}", 5000), _WIDE
    ),
    "selectors inside selectors": lambda text: _styled(
        text, _each(".a:has(div div div iN),.a:not(i div div div div){font-size:0}", 3000), _DEEP
    ),
    "searches of a long attribute": lambda text: _styled(
        text, _each("[title*=aaaN]{display:none}", 9000), f"<p title='{'a' * 250_000}'>z"
    ),
    "nested at-rules": lambda text: _styled(text, "@media screen{" * 30_000, ""),
    "unclosed brackets in a sheet": lambda text: _styled(
        text, f"{':not(' * 30_000}{'[a' * 50_000}{{color:red;background:{'a(' * 50_000}}}", ""
    ),
    "variables that double": lambda text: _styled(
        text, _each(f"p{{--a:{'var(--a)' * 20};color:{'var(--a)' * 20}N}}", 1000), _WIDE
    ),
    "10,000 colours": lambda text: html(
        text + _each("<i style='color:rgb(N,0,0);background:hsl(N,9%,9%)'>z</i>", 5000)
    ),
}
