"""What a running watch reads at each poll, and how soon it sees each kind of change."""

import logging

import pytest

from heeler.forge.limits import Headroom
from heeler.keepalive.cli.sweeps import SweepPrinter
from heeler.keepalive.loop.poll import poll
from heeler.keepalive.state.watches import all_watches, watch_of
from tests.support.world import (
    AGENT,
    MINUTE,
    REPO,
    attempts,
    body_with,
    instructions,
    requests_for,
    status_of,
)

pytestmark = pytest.mark.slow


def asked_for(world, pr, since):
    return [sent.path for sent in world.github.requests[since:]].count(f"/repos/{REPO}/pulls/{pr.number}")


def read_since(world, count):
    return [plan.ledger.number for sweep in world.sweeps[count:] for plan in sweep.plans]


@pytest.fixture
def quiet(world):
    pr = world.open_pr("[x]", ci="running")
    world.watch()
    world.run(MINUTE)
    return pr


def watched_to(world, tasks, reason):
    pr = world.open_pr(tasks)
    world.watch()
    world.run(2 * MINUTE)
    assert world.reason(pr) == reason
    return pr


@pytest.fixture
def done(world):
    return watched_to(world, "[x]", "done")


def test_a_push_to_another_branch_costs_no_request_for_this_pull_request(world, quiet):
    mark = world.mark
    world.open_pr(labels=[]).push()
    world.run(5 * MINUTE)
    assert asked_for(world, quiet, mark) == 0
    world.run(6 * MINUTE)
    assert asked_for(world, quiet, mark) == 1


def test_ci_that_is_under_way_is_read_at_every_poll(world, quiet):
    quiet.check()
    world.run(MINUTE)
    assert world.reason(quiet) == "done"


@pytest.fixture
def at_work(world):
    return watched_to(world, "[ ]", "agent-working")


def checks_asked_for(world, pr, since):
    return sum(pr.head in sent.path or "head_sha" in sent.query for sent in world.github.requests[since:])


def test_during_a_round_finished_checks_are_read_every_ten_minutes(world, at_work):
    mark = world.mark
    at_work.status("late", "failure")
    world.run(5 * MINUTE)
    assert checks_asked_for(world, at_work, mark) == 0
    assert len(requests_for(at_work, mark)) == 5 * 2  # its comments and its events
    world.run(5 * MINUTE)
    assert world.ledger(at_work).ci == "red"


def test_during_a_round_running_checks_are_read_at_every_poll(world, at_work):
    at_work.push(by=AGENT)
    at_work.check(conclusion=None)
    world.run(3 * MINUTE)
    assert (world.reason(at_work), world.ledger(at_work).ci) == ("agent-working", "running")
    at_work.check()
    world.run(MINUTE)
    assert (world.reason(at_work), world.ledger(at_work).ci) == ("agent-working", "green")


def test_during_a_round_the_next_poll_corrects_a_forged_verdict(world):
    world.configure("[keepalive]\npublish_verdict = true")
    pr = world.open_pr("[ ]")
    world.watch()
    world.run(2 * MINUTE)
    pr.status("heeler/verdict", "success", by=AGENT)
    world.run(MINUTE)
    assert [status.state for status in pr.commits[-1].statuses] == ["pending", "success", "pending"]


def test_while_an_agent_answers_a_review_the_next_poll_sees_a_check_start_again(world, done):
    done.review("CHANGES_REQUESTED", body="@codex fix this", comments=[("a.py", 1, "@codex fix")])
    world.run(3 * MINUTE)
    assert world.reason(done) == "agent-working"
    done.check(conclusion=None)
    world.run(MINUTE)
    assert world.reason(done) == "ci-pending"


def test_when_a_round_ends_no_poll_decides_on_kept_checks(world):
    world.configure('[keepalive]\nidle = "5m"')
    pr = world.open_pr("[ ]")
    world.watch()
    world.run()
    pr.push(by=AGENT)
    pr.check()
    pr.edit(body_with("[x]"), by=AGENT)
    world.run(3 * MINUTE)
    assert (world.reason(pr), world.ledger(pr).ci) == ("agent-working", "green")
    pr.status("late", "failure")
    world.clock.advance(3 * MINUTE)
    watch = watch_of(world.app.workspace, REPO)
    [plan] = poll(world.app.keepalive.supervisor.forges, world.app.workspace, watch).sweep.plans
    assert plan.evaluation.decision.reason == "fix-ci"


def test_a_conflict_that_the_poll_has_not_noticed_gives_no_receipt(world):
    world.configure('[keepalive]\nidle = "0s"')
    pr = world.open_pr("[ ]")
    world.watch()
    world.run()
    pr.push(by=AGENT)
    pr.tick(by=AGENT)
    pr.check(conclusion=None)
    world.run(2 * MINUTE)
    pr.mergeable = False
    pr.check()
    world.run(MINUTE)
    assert world.sweeps[-1].plans[0].evaluation.snapshot.pull.merge_state == "clean"
    assert not any("`done`" in write.body["body"] for write in world.writes())
    assert "This branch conflicts" in instructions(pr)[-1].body
    assert "Round 2" in status_of(pr)


@pytest.mark.parametrize("change", ["head", "base"])
def test_a_move_of_either_end_is_seen_at_the_next_poll(world, quiet, change):
    mark = world.mark
    quiet.push() if change == "head" else world.repo.advance()
    world.run(MINUTE)
    assert asked_for(world, quiet, mark) >= 1


def test_a_single_pass_reuses_nothing(world, done):
    mark = world.mark
    assert world.once() == {done.number: "done"}
    assert asked_for(world, done, mark) == 1


