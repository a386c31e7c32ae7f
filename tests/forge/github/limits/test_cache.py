"""Stored replies: what a sweep costs, and what tokens, servers and processes share."""

import json
import zlib
from base64 import b64encode
from dataclasses import replace
from functools import partial

import pytest

from heeler.fakes.github.github import GitHub
from heeler.fakes.github.server import serve
from heeler.forge.errors import BadToken, Forbidden
from heeler.forge.github.rest.cache import LIFETIME, RENEW_WITHIN, TableCache
from heeler.forge.github.rest.ports import Cached
from heeler.store.table import Put
from heeler.store.workspace import Workspace
from tests.store.backends import EVERY_BACKEND

REPO = "octo-owner/widgets"
SETTINGS = ".github/heeler.toml"


@pytest.fixture
def sweep(github, table, workspace, pull):
    """Reads what a sweep reads, and gives the paths that were charged."""

    def sweep(access):
        github.requests.clear()
        table.forget()
        reader = access.reader(workspace, REPO)
        reader.viewer()
        reader.file(REPO, SETTINGS, reader.branch_head(REPO, reader.repository(REPO).default_branch))
        reader.labels(REPO)
        for listed in reader.open_pulls(REPO):
            reader.pull(REPO, listed.number)
            reader.comments(REPO, listed.number)
        access.flush(workspace)
        return [request.path for request in github.requests if request.charged]

    return sweep


def replies(table):
    return [item for item in table.written if item.kind == "github-reply"]


@pytest.mark.parametrize("backend", EVERY_BACKEND, indirect=True)
def test_a_sweep_in_which_nothing_changed_costs_no_charged_request_and_no_write(sweep, start, table, clock):
    assert len(sweep(start())) == 8
    clock.advance(2 * 3600)
    assert sweep(start()) == []
    assert table.written == []
    assert len(table.reads) == 8 + 1  # each reply, and the budget


def test_a_change_costs_one_request_however_many_processes_look(sweep, start, repo, table):
    first, second = start(), start()
    sweep(first)
    sweep(second)
    repo.ensure_label("new", repo.github.login)
    assert sweep(first) == [f"/repos/{REPO}/labels"]
    assert len(replies(table)) == 1
    assert sweep(second) == []


def test_each_reply_has_its_own_partition_and_none_holds_the_token(sweep, access, table, github):
    sweep(access)
    assert len({item.key.partition for item in replies(table)}) == 8
    assert github.token not in repr(table.written)


def test_an_entry_in_use_is_renewed_only_near_its_end(sweep, access, table, clock):
    sweep(access)
    assert {item.expires_at for item in replies(table)} == {clock.now() + LIFETIME}
    clock.advance(LIFETIME - RENEW_WITHIN)
    sweep(access)
    assert table.written == []
    clock.advance(1)
    assert sweep(access) == []
    assert [item.expires_at for item in table.written] == [clock.now() + LIFETIME] * 8
    sweep(access)
    assert table.written == []


def test_a_new_token_pays_once_for_all_but_a_file_at_a_known_commit(sweep, access, github, repo):
    repo.put_file(SETTINGS, "[keepalive]\n")
    first = sweep(access)
    github.token = "the-next-token"
    assert sweep(access) == [path for path in first if SETTINGS not in path]
    assert sweep(access) == []


def test_a_new_token_asks_again_for_what_the_last_one_was_refused(sweep, access, github):
    sweep(access)
    github.token = "the-next-token"
    assert f"/repos/{REPO}/contents/{SETTINGS}" in sweep(access)
    assert sweep(access) == []


def test_two_tokens_side_by_side_each_pay_once_for_a_change(sweep, start, github, repo):
    repo.put_file(SETTINGS, "[keepalive]\n")
    github.users["another-token"] = github.login
    both = start(), start(token=lambda: "another-token")
    assert [len(sweep(access)) for access in both * 2] == [8, 7, 0, 0]
    repo.ensure_label("new", github.login)
    assert [len(sweep(access)) for access in both * 2] == [1, 1, 0, 0]


def test_a_changed_reply_keeps_no_etag_of_the_old_one(workspace):
    first, second = (TableCache(workspace, "api", lambda: "id", partial(str, token)) for token in "ab")
    first.put("/key", Cached(etag="a's", value=["old"]))
    second.put("/key", Cached(etag="b's", value=["old"]))
    assert first.get("/key").etag == "a's"
    second.put("/key", Cached(etag="b's next", value=["new"]))
    assert first.get("/key") == Cached(etag="b's next", value=["new"])


