"""The fake GitHub that follows a real repository."""

from tests.support.local_world import GitOrigin
from tests.support.shell import Shell


def test_it_follows_a_push_while_a_command_has_replaced_the_environment(tmp_path, monkeypatch):
    with Shell(tmp_path) as shell:
        origin = GitOrigin(tmp_path / "outside", shell.github, shell.repo)
        pull = origin.open_local_pr()
        monkeypatch.setenv("PATH", shell.environ["PATH"])

        pushed = origin.commit(pull.branch, {"more.txt": "More.\n"})

        assert (pull.head, pull.commits[-1].files["more.txt"]) == (pushed, b"More.\n")
