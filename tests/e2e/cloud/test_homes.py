"""Two homes on one repository."""

from functools import partial
from io import BytesIO

import pytest

from heeler.engine.erasure.blobs import blobs_needed
from heeler.engine.runs.notices import recent_notices
from heeler.forge.github.repo_writer import GitHubWriter
from heeler.host.record_kinds import record_kinds
from heeler.store.backup.export import export
from heeler.store.backup.restore import restore
from tests.support.world import AGENT, MINUTE, attempts, instructions


def once_in(world, home):
    world.start(home)
    return world.once()[1]


def answer(world, pull, *homes):
    """The agent pushes, each home sees that, and the next round falls due."""
    world.clock.advance(MINUTE)
    pull.push(by=AGENT)
    pull.check()
    reasons = [once_in(world, home) for home in homes]
    world.clock.advance(10 * MINUTE)
    return reasons


def restored(world, home):
    data, file, copy = BytesIO(), world.home / "export.jsonl.gz", world.open_store("copy")
    export(home, data, scan_is_snapshot=True, needs=partial(blobs_needed, home))
    file.write_bytes(data.getvalue())
    restore(copy, file, record_kinds(), overwrite=False)
    return copy


@pytest.mark.slow
def test_the_home_that_did_not_post_yields_tells_once_and_takes_over_when_alone(world):
    pull, first, second = world.open_pr(), world.backends, world.open_store("second")
    once_in(world, first)
    answer(world, pull, first, second)
    once_in(world, first)
    answer(world, pull, first)
    mark = world.mark
    assert (once_in(world, second), world.writes(mark)) == ("other-supervisor", [])
    once_in(world, first)
    assert answer(world, pull, second) == ["other-supervisor"]
    assert once_in(world, second) == "other-supervisor"
    assert len(recent_notices(world.app.workspace, 9)) == 1
    world.clock.advance(30 * MINUTE)
    assert once_in(world, second) == "next-tasks"
    assert (once_in(world, second), once_in(world, first)) == ("agent-working", "other-supervisor")
    assert attempts(pull) == [(1, 1), (2, 1), (3, 1), (4, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("is_a_copy", [False, True])
def test_of_two_that_post_at_one_moment_the_later_yields(world, monkeypatch, is_a_copy):
    pull, first = world.open_pr(), world.backends
    once_in(world, first)
    second = restored(world, first) if is_a_copy else world.open_store("second")
    answer(world, pull, first, second)
    post = GitHubWriter.post_instruction

    def just_after_the_other(*args):
        monkeypatch.undo()
        once_in(world, first)
        return post(*args)

    monkeypatch.setattr(GitHubWriter, "post_instruction", just_after_the_other)
    once_in(world, second)
    for _ in range(2):
        answer(world, pull, first, second)
        assert (once_in(world, second), once_in(world, first)) == ("other-supervisor", "next-tasks")
    assert attempts(pull) == [(1, 1), (2, 1), (2, 1), (3, 1), (4, 1)]


@pytest.mark.slow
def test_a_fresh_home_for_each_pass_goes_on_at_once(world):
    pull = world.open_pr()
    for number in range(3):
        assert once_in(world, world.open_store(f"run-{number}")) == "next-tasks"
        assert recent_notices(world.app.workspace, 9) == []
        answer(world, pull)


@pytest.mark.slow
def test_a_home_restored_from_an_old_export_goes_on_at_once(world):
    pull, first = world.open_pr(), world.backends
    once_in(world, first)
    copy = restored(world, first)
    answer(world, pull, first)
    once_in(world, first)
    answer(world, pull, copy)
    assert (once_in(world, copy), recent_notices(world.app.workspace, 9)) == ("next-tasks", [])


@pytest.mark.parametrize(
    ("by", "reason"), [("heeler[bot]", "other-supervisor"), ("stranger", "agent-working")]
)
def test_a_home_with_another_account_counts_but_a_stranger_does_not(world, by, reason):
    pull = world.open_pr()
    world.once()
    world.clock.advance(6 * MINUTE)
    pull.comment(instructions(pull)[0].body.replace(world.ledger(pull).home, "another"), by=by)
    assert world.once() == {1: reason}
