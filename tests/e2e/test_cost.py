"""What the loop costs, in requests to GitHub and writes to the table."""

import logging

import pytest

from heeler.engine.actions.records import Action, State
from heeler.fakes.github.agents import Turn
from heeler.fakes.github.habits import Claude, Codex, Copilot
from heeler.keepalive.loop.wakes import AT_ONCE, GATHER_SECONDS
from heeler.keepalive.state.watches import watch_of
from tests.support.world import MINUTE, REPO, attempts, instructions, requests_for, status_of

pytestmark = pytest.mark.slow

ROUND_BUDGET = 18
FOR_THE_VERDICT = 6


def paths(world, since=0):
    return [exchange.path.removeprefix(f"/repos/{REPO}") for exchange in world.github.requests[since:]]


def record_table_writes(world, monkeypatch):
    """Gives a list that fills with the partition of each item that is written."""
    written, table = [], world.backends.table
    commit = table.commit

    def recording(writes):
        written.extend(write.key.partition for write in writes)
        return commit(writes)

    monkeypatch.setattr(table, "commit", recording)
    return written


def test_a_pull_request_that_is_not_opted_in_costs_no_request_of_its_own(world):
    world.configure('[keepalive]\npoll = "1d"')
    world.watch(webhooks=True)
    world.run()
    mark = world.mark
    pr = world.open_pr(labels=["bug"])
    pr.comment("Looks fine.")
    pr.push()
    pr.check()
    world.run(MINUTE)
    world.once()
    assert set(paths(world, mark)) == {"", "/branches/main", "/labels", "/pulls"}


def test_events_on_a_pull_request_that_is_not_opted_in_cost_nothing(world):
    world.configure('[keepalive]\npoll = "1d"')
    pr = world.open_pr(labels=[])
    world.watch(webhooks=True)
    world.run()
    mark = world.mark
    pr.comment("Looks fine.")
    pr.check(conclusion="failure")
    world.run(MINUTE)
    assert paths(world, mark) == []


@pytest.mark.parametrize("how", ["a poll", "a pass", "a pass in a new process"])
def test_a_sweep_in_which_nothing_changed_is_free(world, monkeypatch, how):
    world.open_pr()
    world.open_pr("[x]")
    world.open_pr(ci="running")
    world.open_pr(author="outsider")
    world.open_pr(body="No boxes.")
    if how == "a poll":
        world.watch()
        world.run(2 * MINUTE)
    else:
        world.once()
        world.app.engine.flush()  # as the command does before it exits
    assert world.writes()
    if how == "a pass in a new process":
        world.start()

    mark, sweeps, written = world.mark, len(world.sweeps), record_table_writes(world, monkeypatch)
    if how == "a poll":
        world.run(MINUTE)
    else:
        world.clock.advance(MINUTE)
        world.once()
    assert [len(sweep.plans) for sweep in world.sweeps[sweeps:]] == [2 if how == "a poll" else 5]
    assert world.charged(mark) == []
    assert set(written) == {"watches"}
    assert len(written) <= 2


def test_a_poll_at_rest_makes_8_requests_for_100_open_pull_requests(world):
    issue = world.repo.open_issue(body="## Tasks\n- [x] Task 1")
    pulls = [world.open_pr(body=f"Closes #{issue.number}"), *(world.open_pr("[x]") for _ in range(4))]
    for _ in range(95):
        world.open_pr(labels=[], ci=None)
    world.watch()
    world.run(2 * MINUTE)
    assert {world.reason(pull) for pull in pulls} == {"done"}
    mark = world.mark
    world.run(MINUTE)
    assert 0 < len(paths(world, mark)) <= 8
    assert world.charged(mark) == []


