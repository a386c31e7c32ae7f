"""Every method of the real client, against the stand-in, with each exchange held to GitHub's spec."""

import pytest

from heeler.core.clock import as_datetime
from heeler.services.github.errors import Forbidden, UnreadableFile
from heeler.services.github.models import User
from tests.github_spec import spec
from tests.github_spec.client import connected, method_names

pytestmark = pytest.mark.github_spec

NAME = "octo-owner/widgets"


@pytest.fixture
def client(api, github):
    with connected(api.url, github.token) as halves:
        yield halves
    assert github.requests
    assert [problem for exchange in github.requests for problem in spec.problems(exchange)] == []


@pytest.fixture
def reader(client):
    return client[0]


@pytest.fixture
def writer(client):
    return client[1]


def test_every_method_of_the_client_has_a_test_here():
    tested = [name for name in globals() if name.startswith("test_")]
    untested = [
        name for name in method_names() if not any(test.startswith(f"test_{name}_") for test in tested)
    ]
    assert untested == []


def test_viewer_is_the_owner_of_the_token(reader, clock):
    assert reader.viewer() == User(login="octo-owner")
    assert reader.now == as_datetime(clock.now())


def test_viewer_is_forbidden_to_an_actions_token(reader, github):
    github.actions_token = True
    with pytest.raises(Forbidden):
        reader.viewer()


def test_repository_comes_in_its_own_spelling(reader):
    found = reader.repository(NAME.upper())
    assert (found.full_name, found.default_branch) == (NAME, "main")


def test_branch_head_is_found_for_a_name_with_a_slash(reader, repo):
    pull = repo.open_pull(branch="codex/add-widget")
    assert reader.branch_head(NAME, "codex/add-widget") == pull.head


def test_labels_are_read_over_several_pages_and_again_for_free(reader, github, repo):
    repo.labels |= {f"label-{number:03}" for number in range(230)}
    assert reader.labels(NAME) == reader.labels(NAME) == sorted(repo.labels)
    assert [exchange.status for exchange in github.requests] == [200] * 3 + [304] * 3


def test_file_is_read_byte_for_byte_at_a_commit(reader, repo):
    before, data = repo.tip.sha, bytes(range(256))
    repo.put_file(".github/a b.toml", data)
    assert reader.file(NAME, ".github/a b.toml", repo.tip.sha) == data
    assert reader.file(NAME, ".github/a b.toml", before) is None


@pytest.mark.parametrize("path", ["docs", "docs/big.bin"])
def test_file_that_is_a_folder_or_too_big_is_refused(reader, repo, path):
    repo.put_file("docs/big.bin", bytes(2_000_000))
    with pytest.raises(UnreadableFile):
        reader.file(NAME, path, repo.tip.sha)


def test_open_pulls_come_oldest_first_without_the_closed(reader, repo):
    first, second, third = (repo.open_pull(labels=["agents:keepalive"]) for _ in range(3))
    second.close()
    assert [(each.number, each.head_sha, each.labels) for each in reader.open_pulls(NAME)] == [
        (1, first.head, ("agents:keepalive",)),
        (3, third.head, ("agents:keepalive",)),
    ]


def test_pull_from_a_fork_is_read_whole(reader, repo):
    pull = repo.open_pull("Title", "Body ✅", author="stranger", branch="fix", fork=True)
    pull.mergeable = False
    found = reader.pull(NAME, 1)
    assert (found.title, found.body, found.author) == ("Title", "Body ✅", User(login="stranger"))
    assert (found.head_repo, found.head_ref, found.base_ref) == ("stranger/widgets", "fix", "main")
    assert (found.is_open, found.mergeable, found.mergeable_state) == (True, False, "dirty")


def test_pull_with_every_null_is_read(reader, repo):
    pull = repo.open_pull(fork=True)
    pull.author = pull.head_repo = pull.mergeable = None
    found = reader.pull(NAME, 1)
    assert (found.body, found.author, found.head_repo, found.mergeable) == ("", None, None, None)


def test_comments_have_their_author_and_both_times(reader, pull, clock):
    comment = pull.comment("Working", by="claude[bot]")
    clock.advance(60)
    pull.edit_comment(comment, "Done")
    [found] = reader.comments(NAME, 1)
    assert (found.id, found.body, found.author) == (
        comment.id,
        "Done",
        User(login="claude[bot]", is_bot=True),
    )
    assert (found.updated_at - found.created_at).total_seconds() == 60


def test_events_say_who_moved_which_label(reader, pull):
    pull.label("needs-human")
    pull.unlabel("needs-human", by="reviewer")
    pull.close()
    assert [(each.event, each.actor.login, each.label) for each in reader.events(NAME, 1)] == [
        ("labeled", "octo-owner", "needs-human"),
        ("unlabeled", "reviewer", "needs-human"),
        ("closed", "octo-owner", None),
    ]


def test_commits_show_a_merge_by_its_parents(reader, repo, pull):
    first, merge = pull.head, pull.push(merge=True)
    assert [(each.sha, each.parents) for each in reader.commits(NAME, 1)] == [
        (first, (repo.tip.sha,)),
        (merge, (first, repo.tip.sha)),
    ]


def test_check_runs_are_the_latest_attempts(reader, pull):
    pull.check("test", "failure")
    pull.check("test", None)
    pull.check("lint", "success")
    assert {(each.name, each.status, each.conclusion) for each in reader.check_runs(NAME, pull.head)} == {
        ("test", "in_progress", None),
        ("lint", "completed", "success"),
    }


def test_statuses_are_the_latest_of_each_context(reader, pull):
    pull.status("deploy", "pending")
    pull.status("deploy", "error")
    assert [(each.context, each.state) for each in reader.statuses(NAME, pull.head)] == [("deploy", "error")]


def test_workflow_runs_are_those_of_the_head(reader, pull):
    pull.workflow_run("CI")
    pull.push()
    pull.workflow_run("CI", conclusion="action_required")
    assert [(each.name, each.conclusion) for each in reader.workflow_runs(NAME, pull.head)] == [
        ("CI", "action_required")
    ]


def test_can_write_holds_for_writers_only(reader, repo):
    repo.writers.add("colleague")
    logins = ["octo-owner", "colleague", "stranger", "claude[bot]", "Copilot"]
    assert [login for login in logins if reader.can_write(NAME, login, "stamp")] == [
        "octo-owner",
        "colleague",
    ]


def test_create_comment_posts_it_once(writer, pull):
    made = writer.create_comment(NAME, 1, "Go on ✅")
    assert [(each.id, each.body) for each in pull.comments] == [(made.id, "Go on ✅")]


def test_edit_comment_changes_it_in_place(writer, pull):
    comment = pull.comment("Round 1")
    assert writer.edit_comment(NAME, comment.id, "Round 2").body == comment.body == "Round 2"


def test_add_label_keeps_the_others(writer, pull):
    pull.label("bug")
    writer.add_label(NAME, 1, "needs-human")
    assert pull.labels == {"bug", "needs-human"}


def test_repository_dispatch_carries_its_payload(writer, repo):
    writer.repository_dispatch(NAME, "go", {"issue": 1})
    assert repo.dispatches == [{"event_type": "go", "client_payload": {"issue": 1}}]


def test_workflow_dispatch_carries_its_inputs(writer, repo):
    repo.workflows["agent.yml"] = {"pr"}
    writer.workflow_dispatch(NAME, "agent.yml", "main", {"pr": "1"})
    assert repo.workflow_dispatches == [{"workflow": "agent.yml", "ref": "main", "inputs": {"pr": "1"}}]
