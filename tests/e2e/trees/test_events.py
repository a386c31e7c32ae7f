"""What happens on a forge, and what the keepalive decides, starts each listening tree once."""

from pathlib import Path
from unittest.mock import patch

import pytest

from heeler.engine.runs import publishing
from heeler.engine.runs.records import Head
from heeler.forge.github.limits import levels
from heeler.forge.github.limits.limiter import Limiter
from heeler.keepalive.events.feeds import Feed, FeedItem
from heeler.keepalive.events.table import FORGE_EVENTS
from heeler.keepalive.state.watches import unwatch
from tests.support.faults import Killed
from tests.support.world import AGENT, MINUTE, REPO

EXAMPLES = Path(__file__).parents[3] / "examples/trees"


def begin(world, *events, webhooks=False):
    world.clock.advance(MINUTE)
    world.listen(*events)
    world.watch(webhooks=webhooks)
    world.run(5)


def test_events_are_read_without_sleeping_even_during_a_single_pass(world):
    begin(world, "pull.opened")
    world.app.keepalive.supervisor.forges.wait_with(world.clock.advance)
    world.open_pr(labels=())
    with patch.object(Limiter, "admit", autospec=True, side_effect=Limiter.admit) as admit:
        world.run(2 * MINUTE)
    assert world.names() == ["pull.opened"]
    assert levels.SWEEP in [call.args[2] for call in admit.call_args_list]
    assert not any(call.kwargs.get("sleep") for call in admit.call_args_list)


@pytest.mark.slow
@pytest.mark.parametrize("webhooks", [False, True])
def test_every_forge_event_comes_once(world, webhooks):
    begin(world, *FORGE_EVENTS, webhooks=webhooks)
    pull = world.open_pr(labels=(), ci=None, draft=True)
    issue = world.repo.open_issue("Slow", "Very.", "stranger")
    world.run(2 * MINUTE)
    pull.push()
    pull.check("lint", None)
    pull.mark_ready()
    pull.review("APPROVED", "Fine.")
    for one in (pull, issue):
        one.label("bug")
        one.unlabel("bug")
        one.comment("Hello", by="stranger")
        one.close()
    pull.reopen()
    issue.reopen()
    world.run(2 * MINUTE)
    pull.check("lint", "failure")
    world.run(2 * MINUTE)
    pull.close(merged=True)
    world.run(8 * MINUTE)

    assert world.names() == sorted(FORGE_EVENTS)
    heard = dict(world.heard())
    assert heard["issue.commented"] == {
        "repo": REPO,
        "number": issue.number,
        "title": "Slow",
        "body": "Very.",
        "labels": [],
        "url": heard["issue.opened"]["url"],
        "author": "stranger",
        "by": "stranger",
        "by_writer": False,
        "text": "Hello",
    }
    assert (heard["pull.reviewed"]["state"], heard["pull.reviewed"]["by_writer"]) == ("approved", True)
    assert (heard["check.finished"]["check"], heard["check.finished"]["state"]) == ("lint", "failed")
    assert (heard["pull.pushed"]["head"], heard["pull.labeled"]["label"]) == (pull.head, "bug")


def test_a_webhook_needs_no_poll(world):
    world.configure('[keepalive]\npoll = "1h"')
    old = world.open_pr(labels=(), ci=None)
    begin(world, "issue.opened", "check.finished", webhooks=True)
    world.repo.open_issue()
    old.check()
    world.run(3)
    assert world.names() == ["check.finished", "issue.opened"]


@pytest.mark.parametrize("webhooks", [False, True])
def test_an_event_before_the_first_poll_ends_counts(world, webhooks):
    world.listen("issue.opened")
    world.watch(webhooks=webhooks)
    world.clock.advance(2)
    world.repo.open_issue()
    world.clock.advance(20)
    world.run(5)
    assert world.names() == ["issue.opened"]


def test_history_starts_nothing(world):
    world.listen()
    world.clock.advance(MINUTE)
    pull = world.open_pr(labels=("bug",))
    world.clock.advance(5)
    pull.push()
    pull.check()
    pull.comment("Before the watch")
    begin(world)
    pull.comment("First")
    world.run(2 * MINUTE)
    world.listen("pull.commented", name="late")
    world.clock.advance(1)
    pull.comment("Second")
    world.run(2 * MINUTE)
    assert [payload.get("text") for _, payload in world.heard()] == ["First", "Second"]
    assert [payload["text"] for _, payload in world.heard("late")] == ["Second"]


@pytest.mark.slow
@pytest.mark.parametrize("gap", ["tree", "watch", "process"])
def test_only_a_stopped_process_catches_up(world, gap):
    issue = world.repo.open_issue()
    begin(world, "issue.commented")
    if gap == "tree":
        publishing.withdraw(world.app.engine.runs.catalogue, world.app.workspace, "ear")
    elif gap == "watch":
        unwatch(world.app.workspace, REPO)
    issue.comment("Meanwhile")
    world.clock.advance(60 * MINUTE)
    world.start()
    world.listen("issue.commented", "issue.closed")
    world.watch()
    world.run(5)
    assert len(world.heard()) == (gap == "process")