def test_a_first_start_on_60_reads_each_waiting_pull_request_once(world, caplog):
    pulls = [world.open_pr() for _ in range(60)]
    world.clock.advance(1)
    world.watch()
    world.run(12 * MINUTE)
    assert [world.reason(pull) for pull in pulls] == ["agent-working"] * 5 + ["at-capacity"] * 55
    # Those at the front of the line have a timer too.
    assert max(len(requests_for(pull)) for pull in pulls[10:]) <= 12
    actions = [item for item in world.backends.table.scan() if item.kind == Action.KIND]
    assert {world.app.workspace.parse(Action, item).state for item in actions} == {State.EXECUTED}
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []
    assert not any(sweep.faults for sweep in world.sweeps)


@pytest.mark.parametrize("last", ["the finish signal", "the end of CI"])
def test_from_the_event_to_the_instruction_and_its_status_takes_25_requests_and_no_wait(world, last):
    world.configure('[keepalive]\nagent = "claude"\npoll = "1h"')
    pr, claude = world.open_pr(), "claude[bot]"
    world.watch(webhooks=True)
    world.run(MINUTE)
    comment = pr.comment("Claude Code is working", by=claude)
    pr.push(by=claude)
    pr.tick(by=claude)
    pr.check(conclusion=None)
    ends = [pr.check, lambda: pr.edit_comment(comment, "Claude finished the task", by=claude)]
    first, second = ends if last == "the finish signal" else reversed(ends)
    first()
    world.run(MINUTE)
    mark = world.mark
    second()
    world.run()
    assert attempts(pr) == [(1, 1), (2, 1)]
    assert "Round 2" in status_of(pr)
    assert [sent.method for sent in world.github.requests[mark:]].index("PATCH") + 1 <= 25


def test_a_first_dry_run_of_100_fits_a_minute_and_lists_only_comments_that_exist(world):
    pulls = [world.open_pr() for _ in range(100)]
    pulls[0].comment("@codex please fix the typo", by="octo-owner")
    [sweep] = world.app.keepalive.live.dry_run(world.app.workspace, [REPO], {}, pytest.fail)
    assert [path for path in paths(world) if path.endswith("/comments")] == ["/issues/1/comments"]
    assert (len(sweep.plans), sweep.plans[0].evaluation.decision.reason) == (100, "agent-working")


def test_a_sweep_is_free_on_another_day_too(world):
    world.open_pr(author="outsider")
    world.once()
    world.clock.advance(24 * 60 * MINUTE)
    mark = world.mark
    world.once()
    assert world.charged(mark) == []


@pytest.mark.parametrize("webhooks", [False, True])
def test_a_round_and_its_verdict_cost_at_most_24_charged_requests(world, webhooks):
    world.configure('[keepalive]\nidle = "3m"')
    pr = world.open_pr("[ ][ ][ ]")
    world.agent(pr, Turn(tick=1), Turn(tick=1))
    world.watch(webhooks=webhooks)
    world.run(13 * MINUTE)
    assert attempts(pr) == [(1, 1), (2, 1), (3, 1)]
    ids = [comment.id for comment in instructions(pr)]
    charged = world.charged()
    first, second, third = (
        at for at, sent in enumerate(charged) if sent.method == "POST" and sent.reply["id"] in ids
    )
    assert max(first + 1, second - first, third - second) <= ROUND_BUDGET + FOR_THE_VERDICT


def test_nothing_is_charged_between_an_instruction_and_its_status(world):
    world.open_pr()
    world.once()
    assert "POST POST" in " ".join(sent.method for sent in world.charged())


def test_a_burst_of_check_events_gives_a_few_snapshots(world):
    world.configure('[keepalive]\npoll = "1d"')
    pr = world.open_pr("[x]", ci="running")
    world.watch(webhooks=True)
    world.run()
    mark = world.mark
    for number in range(40):
        pr.check(f"shard {number}")
        world.run(0.1)
    world.run(MINUTE)
    assert 1 <= paths(world, mark).count("/pulls/1") <= 3
    pr.check()
    world.run(MINUTE)
    assert world.reason(pr) == "done"


