import re

import pytest

from milterspam.config import SETTINGS, Config, load
from milterspam.errors import UserError
from milterspam.operations.config_file import default_text, sample_config
from tests.rig.processes import REPO

CLEAN = "reject_score: 12\nsocket_mode: 0666\nobserve: true\nmailboxes: [/mail/*]\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **flags):
        path = tmp_path / "site.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(str(path), flags)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\nreject_score: '12.0'\nsocket_mode: 666\nobserve: Yes\nmailboxes: /mail/*  # all",
    ],
)
def test_a_file_as_people_save_it(read, content):
    expected = Config(reject_score=12, socket_mode=0o666, observe=True, mailboxes=("/mail/*",))
    assert read(content) == expected


def test_none_turns_a_setting_off(read):
    assert read("subject_tag: none\nreject_score: None\nmetrics: none") == Config()


def test_the_reply_codes_are_not_doubled(read):
    assert read("reject_text: 550 5.7.1 No").reject_text == "No"


def test_flags_win(read):
    assert read(CLEAN, reject_score="20").reject_score == 20


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("reject-scor: 9", "unknown key 'reject-scor'; did you mean reject_score?"),
        ("engine: pymiltr", "did you mean pymilter?"),
        ("reject_score: 2", "reject_score: '2' must be a number, 5 or more"),
        ("reject_score: 7,5", "with a point for decimals"),
        ("workers: 1\nworkers: 2", "line 2: workers is set twice"),
        ("subject_tag: [SPAM]", "put quotes around"),
        ("socket: 8895", "must be unix:PATH"),
        ("allowed_senders: [example.org]", 'did you mean "@example.org"?'),
        ("allowed_senders: [@example.org]", "put quotes around"),
        ("subject_tag: ***SPAM***", "put quotes around"),
        ("trusted_networks: [10.0.0.0/33]", "must be an address or a network"),
        ('reject_text: "a\\nb"', "must be one line"),
        ("workers:2", "a space after the colon"),
        ("workers:\xa02\nobserve: true", "no-break spaces"),
        ("a: [", "not valid YAML"),
        (b"# caf\xe9", "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(read, content, complaint):
    with pytest.raises(UserError, match=f"site.yaml.*{re.escape(complaint)}"):
        read(content)


@pytest.mark.parametrize("spec", ["inet:127.0.0.1:9", "inet:9@127.0.0.1", "inet:9"])
def test_each_spelling_of_a_socket(read, spec):
    assert str(read(f"socket: {spec}").socket) == "inet:127.0.0.1:9"


def test_the_sample_file_shows_every_default(read):
    sample = (REPO / "etc/milterspam.yaml").read_text()
    assert sample == sample_config({})
    assert read(sample) == read(re.sub(r"^#(?=\w)", "", sample, flags=re.M)) == Config()


def test_the_reference_page_describes_every_setting():
    page = (REPO / "docs/configuration.md").read_text()
    for key, setting in SETTINGS.items():
        default = default_text(key) and f"`{default_text(key)}`"
        meaning = setting.metadata["meaning"].replace("*", r"\*")
        assert f"| `{key}` | {default or 'none'} | {meaning} |" in page


@pytest.mark.parametrize(
    "entry",
    ["imaps://a@b.example@host:993?password_file=/etc/a@b", "imap://*@[::1]", "doveadm:/mail/*"],
)
def test_each_kind_of_source(read, entry):
    assert read(f'mailboxes: ["{entry}"]').mailboxes == (entry,)


@pytest.mark.parametrize("entry", ["imaps://host", "pop3://a@host", "imaps://a:hunter2@host"])
def test_a_source_that_cannot_be_meant(read, entry):
    with pytest.raises(UserError, match="must be like imaps://USER@HOST") as raised:
        read(f'mailboxes: ["{entry}"]')
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("recipients: [a@example.org]", "line 1: under recipients go addresses"),
        ("recipients:\n  - a@example.org:\n      reject_score: 9", "no dashes"),
        ("recipients:\n  example.org:", 'line 2: recipients: .* did you mean "@example.org"'),
        ("recipients:\n\ta@b.c:", "indent with spaces"),
        ("recipients:\n  @example.org:", "put quotes around"),
        ("recipients:\n  a@b.c: {reject_score: 9}\n  A@b.c:", "line 3: .* a@b.c is set twice"),
        ("recipients:\n  a@b.c:\nblocked_senders: x@y.z", "line 2: .* a@b.c has no rules"),
        ("recipients:\n  ann:\n    reject_score: 9", "did you mean ann@example.org"),
        ("blocked_senders: a@b.c, d@e.f", "one plain address or @domain; write several as"),
        ("recipients:\n  a@b.c:\n    allow_senders: x@y.z", "did you mean allowed_senders"),
        ("recipients:\n  a@b.c:\n    workers: 2", "workers is for the whole site"),
        ("recipients:\n  a@b.c:\n  reject_score: 9", "no rules; indent them below it"),
        ("recipients:\n  reject_score: 9", "indent it further"),
        ("recipients:\n  a@b.c:\n    reject_score: 2", "line 3: reject_score: '2' must be"),
        ("authserv_id: mx.example.org; dkim=pass", "must be the first word"),
    ],
)
def test_a_mistake_in_the_rules_is_named(read, content, complaint):
    with pytest.raises(UserError, match=complaint):
        read(content)


def test_a_score_that_is_left_blank_is_inherited(read):
    (entry,) = read(
        "recipients:\n  a@b.c:\n    reject_score:\n    quarantine_score: none"
    ).recipients
    assert (entry.reject_score, entry.quarantine_score) == (None, float("inf"))


@pytest.mark.parametrize(
    ("value", "file"), [("", "/m.history/history.sqlite"), ("None", ""), ("off", ""), ("/h", "/h")]
)
def test_where_the_history_is(read, value, file):
    assert read(f"model: /m\nhistory: {value}").history_file == file