@pytest.mark.slow
def test_single_passes_find_more_changes_than_a_page_holds(world):
    issues = [world.repo.open_issue() for _ in range(52)]
    world.clock.advance(MINUTE)
    world.listen("issue.commented")
    world.once()
    issues[0].comment("The oldest change")
    world.clock.advance(5)
    for issue in issues[1:]:
        issue.label("spam")
    world.once()
    assert world.names() == ["issue.commented"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [FeedItem.KIND, Feed.KIND, Head.KIND])
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_kill_loses_and_repeats_nothing(world, monkeypatch, kind, is_stored):
    begin(world, "issue.opened", "issue.commented")
    world.repo.open_issue().comment("Hello")
    commit = world.backends.table.commit

    def dying(writes):
        if not any(getattr(getattr(one, "item", None), "kind", "") == kind for one in writes):
            return commit(writes)
        if is_stored:
            commit(writes)
        raise Killed

    with monkeypatch.context() as patched:
        patched.setattr(world.backends.table, "commit", dying)
        with pytest.raises(Killed):
            world.run(2 * MINUTE)
    world.start()
    world.run(3 * MINUTE)
    assert world.names() == ["issue.commented", "issue.opened"]


def test_with_no_listener_nothing_is_asked_or_stored(world):
    begin(world, "deployed", webhooks=True)
    mark = world.mark
    world.repo.open_issue().comment("Hello")
    world.open_pr(labels=()).comment("Hello")
    world.run(2 * MINUTE)
    assert [one.path for one in world.github.requests[mark:] if "/issues" in one.path] == []
    assert not [item for item in world.backends.table.scan() if item.kind.startswith(Feed.KIND)]


@pytest.mark.slow
def test_at_rest_a_listener_costs_no_charged_request_and_no_write(world):
    begin(world, "issue.opened")
    world.repo.open_issue()
    world.run(8 * MINUTE)

    def stored():
        return {item for item in world.backends.table.scan() if item.kind.startswith(Feed.KIND)}

    mark, before = world.mark, stored()
    world.run(3 * MINUTE)
    assert (world.charged(mark), stored(), len(before)) == ([], before, 2)


def test_a_tree_does_not_hear_its_own_comment_but_hears_its_owners(world):
    issue = world.repo.open_issue()
    begin(world, "deployed", webhooks=True)
    world.allow("forge.comment")
    world.store("""return BT.tree("echo", { on = "issue.commented",
      BT.script("s", { lua = [[ local p = bb.event.payload
        bb.c = { repo = p.repo, number = p.number, text = p.text }
        return { status = "success" } ]] }),
      BT.propose("p", { kind = "forge.comment", args_key = "c" }) })""")
    issue.comment("Hello")
    world.run(3 * MINUTE)
    assert (len(issue.comments), world.names("echo")) == (2, ["issue.commented"])


@pytest.mark.slow
def test_the_keepalives_own_events(world):
    world.configure("[keepalive]\nmax_rounds = 2")
    world.listen("keepalive.round_started", "keepalive.asked", "keepalive.stopped", "keepalive.done")
    pull, stuck = world.open_pr("[ ]"), world.open_pr(labels=("agents:keepalive", "agent:nobody"))
    world.watch()
    world.run(2 * MINUTE)
    assert world.names() == ["keepalive.round_started", "keepalive.stopped"]
    pull.comment("❓ Question: Per IP?", by=AGENT)
    for step in (lambda: None, lambda: pull.comment("/heeler tell Yes."), pull.tick):
        world.clock.advance(10 * MINUTE)
        step()
        world.once()
    assert world.to_round(pull) == "done"
    world.once()

    heard = [(name.removeprefix("keepalive."), payload) for name, payload in world.heard()]
    assert [name for name, one in heard if one["number"] == pull.number] == [
        *("round_started", "asked", "round_started", "done")
    ]
    assert dict(heard)["asked"]["text"] == "Per IP?"
    assert [one["reason"] for _, one in heard if one["number"] == stuck.number] == ["unknown-agent"]


@pytest.mark.slow
def test_a_stop_that_escalates_is_one_event(world):
    world.configure("[keepalive]\nmax_rounds = 1")
    world.listen("keepalive.stopped")
    pull = world.open_pr()
    world.once()
    world.to_round(pull)
    assert world.once() == {pull.number: "needs-human"}
    assert [payload["reason"] for _, payload in world.heard()] == ["round-cap"]


def test_the_example_that_asks_for_a_review(world):
    world.repo.writers |= {"first-login", "second-login"}
    world.store((EXAMPLES / "ask-for-review.lua").read_text())
    world.allow("forge.label", "forge.request_review")
    pull = world.open_pr("[x]", author="second-login")
    world.clock.advance(10 * MINUTE)
    assert world.once() == {pull.number: "done"}
    world.once()
    assert (pull.reviewers, "ready for review" in pull.labels) == (["first-login"], True)
    assert [run.phase for run in world.runs("ask-for-review")] == ["success"]


def test_the_example_that_triages_bugs(world):
    world.store((EXAMPLES / "triage-bugs.lua").read_text())
    world.allow("forge.label", "forge.comment")
    world.once()
    texts = [("It crashes", ""), ("An error", "Steps: open it."), ("Add a debugger", "")]
    issues = [world.repo.open_issue(*text, "stranger") for text in texts]
    world.once()
    assert [(one.labels, len(one.comments)) for one in issues] == [({"bug"}, 1), ({"bug"}, 0), (set(), 0)]
