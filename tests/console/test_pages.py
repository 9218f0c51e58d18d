"""The pages, in Chromium."""

import pytest

from milterspam.console.marking import marked
from milterspam.model import Clue
from milterspam.reading import Reader
from tests.rig import mail
from tests.rig.console import HOSTILE, console, started
from tests.rig.history import entry, fill
from tests.rig.mail import Writer, folders
from tests.rig.processes import check, run


@pytest.fixture(scope="module")
def demo():
    with started("demo", "--console") as url:
        yield url


def assert_inert(page):
    assert HOSTILE[:40] in page.inner_text("main")
    assert page.title() != "run"
    assert not page.query_selector("#planted, main script")
    assert "\u202e" not in page.inner_text("main")


def test_the_demo_shows_health_mail_and_a_refused_training(page, demo):
    page.goto(demo)
    page.wait_for_selector(".health:not([aria-busy])")
    assert "checks passed" in page.inner_text(".health")
    assert page.locator(".chart").count() == 4
    page.locator(".chart").nth(1).locator(".lane").last.hover(force=True)
    assert " passed" in page.locator(".readout:visible").text_content()
    page.click("nav >> text=Model")
    assert "is the mail store mounted?" in page.inner_text("li:has-text('Refused')")


def test_from_a_search_to_a_reason_by_keyboard(page, demo):
    page.goto(demo)
    subject = page.inner_text(".what .soft")
    page.keyboard.press("/")
    page.keyboard.type(subject)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.keyboard.press("/")
    for _ in range(4):
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.inner_text("h1") == subject
    assert page.locator(".clues rect").count() == 8
    assert "milterspam learn --ham" in page.inner_text(".remedies")


@pytest.mark.parametrize("path", ["", "messages", "messages/1", "try", "model"])
def test_each_page_fits_a_phone_and_follows_the_dark(page, demo, path):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(demo + path)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    light = page.evaluate(colour := "getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light


def test_paging_passes_over_nothing(page, model):
    fill(model, [entry(f"Q{n}", author=f"s{n}@{'ab'[n % 2]}.example") for n in range(240)])
    with console(model) as url:
        page.goto(f"{url}messages?q=a.example")
        seen = page.locator(".what").all_inner_texts()
        while further := page.query_selector(".more a"):
            with page.expect_navigation():
                further.click()
            seen += page.locator(".what").all_inner_texts()
    assert [text.strip() for text in seen] == [f"s{n}@a.example" for n in range(238, -1, -2)]


def test_with_no_history_and_no_model(page, tmp_path):
    with console(tmp_path / "model") as url:
        page.goto(url)
        page.wait_for_selector(".health:not([aria-busy])")
        assert "no milter answers" in page.inner_text(".health")
        for path, words in ("", "No mail"), ("messages", "No mail"), ("try", "No model"):
            page.goto(url + path)
            assert words in page.inner_text(".empty")
    assert not list(tmp_path.iterdir())


def test_text_from_the_history_stays_text(page, model):
    text = f"{HOSTILE}\u202e"
    fields = dict.fromkeys(("sender", "author", "subject", "message_id", "login", "rule"), text)
    spam = {"verdict": "spam", "action": "held", "clues": ((text, 1.0, 1, 1),)}
    fill(model, [entry(text, recipients=(text,), **fields, **spam)])
    with console(model) as url:
        for path in "", "messages", "messages/1":
            page.goto(url + path)
            assert_inert(page)


def test_a_message_is_pasted_or_uploaded_and_its_html_is_not_rendered(page, model, tmp_path):
    escaped = HOSTILE.replace("<", "&lt;")
    raw = mail.html(f"<img id=planted src=x><b>{mail.SPAM_TEXT}</b> {escaped}", HOSTILE)
    (path := tmp_path / "one.eml").write_bytes(raw)
    score = f"{check(model, path)[0]['score']:.1f}".replace("-", "−")
    with console(model) as url:
        page.goto(f"{url}try")
        for give in (
            lambda: page.fill("textarea", raw.decode()),
            lambda: page.set_input_files("[type=file]", path),
        ):
            give()
            with page.expect_navigation():
                page.click("text=Judge it")
            assert page.inner_text(".figure") == score
            assert set(page.locator(".letter mark.spam").all_inner_texts()) & set(
                mail.SPAM_TEXT.split()
            )
            assert_inert(page)
        page.click("text=Judge it")
        assert "Paste a message" in page.inner_text("[role=alert]")


def test_a_word_is_marked_with_the_sum_of_its_clues():
    content = Reader().content(mail.message("A WINNER, they say", "Free"))
    shares = {"winner": 1, "winne*": 0.5, "WINNER (in capitals)": 0.25, "subject:free": -1}
    texts = marked(content, [Clue(token, share, 1, 1) for token, share in shares.items()])
    assert [each[:2] for each in texts["body"]] == [("A ", 0), ("WINNER", 1.75), (", they say", 0)]
    assert [each[:2] for each in texts["subject"]] == [("Free", -1)]


def test_the_report_names_misfiled_mail_and_its_subject_stays_text(page, tmp_path):
    writer, report = Writer(distinctness=0.5), tmp_path / "report.html"
    misfiled = writer.spam(1)[0].replace(b"Subject: ", f"Subject: {HOSTILE}".encode())
    mailboxes = folders(tmp_path, writer.spam(200), [misfiled, *writer.ham(200)])
    run("evaluate", *mailboxes, "--report", report)
    assert report.stat().st_mode & 0o077 == 0
    page.goto(report.as_uri())
    assert page.locator(".chart").count() == 3
    assert_inert(page)
