"""Reads one repository on GitHub, in the terms of the port."""

import os
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta

from heeler.core.clock import as_datetime
from heeler.core.parallel import SideBySide
from heeler.core.values import digest
from heeler.forge.errors import Forbidden, NotFound, Unavailable
from heeler.forge.github import ci, doctor
from heeler.forge.github.models import CommitStatus, GitHubRepository, WorkflowRun
from heeler.forge.github.reader import Reader
from heeler.forge.limits import MAX_DIFF_FILES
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
    Review,
    ReviewComment,
    ReviewThread,
    User,
    WorkflowFile,
)
from heeler.forge.port import Capability

_ACTIONS_LOGIN = "github-actions[bot]"
_RUN_LINK = re.compile(r"/actions/runs/([0-9]{1,18})\b")
_MAX_FAILURE_LOGS = 2
_RUN_BEGINS_WITHIN = timedelta(minutes=2)


class GitHubReader:
    capabilities = frozenset(Capability)

    def __init__(self, rest: Reader, repo: str, clock: Callable[[], float]) -> None:
        self._rest = rest
        self._repo = repo
        self._clock = clock

    @property
    def now(self) -> datetime:
        return self._rest.now

    @property
    def _today(self) -> str:
        """Return the usual cache stamp, so that what GitHub refuses is asked for once a day."""
        try:
            return self._rest.today
        except Unavailable:  # No reply has given GitHub's time yet.
            return as_datetime(self._clock()).date().isoformat()

    def identity(self) -> Identity:
        if self._rest.logins:
            return self._rest.logins
        try:
            login = self._rest.viewer(f"{as_datetime(self._clock()):%F %H}").login
        except Forbidden:
            # A workflow's own token may not ask who it is, and always writes under this name.
            if os.environ.get("GITHUB_ACTIONS") != "true":
                raise
            login = _ACTIONS_LOGIN
        return Identity(own=login, instructs_as=login)

    def repository(self, *, kept: bool = False) -> GitHubRepository:
        found = self._rest.repository(self._repo, kept=kept)
        if found.name.lower() == self._repo.lower():
            self._repo = found.name  # Replies are cached by path, so one spelling saves requests.
        # An App's permissions say nothing of the account that it posts instructions as.
        return found.model_copy(update={"can_instruct": None if self._rest.logins else found.can_push})

    def labels(self, *, kept: bool = False) -> list[str]:
        return self._rest.labels(self._repo, kept=kept)

    def branch_head(self, branch: str) -> str:
        return self._rest.branch_head(self._repo, branch)

    def file(self, path: str, sha: str) -> bytes | None:
        return self._rest.file(self._repo, path, sha)

    def pull_templates(self, sha: str) -> list[str]:
        return self._rest.pull_templates(self._repo, sha)

    def open_pulls(self) -> list[ListedPull]:
        return list(self._rest.open_pulls(self._repo))

    def changed_ci(self) -> dict[str, datetime]:
        return self._rest.changed_ci(self._repo, self._today)

    def changed_issues(self, since: datetime) -> dict[int, datetime]:
        return self._rest.changed_issues(self._repo, self._today)

    def changed_since(self, since: datetime) -> dict[int, datetime]:
        return self._rest.changed_issues(self._repo, self._today, since)

    def merged_pulls(self, count: int) -> list[int]:
        return latest_merged(self._rest.closed_pulls(self._repo), count)

    def pull_from(self, branch: str, base: str) -> Pull | None:
        listed = self._rest.pulls_from(self._repo, branch)
        return self.pull(listed[0].number) if listed else None

    def open_issues(self, label: str | None = None) -> list[Issue]:
        # A sweep has read the labels already, so a repository that lacks this one costs no request.
        if label and label.casefold() not in map(str.casefold, self.labels()):
            return []
        return [
            one for one in self._rest.open_issues(self._repo, label, self._today) or () if not one.is_pull
        ]

    def issue_history(self, issue: Issue) -> IssueHistory:
        events = self._rest.events(self._repo, issue.number)
        edits = [event.created_at for event in events if event.name == "renamed"]
        edits += filter(None, [self._rest.body_edited_at(self._repo, issue.number)])
        return IssueHistory(tuple(events), max(edits, default=None))

    def closed_pull_at(self, sha: str) -> int | None:
        return closed_at_head(self._rest.closed_pulls(self._repo), sha)

    def pull(self, number: int) -> Pull:
        return self._rest.pull(self._repo, number)

    def activity(self, pull: Pull, *, kept_checks: bool = False) -> Activity:
        is_kept = kept_checks and self._rest.pulls_kept.get(pull.number)
        read_checks = self._kept_checks if is_kept else self.checks
        with SideBySide() as calls:
            comments = calls.start(self.comments, pull.number)
            events = calls.start(self._rest.events, self._repo, pull.number)
            commits = calls.start(self._rest.commits, self._repo, pull.number, pull.head_sha)
            checks = read_checks(pull.head_sha)
            return Activity(tuple(comments()), tuple(events()), tuple(commits()), tuple(checks))

    def comments(self, number: int) -> list[Comment]:
        return self._rest.comments(self._repo, number)

    def events(self, number: int) -> list[Event]:
        return self._rest.events(self._repo, number)

    def commits(self, number: int) -> list[Commit]:
        return self._rest.commits(self._repo, number)

    def checks(self, sha: str) -> list[Check]:
        rest, repo = self._rest, self._repo
        with SideBySide() as calls:
            statuses, runs = calls.start(self._statuses, sha), calls.start(rest.workflow_runs, repo, sha)
            jobs = rest.check_runs(repo, sha)
            return ci.with_causes(ci.sum_up(jobs, statuses(), runs()), jobs, self.annotations)

    def _kept_checks(self, sha: str) -> list[Check]:
        rest, repo = self._rest, self._repo
        jobs, statuses = rest.check_runs(repo, sha, kept=True), rest.statuses(repo, sha, kept=True)
        runs = rest.workflow_runs(repo, sha, kept=True)
        return ci.with_causes(ci.sum_up(jobs, statuses, runs), jobs, self.annotations)

    def _statuses(self, sha: str) -> list[CommitStatus]:
        return self._rest.statuses(self._repo, sha)

    def ci_runs(self, sha: str) -> list[CiRun]:
        return ci.ci_runs(self._rest.workflow_runs(self._repo, sha))

    def can_write(self, user: User) -> bool:
        answer = self._rest.can_write(self._repo, user.login, self._today)
        # A member or a collaborator may have only read access, so without an answer only the owner counts.
        return user.login.lower() == self._repo.partition("/")[0].lower() if answer is None else answer

    def issue(self, number: int) -> Issue | None:
        return self._rest.issue(self._repo, number, self._today)

    def reactions(self, comment: Comment) -> list[Reaction]:
        return self._rest.reactions(self._repo, comment.id, self._today) or []

    def reviews(self, number: int) -> list[Review]:
        return self._rest.reviews(self._repo, number, self._today) or []

    def review_threads(self, pull: Pull, reviews: Sequence[Review]) -> list[ReviewThread] | None:
        comments = self._rest.review_comments(self._repo, pull.number, self._today)
        if comments is None:
            return None
        grouped: dict[int, list[ReviewComment]] = {}
        for comment in sorted(comments, key=lambda one: one.id):
            grouped.setdefault(comment.reply_to or comment.id, []).append(comment)
        ids = {review.id for review in reviews}
        wanted = [tuple(thread) for thread in grouped.values() if thread[0].review_id in ids]
        if not wanted:
            return []
        stamp = digest([pull.head_sha, pull.updated_at.isoformat(), [one.id for one in comments]])
        known = self._rest.resolutions(self._repo, pull.number, stamp) or {}
        return [
            ReviewThread(thread, state.resolved, state.by)
            if (state := known.get(thread[0].id))
            else ReviewThread(thread)
            for thread in wanted
        ]

    def required_checks(self, branch: str, reported: Collection[str] = ()) -> tuple[str, ...]:
        try:
            return self._rest.required_checks(self._repo, branch, self._today)
        except (Forbidden, NotFound):
            return ()

    def lags(self, pull: Pull) -> bool:
        comparison = self._rest.compare(self._repo, pull.base_ref, pull.head_sha, self._today)
        return bool(comparison and comparison.behind_by)

    def diff(self, pull: Pull) -> Diff | None:
        rest, repo = self._rest, self._repo
        # After a merge, the base branch holds the head, and would show no difference.
        base = pull.base_ref if pull.is_open else rest.last_base(repo, pull.number)
        try:
            compared = rest.diff(repo, base, pull.head_sha)
        except NotFound:
            raise Unavailable(f"GitHub cannot show the diff of {repo}#{pull.number} yet.") from None
        if compared is None or compared.complete:
            return compared
        # The pull request's own list is longer, but it does not say which head it describes.
        if (files := rest.files(repo, pull.number, self._today)) is None:
            return compared
        if rest.head_now(repo, pull.number) != pull.head_sha:
            raise Unavailable(f"{repo}#{pull.number} was pushed to while its diff was read.")
        complete = max(len(compared.files), pull.changed_files or 1) <= len(files) < MAX_DIFF_FILES
        return Diff(merge_base=compared.merge_base, files=tuple(files), complete=complete)

    def file_version(self, path: str, sha: str) -> bytes | None:
        return self._rest.file(self._repo, path, sha, apart=True)

    def dispatched_runs(self, pull: Pull) -> int:
        runs = self._rest.active_runs(self._repo, self._today) or []
        return sum(_was_dispatched_for(run, pull) for run in runs)

    def log_excerpt(self, log_id: int, excerpt: Callable[[JobLog], str]) -> str | None:
        return self._rest.log_excerpt(self._repo, log_id, self._today, excerpt)

    def annotations(self, annotations_id: int) -> list[Annotation]:
        return self._rest.annotations(self._repo, annotations_id, self._today) or []

    def failure_logs(self, text: str) -> list[JobLog] | None:
        return self._logs(text, leave_out=("success", "skipped"))

    def run_logs(self, text: str) -> list[JobLog] | None:
        return self._logs(text, leave_out=("skipped",))

    def _logs(self, text: str, leave_out: Collection[str]) -> list[JobLog] | None:
        if (run := _RUN_LINK.search(text)) is None:
            return None
        jobs = self._rest.jobs(self._repo, int(run[1]), self._today) or []
        # An agent edits its comment before its job ends, and a job has no log until then.
        if not jobs or any(job.status != "completed" for job in jobs):
            return None
        wanted = [job for job in jobs if job.conclusion not in leave_out][:_MAX_FAILURE_LOGS]
        return [log for job in wanted if (log := self._rest.job_log(self._repo, job.id))]

    def runs_after(self, pull: Pull, comment: Comment) -> list[CiRun]:
        # Such a run is on the default branch and names no comment. It has the pull request's title.
        since = comment.created_at
        runs = self._rest.comment_runs(self._repo, since, since + _RUN_BEGINS_WITHIN, self._today) or []
        return [ci.ci_run(run) for run in runs if run.display_title == pull.title]

    def diagnose_token(self) -> list[Diagnosis]:
        repository = self.repository()
        return [
            *doctor.diagnose_writes(self._rest, repository, self.identity().own),
            *doctor.diagnose_reads(self._rest, self._repo, self.branch_head(repository.default_branch)),
        ]

    def workflows(self) -> list[WorkflowFile] | None:
        tip = self.branch_head(self.repository().default_branch)
        # Use a new cache stamp each time, so that a permission that was just granted is seen.
        return doctor.active_workflows(self._rest, self._repo, tip, secrets.token_hex(8))


def _was_dispatched_for(run: WorkflowRun, pull: Pull) -> bool:
    """Return whether this workflow run was dispatched for the pull request.

    A dispatched run is on the default branch, so usually only its title names the pull request.
    """
    named = re.search(rf"(?:#|\bpr[ -]?){pull.number}(?![0-9])", run.display_title, re.IGNORECASE)
    on_it = named or pull.number in run.pulls or run.head_sha == pull.head_sha
    return run.event in ("repository_dispatch", "workflow_dispatch") and bool(on_it)
