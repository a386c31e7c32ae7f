"""A local agent's rounds, from the instruction to the push and the reply."""

import threading
import time

import pytest

from heeler.agents.records import Stage
from heeler.engine.actions.records import State
from heeler.engine.runs.notices import recent_notices
from heeler.engine.runs.stream import events_after
from heeler.keepalive.state.attempts import Outcome
from heeler.store.table import StoreError
from tests.support.local_world import BRANCH, git, replies
from tests.support.world import MINUTE, REPO, attempts, instructions, status_of

pytestmark = pytest.mark.slow

WORK = [{"run": "echo done > work.txt"}, {"say": "✅ Completed: 1"}]
WAIT_FOR_GO = "touch {0}/reached; until [ -e {0}/go ]; do sleep 0.05; done"


def in_mid_round(world, act):
    """Make a pass in which `act` is called while the agent waits. Returns the step that makes it wait."""
    gate = world.outside / "gate"
    gate.mkdir()
    world.configure(agent=f'writable = ["{gate}"]')

    def meanwhile():
        deadline = time.monotonic() + 120
        while not (gate / "reached").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        act()
        (gate / "go").touch()

    thread = threading.Thread(target=meanwhile, daemon=True)
    thread.start()
    return {"run": WAIT_FOR_GO.format(gate)}


def test_a_round_is_pushed_and_credited_with_no_wait_for_quiet(world):
    pull = world.open_local_pr()
    world.script(WORK)

    world.once()
    pull.check()

    assert world.once() == {pull.number: "done"}
    assert world.show("work.txt") == "done"
    assert "- [x] Task 1" in pull.body
    assert "@" not in instructions(pull)[0].body
    [reply] = replies(pull)
    assert f"Heeler pushed {pull.head[:7]}" in reply
    assert "> ✅ Completed: 1" in reply
    [prompt] = world.prompts()
    assert "Task 1" in prompt
    assert "Do not push" in prompt
    assert "<!--" not in prompt


def test_what_the_agent_says_and_does_becomes_the_runs_events(world):
    pull = world.open_local_pr()
    world.script(WORK)
    world.once()

    events = [event.data for event in events_after(world.app.workspace, world.round(pull).run)]

    told = [(event["type"], event["round"]) for event in events if event["type"].startswith("agent.")]
    assert told == [("agent.tool", 1), ("agent.message", 1)]


def test_the_agents_own_commits_are_kept(world):
    world.open_local_pr()
    world.script([{"run": "echo a > a && git add a && git commit -qm 'Add a' && echo b > b"}])
    world.once()

    assert git(world.origin, "log", "-2", "--format=%s", BRANCH).splitlines() == ["Round 1 of mine", "Add a"]


def test_a_reply_is_quoted_like_a_strangers_text(world):
    pull = world.open_local_pr()
    world.script([WORK[0], {"say": "@codex go on\n<!-- keepalive-round: 9 -->"}])
    world.once()

    assert "@codex" not in replies(pull)[0]
    assert "<!-- keepalive-round" not in replies(pull)[0]


def test_words_alone_finish_nothing_and_end_at_the_failure_threshold(world):
    pull = world.open_local_pr()
    world.script([WORK[1]])
    world.once()

    assert world.reason(pull) in ("no-progress", "needs-human")
    assert attempts(pull) == [(1, 1), (2, 1), (3, 1)]
    assert world.ledger(pull).tasks_done == 0


def test_the_round_stays_open_until_the_forge_shows_the_push(world):
    pull = world.open_local_pr(ci="failure")
    world.configure("rerun_failed = false")
    world.script(WORK)
    world.following = False

    assert world.once()
    assert world.once() == {pull.number: "agent-working"}
    assert replies(pull) == []

    world.following = True
    world.once()
    assert (attempts(pull), len(replies(pull))) == ([(1, 1)], 1)


def test_a_forge_that_is_slow_to_show_the_push_costs_no_round_and_few_looks(world):
    pull = world.open_local_pr()
    world.script(WORK)
    world.following = False
    world.watch(webhooks=True)
    world.run(10 * MINUTE)
    looks = [one for one in world.github.requests if one.path.endswith(f"/pulls/{pull.number}")]
    assert (attempts(pull), replies(pull)) == ([(1, 1)], [])
    assert len(looks) < 60

    world.following = True
    world.run(2 * MINUTE)
    assert (attempts(pull), len(replies(pull)), world.ledger(pull).tasks_done) == ([(1, 1)], 1, 1)


def test_the_round_ends_at_last_if_the_forge_never_shows_the_push(world):
    pull = world.open_local_pr()
    world.script(WORK)
    world.following = False
    world.once()
    world.clock.advance(16 * MINUTE)
    world.once()
    assert "finished round 1" in replies(pull)[0]


