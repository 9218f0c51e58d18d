"""The protocol, with no socket."""

import contextlib
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milterspam.config import Config
from milterspam.daemon.counters import Counters
from milterspam.daemon.service import Service
from milterspam.filter import Filter
from milterspam.judgement import Reason
from milterspam.milter import codec
from milterspam.milter.codec import Decoder, ProtocolError
from milterspam.milter.session import Session
from milterspam.reading import Reader
from tests.rig.mail import HAM_TEXT, SPAM_TEXT


def packet(letter, *texts):
    return codec.packet(ord(letter), codec.strings(*texts) if texts else b"")


def offer(version=6, actions=0x1FF, flags=0x1FFFFF):
    return codec.packet(codec.NEGOTIATE, codec.OPTIONS.pack(version, actions, flags))


def mail(text, *fields, macros=b""):
    envelope = macros + packet("M", b"<a@example.net>") + packet("R", b"<b@example.org>")
    header = b"".join(packet("L", *field) for field in ((b"Subject", b"caf\xe9"), *fields))
    return envelope + header + codec.packet(codec.BODY, text.encode()) + packet("E")


CONNECT = packet("C", b"client.example", b"4\x10\x10192.0.2.1")
LOGIN = packet("D", b"M{auth_authen}", b"user")


@pytest.fixture(scope="module")
def talk(shared_model):
    def talk(*pieces, **settings):
        service = Service(lambda: Config(model=str(shared_model), **settings))
        service.tick()
        session, answers = Session(service), b""
        for piece in pieces:
            answers += session.receive(piece)
            while session.at_end:
                answers += session.conclude() + session.resume()
        return [(chr(command), payload) for command, payload in Decoder().feed(answers)]

    return talk


def statuses(answers):
    return [data.split(b"\0")[1].decode() for _, data in answers if data.startswith(b"X-Spam-St")]


@given(st.lists(st.tuples(st.integers(0, 255), st.binary(max_size=30))), st.integers(1, 40))
def test_packets_survive_any_cutting(packets, size):
    data, decoder = b"".join(codec.packet(*each) for each in packets), Decoder()
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    assert [each for piece in pieces for each in decoder.feed(piece)] == packets


@given(st.lists(st.tuples(st.sampled_from(b"ODCHMRTLNBEUAQKx"), st.binary(max_size=16))))
def test_any_packets_give_answers_or_a_protocol_error(talk, packets):
    with contextlib.suppress(ProtocolError):
        answers = talk(offer(), *(codec.packet(*each) for each in packets))
        assert {command for command, _ in answers} <= set("Ochm")


def test_the_answers_do_not_depend_on_the_cutting(talk):
    data = offer() + CONNECT + mail(SPAM_TEXT, (b"X-Spam", b"No")) + mail(HAM_TEXT)
    assert talk(*(bytes([byte]) for byte in data)) == talk(data)


@given(st.lists(st.text("a\r\n", max_size=5).map(str.encode)))
def test_line_ends_become_lf_however_the_body_is_cut(talk, chunks):
    with mock.patch.object(Filter, "_read", return_value=Reason.THIN) as read:
        body = (codec.packet(codec.BODY, chunk) for chunk in chunks)
        talk(offer(), CONNECT, packet("M", b"<>"), *body, packet("E"))
    assert read.call_args.args[0].partition(b"\n\n")[2] == b"".join(chunks).replace(b"\r\n", b"\n")


@pytest.fixture
def judged(monkeypatch):
    judgements = []
    monkeypatch.setattr(Counters, "record", lambda _, each, *rest: judgements.append(each))
    return judgements


def test_the_tokens_are_those_of_the_message_as_the_mta_stores_it(talk, judged):
    talk(offer(), CONNECT, mail(HAM_TEXT))
    head = b"Received: from helo (client.example [192.0.2.1]) by mx\nSubject: caf\xe9\n\n"
    names = set(judged[0].tokens.names().values())
    assert names == set(Reader().read(head + HAM_TEXT.encode()).names().values())
    assert "relay:192.0.2.1" in names


@pytest.mark.parametrize(
    ("given", "name"), [(b"mx.example", "mx.example"), (b"unknown", ""), (b"[192.0.2.1]", "")]
)
def test_the_envelope(talk, judged, given, name):
    macros = packet("D", b"M{auth_authen}", b"user", b"i", b"4F2A")
    talk(offer(), packet("C", given, b"4\x10\x10192.0.2.1"), mail(HAM_TEXT, macros=macros))
    envelope = judged[0].envelope
    assert (envelope.client_name, envelope.login, envelope.queue_id) == (name, "user", "4F2A")


def test_nothing_is_answered_that_the_mta_does_not_wait_for(talk):
    assert [command for command, _ in talk(offer(), CONNECT, mail(HAM_TEXT))] == list("Ohhc")


def test_version_2_gets_an_answer_to_every_step(talk):
    steps = CONNECT, packet("H", b"helo"), packet("N"), mail(HAM_TEXT)
    (_, agreed), *answers = talk(offer(2, 0x3F, 0x7F), *steps)
    assert codec.OPTIONS.unpack(agreed) == (2, 0x31, 0x42)
    assert [command for command, _ in answers] == list("ccccccchhc")


def test_edits_that_were_not_agreed_are_not_sent(talk):
    answers = talk(offer(actions=0x1), CONNECT, mail(HAM_TEXT, (b"X-Spam", b"Yes")))
    assert [command for command, _ in answers] == list("Ohhc")


def test_messages_on_one_connection_share_nothing(talk):
    aborted = mail(SPAM_TEXT, (b"X-Spam", b"No"))[:-5] + packet("A") + packet("A")
    together = talk(offer(), CONNECT, mail(SPAM_TEXT, macros=LOGIN), aborted, mail(HAM_TEXT))
    assert statuses(together)[0].endswith("state=trusted")
    assert together[-3:] == talk(offer(), CONNECT, mail(HAM_TEXT))[-3:]


def test_the_next_client_is_not_trusted_for_the_last(talk):
    local = packet("C", b"localhost", b"6\x10\x10IPv6:::1")
    first, second = statuses(talk(offer(), local, mail(SPAM_TEXT), packet("K"), mail(SPAM_TEXT)))
    assert first.endswith("state=trusted")
    assert second.startswith("Yes")


def test_a_refusal_is_one_packet_with_its_percent_doubled(talk):
    answers = talk(offer(), CONNECT, mail(SPAM_TEXT), reject_score=5, reject_text="100% spam")
    assert answers[1:] == [("y", b"550 5.7.1 100%% spam\0")]


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.0\r\n",
        bytes(5),
        mail(HAM_TEXT),
        packet("O"),
        offer() + packet("Z"),
        offer() + packet("C"),
        offer() + packet("L", b"Name"),
    ],
)
def test_broken_packets(talk, data):
    with pytest.raises(ProtocolError):
        talk(data)
