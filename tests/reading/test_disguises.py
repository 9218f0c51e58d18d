import email
import email.policy

import pytest

from milterspam.reading import Reader
from tests.rig import mail
from tests.rig.disguises import DISGUISES
from tests.rig.mail import HAM_TEXT, html, message, tokens


def text_of(raw):
    return email.message_from_bytes(raw, policy=email.policy.default).get_content()


GOOD_WORDS = " ".join(text_of(raw) for raw in mail.bundled("ham")[:15] if b"text/plain" in raw)


def shown(raw):
    return " ".join(Reader().content(raw).body.split())


@pytest.mark.parametrize("name", DISGUISES)
@pytest.mark.parametrize("is_chinese", [False, True], ids=["English", "Chinese"])
def test_caught_spam_stays_caught(judge, name, is_chinese):
    spam = [
        raw for raw in mail.bundled("spam") + mail.bundled("unseen/spam") if b"text/plain" in raw
    ]
    caught = [raw for raw in spam if judge(raw).label == "spam"]
    caught = [raw for raw in caught if (max(text_of(raw)) > "\u4e00") == is_chinese]
    assert len(caught) > 15
    disguised = [
        raw.partition(b"Content-Type")[0] + DISGUISES[name](text_of(raw), GOOD_WORDS)
        for raw in caught
    ]
    assert sum(judge(raw).label == "spam" for raw in disguised) >= 0.9 * len(caught)


@pytest.mark.parametrize("name", DISGUISES)
def test_the_reader_sees_what_a_person_sees(name):
    assert shown(b"Subject: a\n" + DISGUISES[name](HAM_TEXT, "unseen words")) == HAM_TEXT


@pytest.mark.parametrize("word", ["сосна", "привет", "καλημερα", "оса"])
def test_true_russian_and_greek_stay_as_they_are(word):
    assert word in tokens(message(f"Добрый день, вот {word} для вашего Windowsа и другие слова"))


def test_a_newsletter_with_preview_text_loses_nothing(judge):
    preview = (
        '<div style="display:none;max-height:0">In this issue' + "&zwnj;&nbsp;" * 80 + "</div>"
    )
    previewed = html(f"{preview}<p>{HAM_TEXT}")
    assert shown(previewed) == HAM_TEXT
    assert Reader().content(previewed).hidden_marks == ["html:preview-text"]
    assert judge(previewed).label == "ham"


@pytest.mark.parametrize(
    "markup",
    [
        '<table><tr><td style="font-size:0"><div style="font-size:14px">seen</div></table>',
        '<div style="background:#003366"><p style="color:#fff">seen</p></div>',
        '<table bgcolor="navy"><tr><td><font color="white">seen</font></table>',
        '<div style="background-image:url(a.png)"><a style="color:white">seen</a></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">seen</p></div>',
        "<style>p { color: red }</style><title>no</title><script>no</script>seen",
    ],
)
def test_ordinary_layout_hides_nothing(markup):
    assert shown(html(markup)) == "seen"


def test_blocks_part_words_and_inline_tags_do_not():
    markup = "<table><tr><td>one<td>two</table>three<br>fo<span>ur</span><p>five"
    assert shown(html(markup)) == "one two three four five"
