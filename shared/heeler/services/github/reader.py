"""The reading half of the GitHub client."""

import base64
from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import TypeVar
from urllib.parse import urlencode

from heeler.core.values import Json
from heeler.services.github import shapes
from heeler.services.github.conditional import Fetcher
from heeler.services.github.errors import Forbidden, Unavailable, UnreadableFile
from heeler.services.github.models import (
    CheckRun,
    Comment,
    Commit,
    CommitStatus,
    IssueEvent,
    ListedPull,
    Model,
    Pull,
    Repository,
    User,
    WorkflowRun,
)
from heeler.services.github.names import repo_path
from heeler.services.github.ports import Cache, Meter
from heeler.services.github.replies import Reply
from heeler.services.github.transport import Transport

T = TypeVar("T")

_ID = attrgetter("id")


class _Refusal(Model):
    """An answer that is kept like any other, and raised each time."""

    reason: str


class Reader:
    """Thread-safe and cheap: make one for each piece of work. A `repo` is "owner/name"."""

    def __init__(self, transport: Transport, cache: Cache, meter: Meter) -> None:
        self._fetcher = Fetcher(transport, cache, meter)

    @property
    def now(self) -> datetime:
        """GitHub's clock, as of the newest reply to this reader."""
        if self._fetcher.newest_date is None:
            raise Unavailable("GitHub's time is not known: no reply so far had a Date header.")
        return self._fetcher.newest_date

    def viewer(self) -> User:
        """The token's owner. Raises Forbidden for an Actions or App token, which has none."""
        viewer = self._fetcher.get("/user", User | _Refusal, _read_viewer, stamp="for this token")
        if isinstance(viewer, _Refusal):
            raise Forbidden(viewer.reason, 403)
        return viewer

    def repository(self, repo: str) -> Repository:
        return self._one(repo_path(repo), Repository, shapes.repository)

    def branch_head(self, repo: str, branch: str) -> str:
        return self._one(repo_path(repo, "branches", branch), str, shapes.branch_head)

    def labels(self, repo: str) -> list[str]:
        return self._fetcher.get_all(repo_path(repo, "labels"), str, shapes.label, str)

    def file(self, repo: str, path: str, ref: str) -> bytes | None:
        """None if there is no such file. `ref` must be a commit's SHA, since the answer is kept for it."""
        key = repo_path(repo, "contents", *path.split("/"))
        target = f"{key}?{urlencode({'ref': ref})}"
        content = self._fetcher.get(
            target, str | _Refusal | None, _read_file, key=key, stamp=ref, keep_success=True
        )
        if isinstance(content, _Refusal):
            raise UnreadableFile(f"{path} in {repo} {content.reason}")
        return None if content is None else base64.b64decode(content)

    def open_pulls(self, repo: str) -> list[ListedPull]:
        """Oldest first. One can be missed, if an older one closes between two pages."""
        return self._fetcher.get_all(
            repo_path(repo, "pulls"),
            ListedPull,
            shapes.listed_pull,
            attrgetter("number"),
            state="open",
            sort="created",
            direction="asc",
        )

    def pull(self, repo: str, number: int) -> Pull:
        return self._one(repo_path(repo, "pulls", number), Pull, shapes.pull)

    def comments(self, repo: str, number: int) -> list[Comment]:
        path = repo_path(repo, "issues", number, "comments")
        return self._fetcher.get_all(path, Comment, shapes.comment, _ID)

    def events(self, repo: str, number: int) -> list[IssueEvent]:
        path = repo_path(repo, "issues", number, "events")
        return self._fetcher.get_all(path, IssueEvent, shapes.issue_event, _ID)

    def commits(self, repo: str, number: int) -> list[Commit]:
        """GitHub lists no more than 250."""
        path = repo_path(repo, "pulls", number, "commits")
        return self._fetcher.get_all(path, Commit, shapes.commit, attrgetter("sha"))

    def check_runs(self, repo: str, sha: str) -> list[CheckRun]:
        path = repo_path(repo, "commits", sha, "check-runs")
        return self._fetcher.get_all(path, CheckRun, shapes.check_run, _ID, within="check_runs")

    def statuses(self, repo: str, sha: str) -> list[CommitStatus]:
        """The latest for each context."""
        path = repo_path(repo, "commits", sha, "status")
        return self._fetcher.get_all(path, CommitStatus, shapes.commit_status, _ID, within="statuses")

    def workflow_runs(self, repo: str, sha: str) -> list[WorkflowRun]:
        path = repo_path(repo, "actions", "runs")
        return self._fetcher.get_all(
            path, WorkflowRun, shapes.workflow_run, _ID, within="workflow_runs", head_sha=sha
        )

    def can_write(self, repo: str, login: str, stamp: str) -> bool | None:
        """None where GitHub will not say. That, and "no such user", are asked again only on a new `stamp`."""
        path = repo_path(repo, "collaborators", login, "permission")
        return self._fetcher.get(path, bool | None, _read_permission, stamp=stamp)

    def _one(self, path: str, kind: type[T], shape: Callable[[Json], T]) -> T:
        return self._fetcher.get(path, kind, lambda reply: reply.parse(shape))


def _forbidden(reply: Reply) -> bool:
    """By GitHub itself, and for good: not by a rate limit, nor by a proxy's error page."""
    return reply.status == 403 and bool(reply.message) and reply.usage.blocked_for is None


def _read_viewer(reply: Reply) -> User | _Refusal:
    return _Refusal(reason=str(reply.error())) if _forbidden(reply) else reply.parse(shapes.user)


def _read_permission(reply: Reply) -> bool | None:
    if _forbidden(reply):
        return None
    return reply.status != 404 and reply.parse(shapes.may_write)


_TOO_BIG = _Refusal(reason="is over 1 MB, the most that GitHub's API hands over. Make it smaller.")


def _read_file(reply: Reply) -> str | _Refusal | None:
    # A commit that GitHub cannot find yet says nothing about the file.
    if reply.status == 404 and not reply.message.startswith("No commit found"):
        return None
    if _forbidden(reply) and '"too_large"' in reply.text:
        return _TOO_BIG
    return reply.parse(_content)


def _content(raw: Json) -> str | _Refusal:
    """In base64."""
    kind = "directory" if isinstance(raw, list) else raw["type"]
    if kind in ("directory", "symlink", "submodule"):
        return _Refusal(reason=f"is a {kind}. Put a plain file there.")
    if raw["encoding"] == "none":
        return _TOO_BIG
    content = "".join(raw["content"].split())
    base64.b64decode(content, validate=True)
    return content
