"""The whole loop, with every kind of write, and each exchange held to GitHub's spec."""

import pytest

from heeler.local.standin.agents import Turn
from heeler.local.standin.routes import table
from tests.e2e.world import MINUTE, World
from tests.github_spec import spec

pytestmark = pytest.mark.github_spec

SETTINGS = """
[keepalive]
poll = "10m"
failure_threshold = 1
[agents.claude]
dispatch = "repository"
[agents.copilot]
dispatch = "workflow:agent.yml"
"""


def test_the_loop_uses_every_operation_as_the_spec_has_it(tmp_path):
    with World(tmp_path) as world:
        world.repo.put_file(".github/heeler.toml", SETTINGS)
        world.repo.workflows["agent.yml"] = ["pr_number", "round", "trace", "comment_id"]
        world.repo.writers.add("colleague")
        mended = world.open_pr(ci="failure", author="colleague")
        mended.status("lint", "success")
        mended.workflow_run()
        world.agent(mended, Turn(tick=1), Turn(report=[2]))
        silent = [world.open_pr(branch=f"{agent}/search") for agent in ("claude", "copilot")]
        world.watch(webhooks=True)
        world.run(35 * MINUTE)
        assert [world.reason(pr) for pr in (mended, *silent)] == ["done", "needs-human", "needs-human"]

    exchanges = world.github.requests
    assert {table.find(sent.method, sent.path)[0] for sent in exchanges if sent.status < 300} == {
        *table.ROUTES
    }
    assert [problem for exchange in exchanges for problem in spec.problems(exchange)] == []