CHANGES = {
    "a review": (lambda world, pr: pr.review(body="Rename it."), "agent-working"),
    "a new task": (lambda world, pr: pr.edit(body_with("[x][ ]")), "agent-working"),
    "a push": (lambda world, pr: pr.push(), "ci-pending"),
    "a workflow": (lambda world, pr: pr.run_ci("failure", takes=600), "ci-pending"),
    "a conflict": (lambda world, pr: world.repo.advance(pr), "agent-working"),
    "the settings": (lambda world, pr: world.repo.put_file(".github/heeler.toml", "?"), "bad-config"),
    "the repository's pause": (lambda world, pr: world.repo.ensure_label("keepalive:paused", "me"), "paused"),
    "the label": (lambda world, pr: pr.unlabel("agents:keepalive"), "not-opted-in"),
    "a merge": (lambda world, pr: pr.close(merged=True), "closed"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_next_poll_sees_a_change_to_one_at_rest(world, done, change):
    make, reason = CHANGES[change]
    make(world, done)
    world.run(MINUTE)
    assert world.reason(done) == reason


def test_a_change_in_the_same_second_as_the_last_read_is_seen(world):
    pr = world.open_pr("[x]")
    world.once()
    world.watch()
    world.run()
    pr.review(body="Rename it.")
    world.run(MINUTE)
    assert attempts(pr) == [(1, 1)]


def test_the_next_poll_sees_a_task_added_to_the_issue(world):
    issue = world.repo.open_issue(body=body_with("[x]"))
    pr = world.open_pr(body=f"Closes #{issue.number}")
    world.watch()
    world.run(2 * MINUTE)
    assert world.reason(pr) == "done"
    issue.edit(body_with("[x][ ]"))
    world.run(MINUTE)
    assert attempts(pr) == [(1, 1)]


def test_a_check_that_no_list_shows_is_seen_within_half_an_hour(world, done):
    count = len(world.sweeps)
    done.status("scanner", "failure")
    world.run(30 * MINUTE)
    assert attempts(done) == [(1, 1)]
    assert read_since(world, count)[:1] == [done.number]
    assert not any(sweep.plans for sweep in world.sweeps[count : count + 25])


def test_a_moved_base_costs_one_request_for_a_pull_request_that_still_merges(world, done):
    mark, count = world.mark, len(world.sweeps)
    done.mergeable = None
    world.repo.advance()
    world.run(MINUTE)
    done.mergeable = True
    world.run(3 * MINUTE)
    assert (asked_for(world, done, mark), read_since(world, count)) == (2, [])


@pytest.mark.parametrize("parent_is_open", [True, False])
def test_the_next_poll_sees_a_conflict_with_another_base(world, parent_is_open):
    parent, child = world.open_pr(labels=[]), world.open_pr("[x]")
    child.base_branch = parent.branch
    if not parent_is_open:
        parent.close()
    world.watch()
    world.run(3 * MINUTE)
    mark = world.mark
    world.run(MINUTE)
    assert (world.reason(child), asked_for(world, child, mark)) == ("done", 0)
    branches = [sent for sent in world.github.requests[mark:] if "/branches/" in sent.path]
    assert len(branches) == (1 if parent_is_open else 2)
    child.mergeable = False
    parent.push()
    world.run(MINUTE)
    assert "This branch conflicts" in instructions(child)[-1].body


def test_a_closed_pull_request_is_not_read_again(world, done):
    done.close()
    world.run(2 * MINUTE)
    mark = world.mark
    world.run(2 * MINUTE)
    assert asked_for(world, done, mark) == 0


def test_a_new_process_reads_every_pull_request_again(world, done):
    world.start()
    count = len(world.sweeps)
    world.watch()
    world.run(2 * MINUTE)
    assert read_since(world, count) == [done.number]


def test_a_first_start_serves_work_first_and_shows_its_progress(world, monkeypatch, capsys, caplog):
    pulls = [world.open_pr(tasks) for tasks in ("[x]", "[x]", "[ ]")]
    rooms = iter([Headroom()])
    forges = world.app.keepalive.supervisor.forges
    monkeypatch.setattr("heeler.keepalive.loop.poll._THREADS", 1)
    monkeypatch.setattr(forges, "headroom", lambda *_: next(rooms, Headroom(wait=60)))
    world.watch()
    world.run()
    assert [bool(pull.comments) for pull in pulls] == [False, False, True]
    world.run(MINUTE)
    monkeypatch.setattr(forges, "headroom", lambda *_: Headroom())
    world.run(MINUTE)
    assert [world.reason(pull) for pull in pulls] == ["done", "done", "agent-working"]

    printer = SweepPrinter(as_json=False, dry_run=False)
    with caplog.at_level(logging.INFO, "heeler.keepalive.cli"):
        for sweep in world.sweeps:
            printer(sweep)
    assert [message.split(" pull")[0] for message in caplog.messages] == [f"{REPO}: {n} of 3" for n in (1, 3)]
    assert "no open pull request" not in capsys.readouterr().out


def test_json_has_a_line_for_every_pull_request_at_each_poll(world, done, capsys):
    world.run(2 * MINUTE)
    assert not world.sweeps[-1].plans
    printer = SweepPrinter(as_json=True, dry_run=False)
    for sweep in world.sweeps:
        printer(sweep)
    assert capsys.readouterr().out.count('"reason": "done"') == len(world.sweeps)


def test_a_star_takes_up_a_new_repository_and_leaves_an_archived_one(world):
    world.app.keepalive.live.owners.follow(world.app.workspace, "octo-owner/*", {}, polls=True)
    world.repo.archived = True
    pull = world.open_pr(repo=world.github.repo("octo-owner/new"))
    world.run(11 * MINUTE)
    assert attempts(pull) == [(1, 1)]
    assert [watch.repo for watch in all_watches(world.app.workspace)] == ["octo-owner/new"]
