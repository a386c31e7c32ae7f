"""How check runs, commit statuses and workflow runs move. None changes a pull request's `updated_at`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heeler.local.standin.records import CheckRun, Commit, Status, WorkflowRun
from heeler.local.standin.shapes import webhooks

if TYPE_CHECKING:
    from heeler.local.standin.pull import Pull
    from heeler.local.standin.repo import Repo


def check(repo: Repo, commit: Commit, name: str, conclusion: str | None, by: str) -> CheckRun:
    now = repo.github.now()
    run = next((run for run in commit.latest_checks() if run.name == name and run.conclusion is None), None)
    if run is None or conclusion is None:
        run = CheckRun(repo.github.next_id(), name, now)
        commit.checks.append(run)
        repo.emit("check_run", by, webhooks.check_run(repo, commit, run, "created"))
    if conclusion is not None:
        run.conclusion, run.completed_at = conclusion, now
        repo.emit("check_run", by, webhooks.check_run(repo, commit, run, "completed"))
        if all(other.conclusion for other in commit.latest_checks()):
            repo.emit("check_suite", by, webhooks.check_suite_completed(repo, commit))
    return run


def status(repo: Repo, commit: Commit, context: str, state: str, by: str) -> None:
    commit.statuses.append(Status(repo.github.next_id(), context, state, repo.github.now()))
    repo.emit("status", by, webhooks.status(repo, commit, commit.statuses[-1]))


def workflow_run(pull: Pull, name: str, status: str, conclusion: str | None, by: str) -> WorkflowRun:
    github, commit = pull.github, pull.commits[-1]
    now = github.now()
    run = next((run for run in commit.runs if run.name == name), None)
    if run is None:
        run = WorkflowRun(github.next_id(), name, github.next_id(), pull.branch, by, now, now, now)
        commit.runs.append(run)
    elif run.status == "completed":
        run.attempt, run.started_at = run.attempt + 1, now
    run.status, run.updated_at = status, now
    run.conclusion = conclusion if status == "completed" else None
    action = status if status in {"in_progress", "completed"} else "requested"
    pull.repo.emit("workflow_run", by, webhooks.workflow_run(pull.repo, commit, run, action))
    return run