def test_in_a_flood_of_webhooks_only_the_first_few_are_evaluated_twice(world):
    world.configure('[keepalive]\npoll = "1d"')
    prs = [world.open_pr("[x]", ci="running") for _ in range(AT_ONCE + 4)]
    world.watch(webhooks=True)
    world.run(MINUTE)

    def evaluations(since):
        return [paths(world, since).count(f"/pulls/{pr.number}") for pr in prs]

    mark = world.mark
    for words in ("First", "Second"):
        for pr in prs:
            pr.comment(words)
        world.run(0.1)
    assert evaluations(mark) == [1] * AT_ONCE + [0] * 4
    world.run(GATHER_SECONDS)
    assert evaluations(mark) == [2] * AT_ONCE + [1] * 4

    world.run(MINUTE)
    mark = world.mark
    prs[-1].comment("After the flood")
    world.run()
    assert evaluations(mark)[-1] == 1


def test_the_runs_of_a_single_pass_do_not_read_the_repository_again(world):
    prs = [world.open_pr("[x]", ci="running") for _ in range(3)]
    world.once()
    for pr in prs:
        pr.push()
        pr.check(conclusion=None)
    mark = world.mark
    world.once()
    assert [paths(world, mark).count(path) for path in ("/pulls/1", "", "/labels")] == [2, 1, 1]

    world.github.on_event.append(world.deliver)
    world.run(MINUTE)
    world.repo.labels.add("keepalive:paused")
    prs[0].comment("A minute after the pass")
    world.run()
    assert world.reason(prs[0]) == "paused"


def test_with_250_open_pull_requests_every_labelled_one_is_reached(world):
    world.configure("[keepalive]\nmax_concurrent = 8")
    chosen = [1, 100, 101, 150, 151, 200, 201, 250]
    pulls = [
        world.open_pr(labels=["agents:keepalive"] if number in chosen else []) for number in range(1, 251)
    ]
    assert list(world.once()) == chosen
    assert [pull.number for pull in pulls if attempts(pull) == [(1, 1)]] == chosen
    mark = world.mark
    world.once()
    assert world.charged(mark) == []


def test_a_rate_limit_moves_the_next_poll_and_nothing_is_asked_until_then(world):
    pr = world.open_pr()
    world.github.fail("GET", "/pulls$", 429, headers={"retry-after": "900"})
    world.watch()
    world.run()
    assert watch_of(world.app.workspace, REPO).due_at == world.clock.now() + 900
    mark = world.mark
    world.run(899)
    assert paths(world, mark) == []
    world.run(1)
    assert attempts(pr) == [(1, 1)]


def test_a_rate_limit_on_the_write_itself_spends_no_round(world):
    world.configure('[keepalive]\npoll = "10m"')
    pr = world.open_pr()
    world.github.fail("POST", "/comments", 403, headers={"retry-after": "900"})
    world.watch()
    world.run()
    mark = world.mark
    world.run(899)
    assert paths(world, mark) == []
    world.run(2 * MINUTE)
    assert attempts(pr) == [(1, 1)]


@pytest.mark.parametrize(("habits", "in_all"), [(Codex, 26), (Claude, 28), (Copilot, 24)])
def test_a_round_stays_within_the_budget_even_with_a_flaky_check(world, habits, in_all):
    pr = world.open_pr("[ ][ ][ ]", labels=["agents:keepalive", f"agent:{habits.__name__.lower()}"])
    world.agents.append(habits(pr, [Turn(tick=1, flaky=True), Turn(tick=1)], ci_held=False))
    world.watch(webhooks=True)
    world.run(8 * MINUTE)
    ids = [comment.id for comment in instructions(pr)]
    # The repository and its list are read for all of its pull requests together.
    own = [sent for sent in world.charged() if sent.path not in (f"/repos/{REPO}", f"/repos/{REPO}/pulls")]
    first, second, third = (
        at for at, sent in enumerate(own) if sent.method == "POST" and (sent.reply or {}).get("id") in ids
    )
    assert second - first <= ROUND_BUDGET + FOR_THE_VERDICT
    assert third - second <= ROUND_BUDGET + 2
    order = [id(sent) for sent in world.charged()]
    assert order.index(id(own[second])) - order.index(id(own[first])) <= in_all
