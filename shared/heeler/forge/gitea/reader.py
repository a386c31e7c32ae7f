"""Reads one repository on Gitea."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from http import HTTPStatus
from urllib.parse import quote, urljoin

from heeler.core.parallel import SideBySide
from heeler.forge.errors import Forbidden, NotFound, Rejected, UnreadableFile
from heeler.forge.gitea import ci_logs, shapes
from heeler.forge.gitea.api import route
from heeler.forge.gitea.conflicts import MergeStates
from heeler.forge.gitea.diagnosis import diagnose
from heeler.forge.gitea.diffs import read_diff
from heeler.forge.gitea.reads import Reads
from heeler.forge.gitea.shapes import Raw, understood
from heeler.forge.limits import MAX_WORKFLOW_FILES
from heeler.forge.merged import closed_at_head, latest_merged
from heeler.forge.models import (
    Activity,
    Annotation,
    Check,
    CiRun,
    Comment,
    Commit,
    Diagnosis,
    Diff,
    Event,
    Identity,
    Issue,
    IssueHistory,
    JobLog,
    ListedPull,
    Pull,
    Reaction,
    Repository,
    Review,
    ReviewThread,
    User,
    WorkflowFile,
)
from heeler.forge.names import RepoRef
from heeler.forge.port import Capability
from heeler.forge.templates import find_templates

_WRITE = ("write", "admin", "owner")
_MERGE_METHODS = {"merge": "allow_merge_commits", "squash": "allow_squash_merge", "rebase": "allow_rebase"}
_WORKFLOW_FOLDERS = (".gitea/workflows", ".github/workflows")
_LATEST = 50
_RUN_TIMES = ("started_at", "completed_at")
_WHOLE_SHA = re.compile(r"[0-9a-f]{40}")
_RUN_LINK = re.compile(r"/actions/runs/([0-9]{1,9})\b")
_YAML_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)


class GiteaReader:
    """Implements `RepoReader`, where the methods are described."""

    capabilities = frozenset({Capability.WORKFLOW_DISPATCH})

    def __init__(
        self,
        reads: Reads,
        login: Callable[[], str],
        merge_states: MergeStates,
        templates: dict[RepoRef, tuple[str, list[str]]],
    ) -> None:
        """`templates` outlives the reader. It holds each repository's templates, with their commit."""
        self._templates = templates
        self._reads = reads
        self._repo = reads.repo
        self._login = login
        self._merge_states = merge_states

    @property
    def now(self) -> datetime:
        return self._reads.now

    def identity(self) -> Identity:
        login = self._login()
        return Identity(own=login, instructs_as=login)

    @understood()
    def repository(self, *, kept: bool = False) -> Repository:
        """Nothing is kept, because Gitea has no rate limit, and other processes could not share it."""
        raw = self._reads.get()
        return Repository(
            name=str(RepoRef(self._repo.forge, raw["full_name"])),
            default_branch=raw["default_branch"],
            merge_methods=tuple(method for method, key in _MERGE_METHODS.items() if raw.get(key)),
            can_instruct=raw["permissions"]["push"],
        )

    @understood()
    def labels(self, *, kept: bool = False) -> list[str]:
        return [label["name"] for label in self._reads.each("labels")]

    @understood()
    def branch_head(self, branch: str) -> str:
        return str(self._reads.get("branches", branch)["commit"]["id"])

    @understood()
    def file(self, path: str, sha: str) -> bytes | None:
        data = self._reads.file(path, sha)
        if data is not None and not _WHOLE_SHA.fullmatch(sha):
            # For any other name that it does not know, Gitea gives the default branch's file. This raises.
            self._reads.get("git/commits", sha, stat="false", verification="false", files="false")
        return data

    @understood()
    def pull_templates(self, sha: str) -> list[str]:
        def listing(folder: str) -> list[str]:
            entries = self._reads.get("contents", *filter(None, [folder]), ref=sha)
            return [entry["name"] + "/" * (entry["type"] == "dir") for entry in entries]

        known = self._templates.get(self._repo)
        if known is None or known[0] != sha:
            found = find_templates(listing, lambda path: self._reads.file(path, sha))
            known = self._templates[self._repo] = sha, found
        return known[1]

    @understood()
    def open_pulls(self) -> list[ListedPull]:
        raws = self._reads.each("pulls", state="open", sort="oldest")
        listed = (shapes.listed_pull(raw, self._repo.forge) for raw in raws)
        return sorted({pull.number: pull for pull in listed}.values(), key=lambda pull: pull.number)

    @understood()
    def changed_ci(self) -> dict[str, datetime]:
        with suppress(Forbidden, NotFound):  # Only the owner may list runs, and Forgejo's list has no commit.
            runs = self._reads.get("actions/runs", page=1, limit=_LATEST)["workflow_runs"] or ()
            times = ((run.get("head_sha"), run.get(key)) for run in runs for key in _RUN_TIMES)
            return dict(sorted((sha, datetime.fromisoformat(at)) for sha, at in times if sha and at))
        return {}

    @understood()
    def changed_issues(self, since: datetime) -> dict[int, datetime]:
        with suppress(Forbidden, NotFound):
            found = self._reads.get(
                "issues", type="issues", state="all", since=since.isoformat(), limit=_LATEST
            )
            return {raw["number"]: datetime.fromisoformat(raw["updated_at"]) for raw in found or ()}
        return {}

    @understood()
    def changed_since(self, since: datetime) -> dict[int, datetime]:
        with suppress(Forbidden, NotFound):
            found = self._reads.each("issues", under=None, state="all", since=since.isoformat())
            return {raw["number"]: datetime.fromisoformat(raw["updated_at"]) for raw in found}
        return {}

    @understood()
    def merged_pulls(self, count: int) -> list[int]:
        closed = self._reads.each("pulls", state="closed", sort="recentupdate")
        return latest_merged(map(shapes.closed_pull, closed), count)

    @understood()
    def pull_from(self, branch: str, base: str) -> Pull | None:
        with suppress(NotFound):
            path = f"{self._reads.path('pulls')}/{quote(base, safe='')}{route(branch)}"
            return self.pull(json.loads(self._reads.reply(path).body)["number"])
        return None

    @understood()
    def open_issues(self, label: str | None = None) -> list[Issue]:
        with suppress(Forbidden, NotFound):  # A repository can have its issues switched off.
            listed = self._reads.get("issues", state="open", type="issues", labels=label or "", limit=50)
            # Gitea ignores a label that it does not know, and then lists every issue.
            issues = map(shapes.issue, listed or ())
            return [one for one in issues if not label or label.casefold() in map(str.casefold, one.labels)]
        return []

    @understood()
    def issue_history(self, issue: Issue) -> IssueHistory:
        """The API does not say when the body was edited, so any change to the issue may have been an edit."""
        return IssueHistory(tuple(self.events(issue.number)), issue.updated_at)

    @understood()
    def events(self, number: int) -> list[Event]:
        timeline = self._reads.get("issues", number, "timeline") or ()
        return sorted((shapes.event(raw) for raw in timeline if raw["type"] != "comment"), key=lambda e: e.id)

    @understood()
    def closed_pull_at(self, sha: str) -> int | None:
        closed = self._reads.each("pulls", state="closed", sort="recentupdate")
        return closed_at_head(map(shapes.closed_pull, closed), sha)

    @understood()
    def pull(self, number: int) -> Pull:
        raw = self._reads.get("pulls", number)
        return shapes.pull(raw, self._repo.forge, self._merge_states.of(self._reads, raw))

    @understood()
    def activity(self, pull: Pull, *, kept_checks: bool = False) -> Activity:
        from_fork = (pull.head_repo or "").lower() != str(self._repo).lower()
        with SideBySide() as calls:
            commits = calls.start(self._commits, pull)
            checks = calls.start(partial(self._checks, pull.head_sha, from_fork=from_fork))
            # Without `page` the timeline comes whole. It holds the comments too.
            timeline = sorted(self._reads.get("issues", pull.number, "timeline") or (), key=lambda r: r["id"])
            return Activity(
                comments=tuple(shapes.comment(raw) for raw in timeline if raw["type"] == "comment"),
                events=tuple(shapes.event(raw) for raw in timeline if raw["type"] != "comment"),
                commits=commits(),
                checks=tuple(checks()),
            )

    def _commits(self, pull: Pull) -> tuple[Commit, ...]:
        """Walk back from the head, because the pull request's own list of commits can lag a push."""
        try:
            found = list(self._reads.commits(pull.head_sha, but_not=f"refs/heads/{pull.base_ref}"))
        except NotFound:  # A fork's new commit has not been copied to this repository yet.
            return tuple(self.commits(pull.number))
        return tuple(map(shapes.commit, reversed(found)))

    @understood()
    def commits(self, number: int) -> list[Commit]:
        newest_first = self._reads.each("pulls", number, "commits", verification="false", files="false")
        return [shapes.commit(raw) for raw in newest_first][::-1]

    def ci_runs(self, sha: str) -> list[CiRun]:
        """Gitea can neither rerun nor release a run, so none is listed."""
        return []

    @understood()
    def comments(self, number: int) -> list[Comment]:
        """Gitea never pages this list."""
        return [shapes.comment(raw) for raw in self._reads.get("issues", number, "comments") or ()]

    @understood()
    def checks(self, sha: str) -> list[Check]:
        return self._checks(sha, from_fork=False)

    def _checks(self, sha: str, *, from_fork: bool) -> list[Check]:
        statuses = sorted(self._reads.each("commits", sha, "status", under="statuses"), key=lambda s: s["id"])
        latest = {status["context"]: status for status in statuses}
        if skipped := {context for context, status in latest.items() if shapes.is_skipped(status)}:
            # A skipped job gives way to the last attempt that had a result.
            with suppress(Forbidden, NotFound):
                for old in sorted(self._reads.each("commits", sha, "statuses"), key=lambda s: s["id"]):
                    if (
                        old["context"] in skipped
                        and old["status"] != "pending"
                        and not shapes.is_skipped(old)
                    ):
                        latest[old["context"]] = old
        origin = urljoin(self._reads.api.settings.url, "/").rstrip("/")
        return shapes.checks(list(latest.values()), origin, from_fork=from_fork)

    @understood()
    def can_write(self, user: User) -> bool:
        login = user.login.casefold()
        if login == self._repo.path.partition("/")[0].casefold():
            return True
        try:
            if self._reads.get("collaborators", user.login, "permission")["permission"] in _WRITE:
                return True
            answered = True
        except NotFound:
            return False
        except Forbidden:  # Only an administrator of the repository may ask.
            answered = False
        # That answer leaves out a team whose access is given for each part of the repository.
        if (teams := self._teams()) is None:
            return False
        writing = [team for team in teams if (team["units_map"] or {}).get("repo.code") in _WRITE]
        if len(writing) < len(teams):
            return any(self._is_member(team, user) for team in writing)
        # Those who can be assigned are the writers, and the members of all teams. Here every team writes.
        if answered and not teams:
            return False
        with suppress(Forbidden, NotFound):
            return any(one["login"].casefold() == login for one in self._reads.get("assignees") or ())
        return False

    def _teams(self) -> list[Raw] | None:
        try:
            return self._reads.get("teams") or []
        except (Forbidden, NotFound, Rejected) as error:
            return [] if error.status == HTTPStatus.METHOD_NOT_ALLOWED else None  # A person has no teams.

    def _is_member(self, team: Raw, user: User) -> bool:
        with suppress(Forbidden, NotFound):
            return bool(json.loads(self._reads.reply(route("teams", team["id"], "members", user.login)).body))
        return False

    @understood()
    def issue(self, number: int) -> Issue | None:
        with suppress(Forbidden, NotFound):
            return shapes.issue(self._reads.get("issues", number))
        return None

    @understood()
    def reactions(self, comment: Comment) -> list[Reaction]:
        """A reaction has no id on Gitea, so it gets its place in the list."""
        with suppress(Forbidden, NotFound):
            return [
                Reaction(
                    id=at, content=raw["content"], user=shapes.user(raw["user"]), created_at=raw["created_at"]
                )
                for at, raw in enumerate(self._reads.get("issues/comments", comment.id, "reactions") or (), 1)
            ]
        return []

    @understood()
    def reviews(self, number: int) -> list[Review]:
        # A review gets its id when it is begun, so the ids are not in the order of the verdicts.
        with suppress(Forbidden, NotFound):
            listed = self._reads.each("pulls", number, "reviews")
            ordered = sorted(listed, key=lambda raw: (datetime.fromisoformat(raw["submitted_at"]), raw["id"]))
            return [review for review in map(shapes.review, ordered) if review]
        return []

    @understood()
    def review_threads(self, pull: Pull, reviews: Sequence[Review]) -> list[ReviewThread] | None:
        def is_outdated(raw: shapes.Raw) -> bool:
            """Gitea does not say. It takes a request to find out, so only where another closed the thread."""
            if raw.get("resolver") in (None, raw["user"]) or not (raw["position"] and raw["diff_hunk"]):
                return False
            line = raw["diff_hunk"].splitlines()[-1][1:]  # The hunk ends at the line that the comment is on.
            with suppress(UnreadableFile):
                data = self.file(raw["path"], pull.head_sha) or b""
                return line not in data.decode(errors="replace").splitlines()
            return False

        with suppress(Forbidden, NotFound):
            path = ("pulls", pull.number, "reviews")
            lists = [self._reads.get(*path, one.id, "comments") for one in reviews if one.has_comments]
            found = (one for listed in lists for one in shapes.review_threads(listed or (), is_outdated))
            return sorted(found, key=lambda thread: thread.first.id)
        return None

    @understood()
    def required_checks(self, branch: str, reported: Collection[str] = ()) -> tuple[str, ...]:
        """Gitea's required contexts are patterns. One that matches nothing yet stands for a missing check."""
        with suppress(Forbidden, NotFound):
            raw = self._reads.get("branches", branch)
            names: list[str] = []
            for pattern in (raw["enable_status_check"] and raw["status_check_contexts"]) or ():
                names += [name for name in reported if shapes.matches(name, pattern)] or [pattern]
            return tuple(dict.fromkeys(names))
        return ()

    @understood()
    def lags(self, pull: Pull) -> bool:
        with suppress(Forbidden, NotFound):
            return self._reads.lags(pull.head_sha, self.branch_head(pull.base_ref))
        return False

    @understood()
    def diff(self, pull: Pull) -> Diff | None:
        return read_diff(self._reads, pull)

    def file_version(self, path: str, sha: str) -> bytes | None:
        return self.file(path, sha)

    @understood()
    def dispatched_runs(self, pull: Pull) -> int:
        """A dispatched run is on the default branch, so usually only its title names the pull request."""
        named = re.compile(rf"(?:#|\bpr[ -]?){pull.number}(?![0-9])", re.IGNORECASE)
        with suppress(Forbidden, NotFound):
            runs = self._reads.get("actions/runs", event="workflow_dispatch", page=1, limit=50)
            return sum(
                run["status"] in ("queued", "waiting", "in_progress", "running", "blocked")
                and bool(named.search(run.get("display_title", "")) or run.get("head_sha") == pull.head_sha)
                for run in runs["workflow_runs"] or ()
            )
        return 0

    def log_excerpt(self, log_id: int, excerpt: Callable[[JobLog], str]) -> str | None:
        log = ci_logs.job_log(self._reads, *divmod(log_id, shapes.JOBS_PER_RUN))
        return excerpt(log) if log else None

    def annotations(self, annotations_id: int) -> list[Annotation]:
        """Gitea has none, so no check has an `annotations_id`."""
        return []

    def failure_logs(self, text: str) -> list[JobLog] | None:
        return self._logs(text, "failure")

    @understood()
    def run_logs(self, text: str) -> list[JobLog] | None:
        return self._logs(text, "failure", "success")

    def _logs(self, text: str, *conclusions: str) -> list[JobLog] | None:
        if not (link := _RUN_LINK.search(text)):
            return None
        jobs = ci_logs.jobs_of(self._reads, int(link[1])) or []
        if not jobs or any(job["status"] != "completed" for job in jobs):
            return None
        wanted = [job for job in jobs if job["conclusion"] in conclusions][:2]
        return [log for job in wanted if (log := ci_logs.log_of(self._reads, job))]

    def runs_after(self, pull: Pull, comment: Comment) -> list[CiRun]:
        return []

    @understood()
    def diagnose_token(self) -> list[Diagnosis]:
        return list(diagnose(self._reads, self._login()))

    @understood()
    def workflows(self) -> list[WorkflowFile] | None:
        """Like the server, this uses only the first folder of workflows that exists."""
        repo = self._reads.get()
        if not repo.get("has_actions"):
            return []
        tip, disabled = self.branch_head(repo["default_branch"]), set()
        with suppress(Forbidden, NotFound):  # Forgejo lacks this list.
            listed = self._reads.get("actions/workflows")["workflows"] or ()
            disabled = {one["id"] for one in listed if one["state"] != "active"}
        for folder in dict.fromkeys((f".{self._reads.api.settings.kind}/workflows", *_WORKFLOW_FOLDERS)):
            with suppress(NotFound):
                names = [entry["name"] for entry in self._reads.get("contents", folder, ref=tip)]
                active = [name for name in names if name.endswith((".yml", ".yaml")) and name not in disabled]
                return [
                    WorkflowFile(
                        name, self._workflow(f"{folder}/{name}", tip) if at < MAX_WORKFLOW_FILES else ""
                    )
                    for at, name in enumerate(active)
                ]
        return []

    def _workflow(self, path: str, tip: str) -> str:
        with suppress(UnreadableFile):
            return _YAML_COMMENT.sub("", (self._reads.file(path, tip) or b"").decode(errors="replace"))
        return ""
