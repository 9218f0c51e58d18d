"""What is unseen is kept apart, and no padding pushes the pitch past a limit."""

import base64

import pytest

from milterspam.reading import Reader, limits
from milterspam.reading.memo import Memo
from tests.rig.mail import html, message, multipart, part

PITCH = "buy cheap pills"
ATTACHED = b"Content-Disposition: attachment\n"
ENCODED = b"Content-Transfer-Encoding: base64\n\n" + base64.b64encode(PITCH.encode())
PICTURES = [b"Content-Type: image/gif\n\n%d" % n for n in range(600)]
MANY_WORDS = " ".join(f"word{n}" for n in range(30_000))

read = Reader().content


def page(markup):
    return part(markup, "text/html")


@pytest.mark.parametrize(
    "raw",
    [
        html("<p hidden>unseen</p>seen"),
        html("<details><summary>seen</summary>unseen</details>"),
        html("<p style='font-size:0'>un<b>seen</b><i style='font-size:9pt'>seen"),
        html("<body bgcolor=black text=white>seen<font color='#000'>unseen"),
        html("<p><font color=white> <p>unseen</font>seen"),
        html("<style media=print>p{display:none}</style><p>seen<video>unseen</video>"),
        html(f"<p title='<{' ' * 50_000}> a' hidden>unseen</p>seen"),
        multipart(ATTACHED + part("unseen"), part("seen")),
        multipart(part("seen"), ATTACHED + page("<p>unseen")),
        multipart(ATTACHED + b"Content-Type: message/rfc822\n\n\nunseen", part("seen")),
        multipart(page("seen"), part("unseen"), kind="related"),
        multipart(part("unseen"), b"Content-ID: <a>\n" + page("seen"), kind='related; start="<a>"'),
        multipart(part("twin"), page("seen"), part("unseen", "text/x-foo"), kind="alternative"),
        multipart(page("unseen"), page("seen"), kind="alternative"),
        multipart(page("seen"), part("unseen"), kind="alternative"),
    ],
    ids=lambda _: "",
)
def test_seen_and_unseen_text_are_kept_apart(raw):
    assert (read(raw).body, read(raw).hidden) == ("seen", "unseen")


@pytest.mark.parametrize(
    "raw", [html(f"<body style='opacity:0'>{PITCH}"), multipart(ATTACHED + part(PITCH))]
)
def test_text_that_is_all_unseen_is_kept_but_is_no_body(raw):
    assert (read(raw).body, read(raw).hidden) == ("", PITCH)


def test_a_forwarded_message_comes_after_the_senders_own_text():
    forwarded = b"Content-Type: message/rfc822\n\n" + message("two", "one")
    assert read(multipart(forwarded, part(PITCH))).body == f"{PITCH} one two"


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("pi<div hidden>x</div>lls", "pills"),
        ("pi<br style='display:none'>lls", "pills"),
        ("pi<span style='font-size:0'> </span>lls", "pills"),
        ("<div style='display:inline'>pi</div><div style='display:inline'>lls</div>", "pills"),
        ("<style>b{display:block}</style>buy<b>cheap</b>pills", PITCH),
        ("buy<font color=white>x</font>cheap\f<div hidden></div>pills", PITCH),
    ],
)
def test_words_part_where_the_page_parts_them(markup, shown):
    assert read(html(markup)).body == shown


@pytest.mark.parametrize(
    "unseen",
    [
        "<div hidden><a href=//good.example>a</a><img src=//good.example/a></div>",
        "<a href=//good.example><b></b></a><img width=1 height=1 src=//good.example/a>",
        "<a href=//good.example style='color:#fff'>a</a><img src=//good.example style='opacity:0'>",
        "<p style='visibility:hidden'><a href=//good.example><img src=//good.example/a></a></p>",
        "<a href=//good.example>&nbsp;&zwnj;</a><img src=//good.example style='width:0;height:0'>",
    ],
)
def test_unseen_links_and_pictures_earn_no_mark_that_could_excuse(unseen):
    pitch = f"<p>{PITCH} http://bad.example/"
    content = read(html(unseen * 150 + pitch))
    assert sorted(content.shape_marks) == sorted(read(html(pitch)).shape_marks)
    assert {"link:good.example", "picture:good.example"} <= set(content.hidden_marks)


def test_unshown_parts_earn_no_mark_that_could_excuse():
    def marks(*more):
        return read(multipart(part(PITCH), *more, kind="alternative")).shape_marks

    assert marks(part(""), part("http://good.example/", "text/calendar")) == marks()


def test_links_to_few_hosts_do_not_use_up_the_limit():
    padding = "".join(f"<a href=//good.example/{n}>a</a>" for n in range(300))
    assert (
        "link:bad.example"
        in read(html(f"{padding}<a href=//bad.example>a</a>{padding}")).shape_marks
    )


PADDED = {
    "blanks": lambda: message(" \n\x01" * 2**21 + PITCH),
    "blanks on both sides": lambda: message(PITCH.center(12 * 2**20)),
    "invisible characters": lambda: message(("\u200b\xa0" * 200_000).join(["", PITCH, ""])),
    "comments": lambda: html(("<!-- a -->" * 100_000).join(["", PITCH, ""])),
    "empty tags": lambda: html("".join(f"<i id={n}></i>" for n in range(30_000)) + PITCH),
    "hidden text": lambda: html(f"<p hidden>{MANY_WORDS * 3}</p>".join(["", PITCH, ""])),
    "empty parts": lambda: multipart(*[part("")] * 2000, ENCODED, *[part("")] * 2000),
    "pictures": lambda: multipart(*PICTURES, ENCODED, *PICTURES),
    "attached texts": lambda: multipart(*[ATTACHED + part(MANY_WORDS)] * 20, ENCODED),
    "a page of tags": lambda: multipart(page("<hr>" * 50_000), page(f"<p>{PITCH}")),
}


@pytest.mark.parametrize("name", PADDED)
def test_unseen_padding_leaves_the_pitch_first(name):
    assert read(PADDED[name]()).body == PITCH


def test_a_long_part_leaves_room_for_the_next():
    assert PITCH in read(multipart(*[part(MANY_WORDS)] * 5, part(PITCH), part(MANY_WORDS))).body


@pytest.mark.parametrize("after", ["", "more of the same " * 5000], ids=["last", "in the middle"])
def test_text_past_the_limit_is_hidden_text(after):
    content = read(message(f"{MANY_WORDS} {PITCH} {after}"))
    assert PITCH in content.hidden
    assert (len(content.body), len(content.hidden)) <= (limits.PART_CHARS, limits.HIDDEN_CHARS)
    assert "limit:text" in content.hidden_marks


def test_a_cache_of_styles_is_bounded_by_their_length():
    memo = Memo(len, most_chars=10_000)
    assert [memo["a" * size] for size in range(1000, 1100)] == list(range(1000, 1100))
    assert sum(map(len, memo)) <= 10_000