def test_a_token_with_no_owner_is_told_so_once_and_its_successor_is_not(start, workspace, github):
    github.actions_token = True
    for _ in range(2):
        with pytest.raises(Forbidden):
            start().reader(workspace, REPO).viewer()
    assert len(github.requests) == 1
    github.token, github.actions_token = "a-personal-token", False
    assert start().reader(workspace, REPO).viewer().login == github.login


def test_a_stored_reply_does_not_hide_a_bad_token(start, workspace):
    start().reader(workspace, REPO).repository(REPO)
    with pytest.raises(BadToken):
        start(token=lambda: "revoked").reader(workspace, REPO).repository(REPO)


def test_servers_and_workspaces_share_nothing(start, workspace, backends, github, repo, clock):
    repo.put_file(SETTINGS, "here")
    sha = repo.tip.sha
    for place in (workspace, workspace, Workspace(backends, "other")):
        assert start().reader(place, REPO).file(REPO, SETTINGS, sha) == b"here"
    assert len(github.requests) == 2
    with serve(GitHub(clock)) as url:
        assert start(url).reader(workspace, REPO).file(REPO, SETTINGS, sha) is None


def test_a_file_is_read_at_the_commit_asked_for_whichever_process_stored_last(start, workspace, repo):
    first, second = start().reader(workspace, REPO), start().reader(workspace, REPO)
    repo.put_file(SETTINGS, "old")
    old = repo.tip.sha
    repo.put_file(SETTINGS, "new")
    assert first.file(REPO, SETTINGS, old) == b"old"
    assert second.file(REPO, SETTINGS, repo.tip.sha) == b"new"
    assert first.file(REPO, SETTINGS, old) == b"old"
    assert first.file(REPO, SETTINGS, repo.tip.sha) == b"new"


def test_a_reply_is_stored_even_if_the_first_read_lagged(sweep, start, table, pull, monkeypatch):
    sweep(start())
    pull.comment("Hello")
    with monkeypatch.context() as lagging:
        lagging.setattr(table, "get", lambda key, may_lag=False: None if may_lag else table.inner.get(key))
        assert sweep(start())
    assert sweep(start()) == []


def test_a_lost_race_to_store_a_reply_is_no_error(start, workspace, table, github, pull):
    table.before_commit.append(lambda: start().reader(workspace, REPO).pull(REPO, pull.number))
    reader = start().reader(workspace, REPO)
    assert reader.pull(REPO, pull.number).number == pull.number
    assert len(replies(table)) == 1
    reader.pull(REPO, pull.number)
    assert [request.status for request in github.requests] == [200, 200, 304]


@pytest.mark.parametrize(
    "damage",
    [
        lambda item: replace(item, data="{"),
        lambda item: replace(item, data=item.data.replace('"packed":"', '"packed":"AAAA')),
        lambda item: replace(item, data="blob:" + "0" * 64),
        lambda item: replace(item, format=99),
    ],
    ids=["not JSON", "not compressed", "blob missing", "newer format"],
)
def test_an_unreadable_entry_is_fetched_again_and_replaced(access, workspace, table, github, damage):
    reader = access.reader(workspace, REPO)
    expected = reader.repository(REPO)
    table.inner.commit([Put(replace(damage(table.written[0]), version=1))])
    assert [reader.repository(REPO), reader.repository(REPO)] == [expected, expected]
    assert [request.status for request in github.requests] == [200, 200, 304]


def test_a_small_reply_that_was_stored_packed_is_still_used(access, workspace, table, github):
    reader = access.reader(workspace, REPO)
    expected = reader.repository(REPO)
    stored = json.loads(table.written[0].data)
    stored["packed"] = b64encode(zlib.compress(json.dumps(stored.pop("value")).encode())).decode()
    table.inner.commit([Put(replace(table.written[0], data=json.dumps(stored), version=1))])
    assert reader.repository(REPO) == expected
    assert [request.status for request in github.requests] == [200, 304]


def test_a_long_page_stays_out_of_the_blob_store(access, workspace, table, repo, pull):
    bodies = [f"Round {n} ✅\n" + "- [ ] a task that is quoted again\n" * 1000 for n in range(10)]
    for body in bodies:
        pull.comment(body, by=repo.github.login)
    reader = access.reader(workspace, REPO)
    for _ in range(2):
        assert [comment.body for comment in reader.comments(REPO, pull.number)] == bodies
    [item] = table.written
    assert not item.data.startswith("blob:")
