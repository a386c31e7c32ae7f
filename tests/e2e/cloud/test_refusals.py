"""Agents that refuse the work, and jobs that die without a word."""

from itertools import pairwise, repeat

import pytest

from heeler.engine.runs.notices import recent_notices
from heeler.fakes.github.agents import Turn
from heeler.fakes.github.habits import Claude, Codex
from tests.support.world import MINUTE, attempts, instructions

CLAUDE = ["agents:keepalive", "agent:claude"]


def passes(world, count, minutes, *, fresh=False):
    for _ in range(count):
        if fresh:
            world.lose_the_store()
        world.once()
        world.clock.advance(20)
        world.github.agenda.act()
        world.clock.advance(minutes * MINUTE - 20)
        world.github.agenda.act()


@pytest.mark.parametrize("fresh", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_three_refusals_stop_it_until_a_person_says_to_go_on(world, fresh):
    pull = world.open_pr()
    Codex(pull, repeat(Turn(fault="setup")))
    passes(world, 6, 125, fresh=fresh)
    assert (len(attempts(pull)), world.reason(pull)) == (3, "needs-human")
    if not fresh:
        assert "agent-not-set-up" in recent_notices(world.app.workspace, 1)[0].title
    pull.unlabel("needs-human")
    world.once()
    assert attempts(pull)[3:] == [(1, 4)]


@pytest.mark.slow
@pytest.mark.parametrize("fresh", [False, True])
def test_a_repositorys_pull_requests_share_the_three_refusals(world, fresh):
    world.configure("[keepalive]\nmax_concurrent = 2")
    pulls, fault = [world.open_pr() for _ in range(4)], ["setup"]
    for pull in pulls:
        Codex(pull, (Turn(fault=fault[0]) for _ in repeat(None)))
    passes(world, 4, 125, fresh=fresh)
    passes(world, 2, 5 * 24 * 60, fresh=fresh)
    assert sum(len(attempts(pull)) for pull in pulls) == 3
    [stopped] = [pull for pull in pulls if world.reason(pull) == "needs-human"]
    fault[0] = None
    stopped.unlabel("needs-human")
    passes(world, 3, 30, fresh=fresh)
    assert not {"agent-unavailable", "needs-human"} & {world.reason(pull) for pull in pulls}


@pytest.mark.slow
def test_many_pull_requests_do_not_each_get_twelve_unexplained_refusals(world):
    pulls = [world.open_pr(labels=CLAUDE) for _ in range(3)]
    for pull in pulls:
        Claude(pull, [], out_of_quota=lambda: True)
    passes(world, 7, 8 * 60)
    assert sum(len(attempts(pull)) for pull in pulls) <= 7
    assert sorted(map(world.reason, pulls)) == ["agent-unavailable", "agent-unavailable", "needs-human"]


@pytest.mark.slow
def test_a_person_who_asks_for_another_try_does_not_wait_for_the_probe(world):
    pull = world.open_pr()
    Codex(pull, repeat(Turn(fault="setup")))
    passes(world, 2, 125)
    passes(world, 2, 1)
    pull.unlabel("needs-human")
    assert world.once() == {1: "next-tasks"}


@pytest.mark.slow
@pytest.mark.parametrize(("habits", "reason"), [(Codex, "agent-unavailable"), (Claude, "needs-human")])
def test_probes_back_off_and_end_if_the_cause_is_hidden(world, habits, reason):
    world.configure('[keepalive]\npoll = "1d"')
    pull = world.open_pr(labels=["agents:keepalive", f"agent:{habits.__name__.lower()}"])
    world.agents.append(habits(pull, [], out_of_quota=lambda: True))
    world.watch(webhooks=True)
    world.run(28 * 60 * MINUTE)
    waits = [(b.created_at - a.created_at) // (30 * MINUTE) for a, b in pairwise(instructions(pull))]
    assert (waits, world.reason(pull)) == ([1, 2, 2, 2, 2, 2, 8, 8, 8, 8, 8], reason)


@pytest.mark.parametrize("fault", ["quota", "setup"])
def test_claude_is_suspended_though_its_log_hides_the_cause(world, fault):
    pull = world.open_pr(labels=CLAUDE)
    Claude(pull, [Turn(fault=fault)])
    passes(world, 2, 11)
    assert (world.reason(pull), world.ledger(pull).failures) == ("agent-unavailable", 0)


@pytest.mark.slow
def test_a_fallback_agent_that_is_suspended_too_is_not_asked(world):
    world.configure('[keepalive]\nfallback = ["claude"]')
    first = world.open_pr(labels=CLAUDE)
    Claude(first, [Turn(fault="quota")])
    passes(world, 2, 1)
    second = world.open_pr()
    Codex(second, [Turn(fault="setup")])
    passes(world, 2, 1)
    assert (attempts(second), world.reason(second)) == ([(1, 1)], "agent-unavailable")


def test_a_tasks_words_do_not_suspend_claude(world):
    pull = world.open_pr(labels=CLAUDE, body='## Tasks\n- [ ] Say "Invalid API key" on a 401')
    Claude(pull, [Turn(fault="error", takes=10)])
    passes(world, 2, 11)
    assert attempts(pull) == [(1, 1), (2, 1)]


@pytest.mark.parametrize("dies", ["while working", "before its comment"])
def test_a_job_that_dies_ends_its_round_with_no_poll_or_webhook(world, dies):
    world.configure('[keepalive]\npoll = "1d"')
    pull = world.open_pr(labels=CLAUDE)
    world.agents.append(Claude(pull, [Turn(dies=dies)]))
    world.watch()
    world.run(15 * MINUTE)
    assert (attempts(pull), world.ledger(pull).failures) == ([(1, 1), (2, 1)], 1)


def test_a_job_that_cannot_sign_in_is_not_set_up(world):
    pull = world.open_pr(labels=CLAUDE)
    Claude(pull, repeat(Turn(dies="before its comment", fault="setup")))
    passes(world, 4, 125)
    assert (len(attempts(pull)), world.ledger(pull).escalation.reason) == (3, "agent-not-set-up")
    mark = world.mark
    world.once()
    assert not [one for one in world.github.requests[mark:] if "issue_comment" in str(one)]


@pytest.mark.parametrize("denied", [False, True])
def test_a_long_job_is_left_to_work_for_one_more_charged_request(world, denied):
    pull = world.open_pr(labels=CLAUDE)
    Claude(pull, [Turn(takes=80 * MINUTE)])
    if denied:
        world.github.denied.append(("GET", "/jobs$"))
    passes(world, 4, 15)
    assert (attempts(pull), world.reason(pull)) == ([(1, 1)], "agent-working")
    assert len([one for one in world.charged() if "/jobs" in one.path]) == 1
