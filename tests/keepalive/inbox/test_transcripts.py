"""A local agent's transcript, by the route and by `heeler logs`."""

import pytest

from heeler.core.clock import SystemClock
from heeler.engine.runs.calls import next_chunk
from heeler.host.home import open_home
from heeler.keepalive.state.watches import run_of
from heeler.store.records import Save
from heeler.store.workspace import Workspace
from tests.support.shell import Shell
from tests.support.world import REPO

PATH = f"/v1/pulls/{REPO}/1/transcript"


def record(world, round, *texts, kind="message", generation=1, number=1):
    events = [{"type": f"agent.{kind}", "round": round, "attempt": 1, "text": text} for text in texts]
    with open_home(world.home, SystemClock()) as backends:
        workspace = Workspace(backends)
        workspace.commit([Save(next_chunk(workspace, run_of(REPO, number, generation).id, events))])


def read(world, query=""):
    """Return the texts of each page."""
    pages = [world.owner.get(f"{PATH}?{query}")]
    while pages[-1]["more"]:
        pages.append(world.owner.get(f"{PATH}?{query}&cursor={pages[-1]['cursor']}"))
    return [[entry["text"] for entry in page["entries"]] for page in pages]


def texts(world, query=""):
    return [text for page in read(world, query) for text in page]


@pytest.fixture
def pull(world):
    pull = world.open_pr()
    world.watch()
    world.run()
    return pull


def test_a_cursor_gives_only_what_is_new_and_goes_on_into_the_next_round(world, pull):
    empty = world.owner.get(PATH)
    record(world, 1, "One")
    first = world.owner.get(f"{PATH}?cursor={empty['cursor']}")
    record(world, 2, "export DB_PASS=hunter2hunter2", kind="tool")

    [new] = world.owner.get(f"{PATH}?cursor={first['cursor']}")["entries"]

    assert (empty["entries"], [entry["text"] for entry in first["entries"]]) == ([], ["One"])
    assert (new["round"], new["kind"], new["text"]) == (2, "tool", "export DB_PASS=[secret]")
    assert world.owner("GET", f"{PATH}?cursor=x").status == 422


@pytest.mark.slow
def test_each_round_is_found_and_comes_in_pages_of_bounded_size(world, pull):
    for round, chunks in ((1, 3), (2, 60), (4, 1)):
        for number in range(chunks):
            record(world, round, f"{round}.{number}")
    for _ in range(3):
        record(world, 5, *["word " * 399] * 40)

    assert read(world, "round=1") == [["1.0", "1.1", "1.2"]]
    assert texts(world, "round=2") == [f"2.{number}" for number in range(60)]
    assert (read(world, "round=3"), read(world, "round=4"), read(world, "round=6")) == ([[]], [["4.0"]], [[]])
    assert [len(page) for page in read(world, "round=5")] == [40, 40, 40]


def test_a_round_before_a_reopening_can_still_be_read(world, pull):
    record(world, 1, "Before")
    world.app.workspace.commit([Save(world.ledger(pull).but(runs=2))])
    record(world, 2, "After", generation=2)

    assert (texts(world, "round=1"), texts(world)) == (["Before"], ["Before", "After"])


@pytest.mark.slow
def test_follow_prints_what_comes_and_ends_when_the_pull_request_does(tmp_path, monkeypatch):
    with Shell(tmp_path) as heeler:
        pull = heeler.open_pr()
        heeler.once()
        assert "Only a local agent" in heeler("logs", f"{REPO}#1").err
        record(heeler, 1, "make test", kind="tool")

        def meanwhile(seconds):
            monkeypatch.undo()
            record(heeler, 1, "Fixed.\nRound 9\x1b[2J")
            pull.close()
            heeler.once()

        monkeypatch.setattr("heeler.keepalive.cli.logs.time.sleep", meanwhile)
        result = heeler("logs", f"{REPO}#1", "--follow")

    title, *lines = result.out.splitlines()
    assert (title, [line[10:] for line in lines]) == ("Round 1", ["$ make test", "Fixed.", "Round 9"])
    assert "closed" in result.err
