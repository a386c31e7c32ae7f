"""Requests share one event loop and their connections, and must not get in each other's way."""

import time
from contextlib import ExitStack

import pytest

from heeler.clients.llm.client import Models
from heeler.clients.llm.errors import ModelError
from tests.clients.llm.fake import Cut, Gate, ModelServer
from tests.clients.llm.test_providers import question


@pytest.fixture
def model(monkeypatch):
    with ModelServer(keeps_connections=True) as server:
        for name, value in server.environ.items():
            monkeypatch.setenv(name, value)
        yield server


def started(provider="openai"):
    return Models().stream(question(provider), 10)


def rest_of(stream):
    while not stream.ended:
        stream.next(10)
    return stream.answer.text


def ask(provider="openai"):
    with started(provider) as stream:
        return rest_of(stream)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_requests_in_a_row_use_one_connection(model, provider):
    model.says("One").says("Two")
    Models().embed("openai:small", ["a note"])
    assert [ask(provider), ask(provider)] == ["One", "Two"]
    assert len(model.connections) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic", "bedrock"])
def test_leaving_one_stream_hangs_up_on_no_other(model, provider):
    model.says("Kept ", kept := Gate(), "going").says("Left ", left := Gate())
    with started(provider) as stream:
        assert kept.reached.wait(10)
        with started(provider):
            assert left.reached.wait(10)
        assert left.hung_up.wait(10)
        kept.open()
        assert rest_of(stream) == "Kept going"


def test_a_reader_that_is_behind_holds_up_no_other_and_loses_nothing(model):
    model.says("word " * 400, sent := Gate()).says("Other")
    with started() as behind:
        assert sent.reached.wait(10)
        while behind._arrived.qsize() < 256:
            time.sleep(0.01)
        assert ask() == "Other"
        assert behind._arrived.qsize() == 256
        sent.open()
        assert rest_of(behind) == "word " * 400


def test_a_cut_connection_is_not_used_again(model):
    model.says("Half", Cut()).says("Whole")
    with pytest.raises(ModelError):
        ask()
    assert ask() == "Whole"


def test_a_servers_cookie_goes_with_no_later_request(model):
    model.headers["set-cookie"] = "session=first; Path=/"
    model.says("One").says("Two").says("Three")
    assert [ask(), ask(), ask("anthropic")] == ["One", "Two", "Three"]
    assert [asked.headers.get("cookie") for asked in model.asked] == [None] * 3


@pytest.mark.slow
def test_many_silent_bedrock_streams_hold_up_no_other(model):
    with ExitStack() as streams:
        for _ in range(45):
            model.says("Thinking ", silent := Gate())
            streams.enter_context(started("bedrock"))
            assert silent.reached.wait(10)
        model.says("Other")
        assert ask("bedrock") == "Other"