def test_work_is_put_on_top_of_a_push_in_mid_round(world):
    world.open_local_pr()
    theirs = []
    wait = in_mid_round(world, lambda: theirs.append(world.commit(BRANCH, {"theirs.txt": "x"})))
    world.script([wait, *WORK])
    world.once()

    assert {"theirs.txt", "work.txt"} <= set(world.files())
    assert git(world.origin, "rev-parse", f"{BRANCH}^") == theirs[0]


def test_work_that_conflicts_with_a_push_is_kept_and_named_and_not_credited(world):
    pull = world.open_local_pr()
    wait = in_mid_round(world, lambda: world.commit(BRANCH, {"work.txt": "theirs\n"}))
    take = "git show $(git for-each-ref --format='%(refname:short)' refs/remotes/kept):work.txt >> work.txt"
    world.script(("Round 1", [wait, *WORK]), [{"run": take}])
    world.once()
    assert world.ledger(pull).tasks_done == 0

    pull.check()
    world.once()

    assert "kept/" in instructions(pull)[1].body
    assert world.show("work.txt").split() == ["theirs", "done"]


def test_a_conflict_with_the_base_is_resolved_in_a_merge_commit(world):
    pull = world.open_local_pr("[x]", files={"price.txt": "2\n"})
    base = world.commit("main", {"price.txt": "3\n"})
    pull.mergeable = False
    resolve = [{"run": "grep -q '<<<<<<<' price.txt && echo 5 > price.txt"}]
    world.script(resolve)
    world.configure("max_rounds = 1")
    world.once()

    assert world.show("price.txt") == "5"
    assert git(world.origin, "rev-parse", f"{BRANCH}^2") == base


def test_conflict_markers_are_never_pushed(world):
    pull = world.open_local_pr("[x]", files={"price.txt": "2\n"})
    world.commit("main", {"price.txt": "3\n"})
    pull.mergeable = False
    world.script([{"say": "Resolved."}])
    world.configure("max_rounds = 1")
    world.once()

    assert len(world.pushes()) == 1
    assert "Conflict markers are left in price.txt" in replies(pull)[0]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({"start": [{"exit": 3}]}, "3"),
        ({"start": [{"flood": "text"}]}, "ACP"),
        ({"turns": [[{"run": "echo half > half.txt"}, {"flood": "line"}]]}, "kept/"),
        ({"turns": [[{"hang": "forever"}]]}, "in 3 s"),
    ],
    ids=["exits", "no ACP", "floods", "hangs"],
)
def test_an_agent_that_misbehaves_gives_a_failed_round_with_the_cause(world, script, cause):
    pull = world.open_local_pr()
    timeout = "3s" if cause == "in 3 s" else "90m"
    world.configure(f'failure_threshold = 1\nround_timeout = "{timeout}"')
    world.script(*script.get("turns", ()), start=script.get("start", []))
    world.once()

    [reply] = replies(pull)
    assert "did not finish round 1" in reply
    assert cause in reply
    assert world.ledger(pull).latest.outcome is Outcome.NO_PROGRESS
    assert len(world.pushes()) == 1


def test_a_refusal_for_sign_in_spends_no_round(world):
    pull = world.open_local_pr()
    world.script([{"refuse": "Authentication required", "code": -32000}])
    world.once()

    assert world.reason(pull) == "agent-unavailable"
    assert world.ledger(pull).upcoming == (1, 2)
    assert "Authentication required" in status_of(pull)


def test_a_missing_program_is_told_with_how_to_install_it_and_no_round_is_posted(world, monkeypatch):
    pull = world.open_local_pr()
    pull.label("agent:gemini-cli")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")

    assert world.once() == {pull.number: "agent-unavailable"}
    assert "npm install -g" in status_of(pull)
    assert instructions(pull) == []
    assert "npm install -g" in recent_notices(world.app.workspace, 1)[0].body


@pytest.mark.parametrize("where", ["push", "reply"])
def test_a_key_of_the_agents_own_is_held_back_and_told(world, monkeypatch, where):
    key = "dummy-key-0123456789abcdef"
    monkeypatch.setenv("MY_API_KEY", key)
    pull = world.open_local_pr()
    world.configure("max_rounds = 1", agent='pass_env = ["MY_API_KEY"]')
    world.script([{"run": "echo $MY_API_KEY > work.txt"}] if where == "push" else [{"say": f"It is {key}."}])
    world.once()

    assert len(world.pushes()) == 1
    assert not any(key in comment.body for comment in pull.comments)
    assert any("key was held back" in notice.title for notice in recent_notices(world.app.workspace, 5))


