"""The verify commands, as a check that Heeler runs itself."""

from unittest.mock import patch

import pytest

from heeler.agents.records import VerifyJob
from heeler.agents.runner.git import GitError
from heeler.agents.runner.machine import Machine
from tests.support.local_world import BRANCH
from tests.support.world import REPO, instructions, status_of

pytestmark = pytest.mark.slow

CHECK = "grep -qx 5 price.txt || { echo 'AssertionError: the price is wrong'; exit 1; }"


def test_a_failing_command_is_quoted_to_the_agent_and_is_ci_enough(world):
    pull = world.open_local_pr("[x]", ci=None, files={"price.txt": "2\n"})
    world.configure(f'verify = ["true", "{CHECK}"]')
    world.script([{"run": "echo 5 > price.txt"}])

    world.once()

    assert world.reason(pull) == "done"
    [prompt] = world.prompts()
    assert "heeler/verify" in prompt
    assert "AssertionError: the price is wrong" in prompt
    assert "heeler/verify" in status_of(pull)


@pytest.mark.parametrize("polls", [False, True])
def test_nothing_runs_in_a_repository_that_was_paused_since_it_was_last_swept(world, polls):
    world.configure('verify = ["true"]')
    pull, supervisor = world.open_local_pr("[x]"), world.app.keepalive.supervisor
    watch = supervisor.watch(world.app.workspace, REPO, world.settings, polls=polls)
    list(supervisor.sweep_all(world.app.workspace, [watch]))
    world.repo.labels.add("keepalive:paused")

    world.run()

    assert world.reason(pull) == "paused"
    assert VerifyJob.of(world.app.workspace, REPO, pull.number) is None


def test_it_runs_once_for_each_head(world):
    pull = world.open_local_pr("[x]")
    world.configure('verify = ["true"]')

    def version_after_a_pass():
        world.once()
        return VerifyJob.of(world.app.workspace, REPO, pull.number).version

    first = version_after_a_pass()
    assert version_after_a_pass() == first
    world.commit(BRANCH, {"more.txt": "x"})
    assert version_after_a_pass() > first


def test_it_must_pass_for_a_cloud_agent_too_whatever_the_base_requires(world):
    pull = world.open_local_pr("[x]")
    pull.label("agent:codex")
    world.repo.required_checks = ["test"]
    world.configure('verify = ["false"]')

    world.once()

    assert "`false` exited with 1" in instructions(pull)[0].body


def test_it_has_a_clean_checkout_and_none_of_the_agents_keys(world, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "dummy-key-0123456789abcdef")
    pull = world.open_local_pr(ci=None, files={".gitignore": "built\n"})
    world.configure('verify = ["test ! -e built", "test -z $MY_API_KEY"]', agent='pass_env = ["MY_API_KEY"]')
    world.script([{"run": "touch built work"}, {"say": "✅ Completed: 1"}])

    world.once()

    assert world.reason(pull) == "done"


def test_a_command_that_hangs_fails_at_the_timeout(world):
    pull = world.open_local_pr("[x]")
    pull.label("agent:codex")
    world.configure('verify = ["sleep 600"]\nverify_timeout = "1s"')

    world.once()

    assert "was stopped after 1s" in instructions(pull)[0].body


def test_an_untrusted_authors_code_is_not_verified(world):
    pull = world.open_local_pr("[x]", author="a-stranger")
    world.configure('verify = ["true"]')

    assert world.once() == {pull.number: "untrusted-author"}
    assert VerifyJob.of(world.app.workspace, REPO, pull.number) is None


def test_an_opt_out_before_the_commands_end_leaves_the_agents_checkout_for_later(world):
    pull = world.open_local_pr()
    world.script([{"run": "touch work"}, {"say": "✅ Completed: 1"}])
    world.once()
    world.configure('verify = ["true"]')

    def cannot_run(*_):
        raise GitError("The forge did not answer.")

    with patch.object(Machine, "verify", cannot_run):
        world.once()
        pull.unlabel("agents:keepalive")
        world.once()
        world.run(120)

    assert VerifyJob.of(world.app.workspace, REPO, pull.number) is None
    assert list(world.home.glob("runner/*/pulls/*/checkout/work"))
