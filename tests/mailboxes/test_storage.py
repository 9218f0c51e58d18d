"""The same mail trains the same model, however it is stored."""

import bz2
import gzip
import lzma
import re

import lz4.block
import pytest
import zstandard

from milterspam.mailboxes.left_out import LeftOut
from milterspam.mailboxes.listing import list_path
from tests.rig.mail import HAM, bundled, maildir, message
from tests.rig.processes import run

MAIL = {label: bundled(label)[::3] for label in ("spam", "ham")}


def dovecot_lz4(raw):
    blocks = [
        lz4.block.compress(raw[i : i + 500], store_size=False) for i in range(0, len(raw), 500)
    ]
    head = b"Dovecot-LZ4\x0d\x2a\x9b\xc5" + (2**16).to_bytes(4)
    return head + b"".join(len(block).to_bytes(4) + block for block in blocks)


def delivered_and_tagged(raw):
    added = b"Return-Path: <a@example.net>\nDelivered-To: u@example.org\nX-Spam: Yes\n"
    return added + re.sub(rb"(?m)^Subject: ", b"Subject: [SPAM] ", raw, count=1)


def changed(change):
    return lambda path, messages: maildir(path, map(change, messages))


def mbox(path, messages):
    separator = b"From a@example.net Mon Jan  1 10:00:00 2024\n"
    quoted = (re.sub(rb"(?m)^(>*From )", rb">\1", raw) for raw in messages)
    path.write_bytes(b"".join(separator + raw + b"\n" for raw in quoted))
    return path


def eml_folder(path, messages):
    path.mkdir()
    for number, raw in enumerate(messages):
        (path / f"Mail {999 - number}.eml").write_bytes(raw)
    (path / ".DS_Store").write_bytes(bytes(99))
    return path


COMPRESSORS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstandard.compress,
    "lz4": dovecot_lz4,
}
STORES = {
    **{name: changed(compress) for name, compress in COMPRESSORS.items()},
    "CRLF": changed(lambda raw: raw.replace(b"\n", b"\r\n")),
    "byte order mark": changed(lambda raw: b"\xef\xbb\xbf" + raw),
    "our own markup": changed(delivered_and_tagged),
    "unread": lambda path, messages: maildir(path, messages, flags=None),
    "duplicates": lambda path, messages: maildir(path, messages * 2),
    "mbox": mbox,
    "folder of .eml": eml_folder,
}


def model_from(home, store):
    paths = [word for label in MAIL for word in (f"--{label}", store(home / label, MAIL[label]))]
    run("train", *paths, "--model", home / "model")
    return (home / "model").read_bytes()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return model_from(tmp_path_factory.mktemp("plain"), maildir)


@pytest.mark.parametrize("name", STORES)
def test_the_model_is_the_same(tmp_path, reference, name):
    assert model_from(tmp_path, STORES[name]) == reference


@pytest.mark.parametrize("name", COMPRESSORS)
def test_decompression_stops_at_the_bound(tmp_path, name):
    (tmp_path / "1").write_bytes(COMPRESSORS[name](message(bytes(2**21))))
    (listed,) = list_path(str(tmp_path), LeftOut())
    assert len(listed.stored.read(2**18)) == 2**18 + 1


def test_a_file_renamed_after_the_listing_is_still_read(tmp_path):
    (listed,) = list_path(str(maildir(tmp_path, [HAM], flags=None)), LeftOut())
    (old,) = (tmp_path / "new").iterdir()
    old.rename(tmp_path / f"cur/{old.name}:2,RS")
    assert listed.stored.read(2**20) == HAM


def test_an_unquoted_from_line_does_not_split_an_mbox(tmp_path):
    path = mbox(tmp_path / "mbox", [HAM, HAM])
    path.write_bytes(path.read_bytes() + b"From here on, all is well.\nNote: really.\n")
    assert len(list_path(str(path), LeftOut())) == 2