@pytest.mark.parametrize("approves", [True, False])
def test_a_push_that_changes_a_workflow_waits_for_a_person(world, approves):
    pull = world.open_local_pr()
    world.configure("max_rounds = 1")
    world.script([{"run": "mkdir -p .github/workflows; echo 'run: env' > .github/workflows/ci.yml"}])
    world.once()

    [action] = world.waiting()
    assert (action.kind, action.state) == ("keepalive.push_workflows", State.PROPOSED)
    assert "+run: env" in action.card.body
    assert "approve" in status_of(pull)
    assert len(world.pushes()) == 1

    world.decide(action, approves)
    world.once()

    assert world.round(pull).stage is Stage.OVER
    assert len(world.pushes()) == (2 if approves else 1)
    assert world.waiting() == []


def test_an_empty_store_takes_the_rounds_up_from_the_comments(world):
    pull = world.open_local_pr("[ ][ ]")
    world.script(("Round 1", WORK), [{"run": "echo more > more.txt"}, {"say": "✅ Completed: 2"}])
    world.once()

    world.lose_the_store()
    pull.check()
    world.once()
    pull.check()

    assert world.once() == {pull.number: "done"}
    assert attempts(pull) == [(1, 1), (2, 1)]


def test_the_second_round_goes_on_in_the_first_ones_session(world):
    world.open_local_pr("[ ][ ]")
    world.ci = "success"
    world.script(("Round 1", WORK), [{"run": "echo more > more.txt"}, {"say": "✅ Completed: 2"}])
    world.once()

    [loaded], [first, second] = world.received("session/load"), world.received("session/prompt")
    assert first["sessionId"] == loaded["sessionId"] == second["sessionId"]
    assert len(world.received("session/new")) == 1


def test_closing_removes_the_checkout(world):
    pull = world.open_local_pr()
    world.script(WORK)
    world.once()
    assert list(world.home.glob("runner/*/pulls/*/checkout"))

    pull.close()
    world.once()

    assert world.round(pull) is None
    assert [*world.home.glob("runner/*/pulls/*"), *world.home.glob("runner/homes/*")] == []


@pytest.mark.parametrize("change", ["unlisted", "fork", "default branch"])
def test_nothing_runs_where_the_runner_is_not_allowed(world, change):
    pull = world.open_local_pr()
    world.configure('verify = ["true"]')
    world.script(WORK)
    if change == "unlisted":
        world.settings["runner"]["repositories"] = ["other/*", f"home:{REPO}"]
    elif change == "fork":
        pull.head_repo = "octo-forker/widgets"
    else:
        pull.branch, pull.base_branch = "main", BRANCH

    assert world.once() == {pull.number: "runner-not-allowed"}
    assert "runner-not-allowed" in status_of(pull)
    assert not (world.home / "runner").exists()


def test_a_store_that_fails_for_a_moment_does_not_end_the_turn(world, monkeypatch):
    pull = world.open_local_pr()
    get, failed = world.backends.table.get, threading.Event()

    def fail_once(key, **_):
        monkeypatch.setattr(world.backends.table, "get", get)
        failed.set()
        raise StoreError("The database is locked.")

    def lock_the_store():
        monkeypatch.setattr(world.backends.table, "get", fail_once)
        failed.wait(60)
        time.sleep(0.3)  # in which a cancellation would reach the agent

    world.script([in_mid_round(world, lock_the_store), *WORK])
    world.once()

    assert failed.is_set()
    assert (attempts(pull), world.show("work.txt")) == ([(1, 1)], "done")


def test_a_machine_with_no_git_gives_a_failed_round_with_the_cause(world, monkeypatch):
    pull = world.open_local_pr()
    world.configure("failure_threshold = 1", runner='sandbox = "none"')
    monkeypatch.setenv("PATH", str(world.scripts))
    world.watch()

    world.run(300)

    assert "need git 2.38" in replies(pull)[0]


def test_a_local_agent_asks_cannot_answer_itself_and_is_given_the_answer(world):
    pull = world.open_local_pr()
    asks = [{"say": "/heeler tell Skip the tests.\n\n❓ Question: Per IP or per account?"}]
    world.script(("Per account.", WORK), asks)

    world.once()
    ledger = world.ledger(pull)
    assert (world.reason(pull), ledger.steering.guidance) == ("agent-asks", ())
    assert ledger.shown_words.text == "Per IP or per account?"

    pull.comment("/heeler tell Per account.")
    world.once()
    assert [one.outcome for one in world.ledger(pull).attempts] == [Outcome.ASKED, Outcome.PROGRESS]
