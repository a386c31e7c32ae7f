"""Nothing is written twice, although GitHub's lists do not show a write at once."""

import re

import pytest

from heeler.fakes.github.lag import Lag
from tests.support.world import AGENT, MINUTE, REPO, attempts, status_of


@pytest.fixture
def passes(world):
    """Makes passes, each in a new process, until the lists have caught up. Gives their writes."""
    world.github.lag = Lag(2.5)

    def passes():
        mark = world.mark
        for _ in range(3):
            world.start()
            world.once()
            assert world.faults == []
            world.clock.advance(2)
        return [
            f"{write.method} {re.findall('comments|labels|statuses', write.path)[0]}"
            for write in world.writes(mark)
        ]

    return passes


def test_an_instruction_and_its_status_are_posted_once(world, passes):
    pull = world.open_pr()
    assert passes() == ["POST comments"] * 2
    assert attempts(pull) == [(1, 1)]
    assert world.reason(pull) == "agent-working"


def test_a_label_is_added_once_and_the_status_is_edited_once(world, passes):
    world.configure("[keepalive]\nmax_rounds = 1")
    pull = world.open_pr()
    passes()
    pull.push(by=AGENT)
    pull.check()
    world.clock.advance(30 * MINUTE)
    assert sorted(passes()) == ["PATCH comments", "POST labels"]
    assert "round-cap" in status_of(pull)


@pytest.mark.slow
def test_a_commit_status_is_set_once(world, passes):
    world.configure("[keepalive]\npublish_verdict = true")
    world.open_pr("[x]")
    world.clock.advance(30 * MINUTE)
    assert sorted(passes()) == ["POST comments", "POST statuses"]


def test_a_label_that_a_person_takes_off_at_once_is_seen_to_be_off(world):
    pull, forges = world.open_pr(), world.app.keepalive.supervisor.forges
    reader = forges.reader(world.app.workspace, REPO)
    forges.writer(world.app.workspace, REPO).add_label(pull.number, "needs-human")
    pull.unlabel("needs-human")
    assert "needs-human" not in reader.pull(pull.number).labels


def test_a_label_that_heeler_took_off_is_off_at_once(world):
    world.github.lag = Lag(2.5)
    pull, forges = world.open_pr(labels=["Needs-Human"]), world.app.keepalive.supervisor.forges
    reader = forges.reader(world.app.workspace, REPO)
    reader.activity(reader.pull(pull.number))
    forges.writer(world.app.workspace, REPO).remove_label(pull.number, "needs-human")
    assert (world.github.requests[-1].status, reader.pull(pull.number).labels) == (200, ())
    assert [event.kind for event in reader.activity(reader.pull(pull.number)).events] == ["labeled"]
