"""A state machine asks, and a person answers from the inbox."""

import os
from unittest import mock

import pytest

from heeler_functions import workflow
from tests.store.backends import OFFLINE
from tests.workflow.step_functions import served

TOKEN = "task-token"


@pytest.fixture
def states():
    own = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with (
        served() as states,
        mock.patch.dict(os.environ, own | OFFLINE | {"AWS_ENDPOINT_URL": states.url}, clear=True),
    ):
        states.waiting.add(TOKEN)
        yield states


def ask(world, **args):
    workflow.handle(world.app, {"token": TOKEN, "task": "ask", "question": "Deploy?", **args})
    world.run()


def test_a_doubled_question_is_asked_once_and_a_yes_goes_out_at_once(states, world):
    ask(world)
    ask(world)
    assert ([item["title"] for item in world.inbox()], states.answers) == (["Question: Deploy?"], {})
    action = world.press("Approve", reason="Go")
    assert states.answers == {TOKEN: {"action": action["id"], "by": ["owner"], "reason": "Go"}}


def test_a_no_fails_the_state(states, world):
    ask(world)
    world.press("Reject", reason="Friday")
    assert states.answers[TOKEN] == {"error": "Heeler.Rejected", "cause": "Rejected by owner: Friday"}


def test_silence_fails_the_state(states, world):
    ask(world, seconds=60)
    world.clock.advance(60)
    world.run()
    assert (states.answers[TOKEN]["error"], world.inbox()) == ("Heeler.Unanswered", [])


@pytest.mark.slow
def test_the_question_is_withdrawn_when_nothing_waits(states, world):
    ask(world)
    states.waiting.clear()
    world.run(2)
    assert (world.inbox(), states.answers) == ([], {})


def test_an_empty_question_is_a_bad_task(states, world):
    ask(world, question="")
    assert states.answers[TOKEN]["error"] == "Heeler.BadTask"
