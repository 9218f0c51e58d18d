"""One message that the reader fails on must not stop a training."""

import pytest

from milterspam.mailboxes.left_out import LeftOut, Reason
from milterspam.mailboxes.listing import list_path
from milterspam.mailboxes.samples import Sample
from milterspam.reading import Reader, Tokens
from milterspam.reading.mime import Message
from milterspam.training.examples import read_examples
from tests.rig.mail import HAM, SPAM, maildir


@pytest.mark.parametrize(("owner", "stage"), [(Message, "__init__"), (Tokens, "__init__")])
def test_a_fault_in_either_stage_leaves_out_that_message_only(tmp_path, monkeypatch, owner, stage):
    sound = getattr(owner, stage)

    def faulty(self, given, *more):
        if "lucky winner" in repr(given):
            raise ValueError
        return sound(self, given, *more)

    monkeypatch.setattr(owner, stage, faulty)
    left_out = LeftOut()
    listed = list_path(str(maildir(tmp_path, [SPAM, HAM])), left_out)
    samples = [Sample(each.stored, False) for each in listed]
    examples = read_examples(samples, Reader(), left_out, lambda *_: None)
    assert [example.sample for example in examples] == samples[1:]
    assert left_out.counts == {Reason.READER_FAULT: 1}
