"""The reading half of the GitHub client."""

import base64
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import count
from operator import attrgetter
from typing import TypeVar
from urllib.parse import quote, urlencode

from heeler.core.values import Json
from heeler.forge.errors import Forbidden, Unavailable, UnreadableFile
from heeler.forge.github import graphql, threads
from heeler.forge.github.limits.meter import Purpose
from heeler.forge.github.models import (
    Branch,
    CheckRun,
    CommitStatus,
    Comparison,
    GitHubListedPull,
    GitHubPull,
    GitHubRepository,
    Job,
    OwnedRepository,
    RequiredChecks,
    Workflow,
    WorkflowRun,
)
from heeler.forge.github.names import repo_path
from heeler.forge.github.rest import answers, shapes
from heeler.forge.github.rest.conditional import Fetcher
from heeler.forge.github.rest.ports import PER_PAGE, Cache, Meter
from heeler.forge.github.rest.transport import Transport
from heeler.forge.merged import ClosedPull
from heeler.forge.models import (
    Annotation,
    ChangedFile,
    Comment,
    Commit,
    Diff,
    Event,
    Identity,
    Issue,
    JobLog,
    Reaction,
    Review,
    ReviewComment,
    User,
)
from heeler.forge.templates import find_templates

T = TypeVar("T")

LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}
"""

THREADS_KEPT = {
    Purpose.SWEEP: timedelta(minutes=25),
    Purpose.SINGLE_PASS: timedelta(minutes=25),
    Purpose.POLL: timedelta(minutes=5),
    Purpose.WORK: timedelta(seconds=10),
    Purpose.GUARD: timedelta(0),
}

_ID = attrgetter("id")
_LATEST = 50
_MOST_CHANGED = 1_000
# In the order that a run goes through them, so that one that moves on meanwhile is still seen.
_UNDER_WAY = ("pending", "queued", "in_progress")


class Reader:
    """Thread-safe and cheap: make one for each piece of work. A `repo` is "owner/name".

    A method that takes a `stamp` gives None where the token lacks a permission, or GitHub has no such
    thing. GitHub charges for saying so, and so is asked again only on a new stamp, such as the day.
    """

    def __init__(
        self,
        transport: Transport,
        cache: Cache,
        meter: Meter,
        *,
        ask_once: bool = False,
        trusts_counts: bool = False,
        logins: Identity | None = None,
        threads_kept: timedelta = THREADS_KEPT[Purpose.WORK],
    ) -> None:
        """With `ask_once` it repeats no request, which suits a sweep: its pull requests share a base.

        With `trusts_counts` it does not list the comments of a pull request that GitHub just said has none.
        """
        self._fetcher = Fetcher(transport, cache, meter, ask_once=ask_once)
        self._kept = Fetcher(transport, cache, meter, trusts_cache=True)
        self._transport = transport
        self._meter = meter
        self._threads_kept = threads_kept
        self._branches: dict[tuple[str, str], Branch] = {}
        self._trusts_counts = trusts_counts
        self._uncommented: set[tuple[str, int]] = set()
        self.logins = logins
        self.pulls_kept: dict[int, bool] = {}
        """A poll's reader notes here whether it first gave each pull request without asking GitHub."""

    @property
    def now(self) -> datetime:
        """GitHub's clock, as of the newest reply to this reader."""
        if self._fetcher.newest_date is None:
            raise Unavailable("GitHub's time is not known: no reply so far had a Date header.")
        return self._fetcher.newest_date

    @property
    def today(self) -> str:
        """The usual stamp: what GitHub refuses is asked for once a day."""
        return self.now.date().isoformat()

    def viewer(self, stamp: str | None = None) -> User:
        """The token's owner, kept while `stamp` stays the same. An Actions or App token raises Forbidden."""
        kind, keep = User | answers.Refusal, stamp is not None
        viewer = self._fetcher.get("/user", kind, answers.viewer, stamp=stamp or "ever", keep_success=keep)
        if isinstance(viewer, answers.Refusal):
            raise Forbidden(viewer.reason, 403)
        return viewer

    def token_scopes(self) -> tuple[str, ...] | None:
        """None for a fine-grained, Actions or App token, which has none. Charged each time."""
        reply = self._transport.request("GET", "/user", self._meter)
        if reply.forbidden:
            return None
        reply.parse(shapes.user)
        scopes = reply.headers.get("x-oauth-scopes")
        return None if scopes is None else tuple(reply.quote(scopes).replace(",", " ").split())

    def repository(self, repo: str, *, kept: bool = False) -> GitHubRepository:
        path = repo_path(repo)
        return self._source(kept).get(path, GitHubRepository, lambda reply: reply.parse(shapes.repository))

    def repositories(self, owner: str, stamp: str) -> list[OwnedRepository]:
        """A user's own route hides the private ones, so a user's are picked from the token's list."""
        reading = OwnedRepository, shapes.owned_repository, attrgetter("name")
        found = self._fetcher.find_all(
            f"/orgs/{quote(owner, safe='')}/repos", *reading, stamp, sort="full_name"
        )
        if found is None:
            found = self._fetcher.get_all("/user/repos", *reading, affiliation="owner,collaborator")
        return [one for one in found if one.name.lower().startswith(f"{owner.lower()}/")]

    def branch_head(self, repo: str, branch: str) -> str:
        found = self._branches[repo, branch] = self._branch(repo, branch)
        return found.sha

    def required_checks(self, repo: str, branch: str, stamp: str) -> tuple[str, ...]:
        """By classic protection and rulesets together. Rulesets that GitHub withholds count as none."""
        path = repo_path(repo, "rules", "branches", branch)
        rules = self._fetcher.find_all(path, RequiredChecks, shapes.rule, _itself, stamp) or []
        rules.append((self._branches.pop((repo, branch), None) or self._branch(repo, branch)).required)
        return tuple(sorted({name for rule in rules for name in rule.names}))

    def compare(self, repo: str, base: str, head: str, stamp: str) -> Comparison | None:
        """Each is a branch or a SHA. The head of a pull request from a fork is found by its SHA."""
        # The page size bounds the commits, which are not read; the files all come with the first page.
        target = repo_path(repo, "compare", f"{base}...{head}") + "?per_page=1"
        return self._fetcher.get(target, Comparison | None, answers.comparison, stamp=stamp)

    def diff(self, repo: str, base: str, head: str) -> Diff | None:
        """It lists up to 300 files. It is charged each time, and never stored."""
        target = repo_path(repo, "compare", f"{base}...{head}") + "?per_page=1"
        return answers.diff(self._transport.request("GET", target, self._meter))

    def last_base(self, repo: str, number: int) -> str:
        """The commit that a closed pull request's base branch was last compared at."""
        reply = self._transport.request("GET", repo_path(repo, "pulls", number), self._meter)
        return reply.parse(lambda raw: str(raw["base"]["sha"]))

    def head_now(self, repo: str, number: int) -> str:
        """The pull request's head, asked for again even by a reader that repeats no request."""
        reply = self._transport.request("GET", repo_path(repo, "pulls", number), self._meter)
        return reply.parse(shapes.pull).head_sha

    def labels(self, repo: str, *, kept: bool = False) -> list[str]:
        return self._source(kept).get_all(repo_path(repo, "labels"), str, shapes.label, str)

    def file(self, repo: str, path: str, ref: str, *, apart: bool = False) -> bytes | None:
        """None if there is no such file. `ref` must be a commit's SHA, since the answer is kept for it.

        The answer replaces the one for any other commit, unless it is kept `apart`.
        """
        address = repo_path(repo, "contents", *path.split("/"))
        target = f"{address}?{urlencode({'ref': ref})}"
        key = target if apart else address
        content = self._fetcher.get(
            target, str | answers.Refusal | None, answers.file, key=key, stamp=ref, keep_success=True
        )
        if isinstance(content, answers.Refusal):
            raise UnreadableFile(f"{path} in {repo} {content.reason}")
        return None if content is None else base64.b64decode(content)

    def pull_templates(self, repo: str, sha: str) -> list[str]:
        def listing(folder: str) -> list[str]:
            key = repo_path(repo, "contents", *filter(None, folder.split("/")))
            target = f"{key}?{urlencode({'ref': sha})}"
            return self._fetcher.get(
                target, list[str], answers.folder, key=f"{key}/", stamp=sha, keep_success=True
            )

        return find_templates(listing, lambda path: self.file(repo, path, sha))

    def open_pulls(self, repo: str) -> list[GitHubListedPull]:
        """Oldest first. One can be missed, if an older one closes between two pages."""
        return self._fetcher.get_all(
            repo_path(repo, "pulls"),
            GitHubListedPull,
            shapes.listed_pull,
            attrgetter("number"),
            state="open",
            sort="created",
            direction="asc",
        )

    def changed_ci(self, repo: str, stamp: str) -> dict[str, datetime]:
        target = repo_path(repo, "actions", "runs") + f"?exclude_pull_requests=true&per_page={_LATEST}"
        return self._fetcher.get(target, dict[str, datetime], answers.changed_ci, stamp=stamp)

    def changed_issues(self, repo: str, stamp: str, back_to: datetime | None = None) -> dict[int, datetime]:
        """Pull requests are among them. With `back_to`, it reads further pages until it reaches that time.

        The query has no `since`, because a new address would lose its ETag.
        """
        target = repo_path(repo, "issues") + f"?state=all&sort=updated&per_page={_LATEST}"
        found: dict[int, datetime] = {}
        for page in range(1, _MOST_CHANGED // _LATEST + 1):
            address = target if page == 1 else f"{target}&page={page}"
            times = self._fetcher.get(address, dict[int, datetime], answers.changed_issues, stamp=stamp)
            found = times | found
            if back_to is None or len(times) < _LATEST or min(times.values()) < back_to:
                break
        return found

    def closed_pulls(self, repo: str) -> Iterator[ClosedPull]:
        """Start with the one that was updated last. A page is fetched when it is needed, and not stored."""
        query = {"state": "closed", "sort": "updated", "direction": "desc", "per_page": PER_PAGE}
        for page in count(1):
            target = f"{repo_path(repo, 'pulls')}?{urlencode({**query, 'page': page})}"
            reply = self._transport.request("GET", target, self._meter)
            yield from reply.parse(lambda raw: [*map(shapes.closed_pull, shapes.array(raw))])
            if not reply.next_link:
                return

    def pull(self, repo: str, number: int) -> GitHubPull:
        pull = self._one(repo_path(repo, "pulls", number), GitHubPull, shapes.pull)
        if self._trusts_counts and pull.comment_count == 0:
            self._uncommented.add((repo, number))
        return pull

    def issue(self, repo: str, number: int, stamp: str) -> Issue | None:
        return self._fetcher.find(repo_path(repo, "issues", number), Issue, shapes.issue, stamp)

    def open_issues(self, repo: str, label: str | None, stamp: str) -> list[Issue] | None:
        """The first page, starting with the one that was updated last. Pull requests are among them."""
        query = {
            "state": "open",
            "sort": "updated",
            "per_page": PER_PAGE,
            **({"labels": label} if label else {}),
        }
        target = f"{repo_path(repo, 'issues')}?{urlencode(query)}"
        return self._fetcher.find(
            target, list[Issue], lambda raw: [*map(shapes.issue, shapes.array(raw))], stamp
        )

    def body_edited_at(self, repo: str, number: int) -> datetime | None:
        """When an issue's body was last edited, which only GraphQL says. None if it never was."""
        owner, _, name = repo.partition("/")
        variables = {"owner": owner, "name": name, "number": number}
        reply = graphql.send(self._transport, self._meter, LAST_EDIT, variables)
        graphql.check(reply)
        return reply.parse(
            lambda raw: (
                (at := raw["data"]["repository"]["issue"]["lastEditedAt"]) and datetime.fromisoformat(at)
            )
        )

    def pulls_from(self, repo: str, branch: str) -> list[GitHubListedPull]:
        """Open and closed ones, newest first."""
        head, number = f"{repo.partition('/')[0]}:{branch}", attrgetter("number")
        path = repo_path(repo, "pulls")
        return self._fetcher.get_all(
            path, GitHubListedPull, shapes.listed_pull, number, state="all", head=head
        )

    def files(self, repo: str, number: int, stamp: str) -> list[ChangedFile] | None:
        """GitHub lists no more than 3,000."""
        path = repo_path(repo, "pulls", number, "files")
        return self._fetcher.find_all(path, ChangedFile, shapes.changed_file, attrgetter("path"), stamp)

    def reviews(self, repo: str, number: int, stamp: str) -> list[Review] | None:
        """Oldest first."""
        path = repo_path(repo, "pulls", number, "reviews")
        return self._fetcher.find_all(path, Review, shapes.review, _ID, stamp)

    def review_comments(self, repo: str, number: int, stamp: str) -> list[ReviewComment] | None:
        path = repo_path(repo, "pulls", number, "comments")
        return self._fetcher.find_all(path, ReviewComment, shapes.review_comment, _ID, stamp)

    def resolutions(self, repo: str, number: int, stamp: str) -> dict[int, threads.Resolution] | None:
        """Say which threads are resolved. The answer is kept while `stamp` stays the same.

        GraphQL has no ETags, and resolving a thread need not change anything that REST shows. So the
        answer is also kept no longer than `threads_kept`.
        """

        def is_current(known: threads.Resolutions) -> bool:
            age = self.now - known.asked_at
            return timedelta(0) <= age < (timedelta(days=1) if known.threads is None else self._threads_kept)

        def ask() -> threads.Resolutions:
            found = threads.ask(self._transport, self._meter, repo, number)
            return threads.Resolutions(asked_at=self.now, threads=found)

        key = repo_path(repo, "pulls", number) + "#threads"
        return self._fetcher.keep(key, threads.Resolutions, stamp, ask, is_current).threads

    def reactions(self, repo: str, comment_id: int, stamp: str) -> list[Reaction] | None:
        path = repo_path(repo, "issues", "comments", comment_id, "reactions")
        return self._fetcher.find_all(path, Reaction, shapes.reaction, _ID, stamp)

    def comments(self, repo: str, number: int) -> list[Comment]:
        if (repo, number) in self._uncommented:
            return []
        path = repo_path(repo, "issues", number, "comments")
        return self._fetcher.get_all(path, Comment, shapes.comment, _ID)

    def events(self, repo: str, number: int) -> list[Event]:
        """Those of Copilot's sessions and of the merge queue are among them."""
        path = repo_path(repo, "issues", number, "events")
        return self._fetcher.get_all(path, Event, shapes.issue_event, _ID)

    def commits(self, repo: str, number: int, head: str | None = None) -> list[Commit]:
        """GitHub lists no more than 250. A stored list that ends at `head` needs no request."""

        def read(fetcher: Fetcher) -> list[Commit]:
            path = repo_path(repo, "pulls", number, "commits")
            return fetcher.get_all(path, Commit, shapes.commit, attrgetter("sha"))

        kept = read(self._kept) if head else []
        return kept if kept and kept[-1].sha == head else read(self._fetcher)

    def check_runs(self, repo: str, sha: str, *, kept: bool = False) -> list[CheckRun]:
        """Every attempt, since one that was skipped must not hide an earlier failure."""
        path = repo_path(repo, "commits", sha, "check-runs")
        return self._source(kept).get_all(
            path, CheckRun, shapes.check_run, _ID, within="check_runs", filter="all"
        )

    def statuses(self, repo: str, sha: str, *, kept: bool = False) -> list[CommitStatus]:
        """The latest for each context."""
        path = repo_path(repo, "commits", sha, "status")
        return self._source(kept).get_all(path, CommitStatus, shapes.commit_status, _ID, within="statuses")

    def workflow_runs(self, repo: str, sha: str, *, kept: bool = False) -> list[WorkflowRun]:
        path = repo_path(repo, "actions", "runs")
        return self._source(kept).get_all(
            path, WorkflowRun, shapes.workflow_run, _ID, within="workflow_runs", head_sha=sha
        )

    def active_runs(self, repo: str, stamp: str) -> list[WorkflowRun] | None:
        """The repository's workflow runs that are in progress, or in line to start."""
        path, found = repo_path(repo, "actions", "runs"), {}
        for status in _UNDER_WAY:
            runs = self._fetcher.find_all(
                path, WorkflowRun, shapes.workflow_run, _ID, stamp, within="workflow_runs", status=status
            )
            if runs is None:
                return None
            found.update({run.id: run for run in runs})
        return list(found.values())

    def comment_runs(
        self, repo: str, since: datetime, until: datetime, stamp: str
    ) -> list[WorkflowRun] | None:
        """The workflow runs that comments set off between those times, which are in UTC."""
        return self._fetcher.find_all(
            repo_path(repo, "actions", "runs"),
            WorkflowRun,
            shapes.workflow_run,
            _ID,
            stamp,
            within="workflow_runs",
            event="issue_comment",
            created=f"{since:%Y-%m-%dT%H:%M:%SZ}..{until:%Y-%m-%dT%H:%M:%SZ}",
        )

    def workflows(self, repo: str, stamp: str) -> list[Workflow] | None:
        path = repo_path(repo, "actions", "workflows")
        return self._fetcher.find_all(path, Workflow, shapes.workflow, _ID, stamp, within="workflows")

    def annotations(self, repo: str, check_id: int, stamp: str) -> list[Annotation] | None:
        """The first hundred. A linter can leave many thousands."""
        target = repo_path(repo, "check-runs", check_id, "annotations") + f"?per_page={PER_PAGE}"
        kind = list[Annotation] | None
        return self._fetcher.get(target, kind, answers.annotations, stamp=stamp, keep_success=True)

    def jobs(self, repo: str, run_id: int, stamp: str) -> list[Job] | None:
        """Those of the run's latest attempt."""
        path = repo_path(repo, "actions", "runs", run_id, "jobs")
        return self._fetcher.find_all(path, Job, shapes.job, _ID, stamp, within="jobs")

    def job_log(self, repo: str, job_id: int) -> JobLog | None:
        """None if it has expired, is withheld or cannot be fetched. Charged each time, and never stored."""
        path = repo_path(repo, "actions", "jobs", job_id, "logs")
        try:
            reply = self._transport.request("GET", path, self._meter, link=True)
        except Unavailable:
            return None
        if reply.status == 401 or reply.usage.blocked_for is not None:
            raise reply.error()
        from heeler.forge.github.rest import logs  # loads the HTTP client

        link = reply.headers.get("location") if reply.status == 302 else None
        return logs.download(link, self._transport.api) if link else None

    def log_excerpt(self, repo: str, job_id: int, stamp: str, excerpt: Callable[[JobLog], str]) -> str | None:
        """What `excerpt` makes of `job_log`. That is stored, and the log is fetched once for each `stamp`."""

        def make() -> str | None:
            log = self.job_log(repo, job_id)
            return None if log is None else excerpt(log)

        return self._fetcher.keep(repo_path(repo, "actions", "jobs", job_id, "logs"), str | None, stamp, make)

    def can_write(self, repo: str, login: str, stamp: str) -> bool | None:
        """None where GitHub will not say. That, and "no such user", are asked again only on a new `stamp`."""
        path = repo_path(repo, "collaborators", login, "permission")
        return self._fetcher.get(path, bool | None, answers.permission, stamp=stamp)

    def _source(self, kept: bool) -> Fetcher:
        return self._kept if kept else self._fetcher

    def _branch(self, repo: str, branch: str) -> Branch:
        return self._one(repo_path(repo, "branches", branch), Branch, shapes.branch)

    def _one(self, path: str, kind: type[T], shape: Callable[[Json], T]) -> T:
        return self._fetcher.get(path, kind, lambda reply: reply.parse(shape))


def _itself(rule: RequiredChecks) -> RequiredChecks:
    return rule
