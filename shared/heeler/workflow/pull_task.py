"""The task "pull_request": waits while the keepalive drives a pull request, until it is done or stops."""

import json
from collections.abc import Callable
from functools import partial

from heeler.core.errors import UsageError
from heeler.keepalive.github_app.records import workspace_of
from heeler.keepalive.ledger import Ledger, ledger_of
from heeler.keepalive.project import read_project
from heeler.keepalive.reasons import Decision, Verdict
from heeler.keepalive.supervisor import Supervisor
from heeler.keepalive.survey import fresh_plan
from heeler.keepalive.watches import Watch, ask_for_poll, watch_of
from heeler.services.github.errors import NotFound
from heeler.services.github.names import parse_pull
from heeler.store.records import Part
from heeler.store.workspace import DEFAULT_WORKSPACE, Workspace
from heeler.workflow.tasks import Failure, Outcome, Success, Task, TaskKind, bad_task

_FINAL = (Verdict.DONE, Verdict.STOP)


class DrivePull(Part):
    pull: str
    """As "owner/repo#41", or its URL."""


def pull_task(keepalive: Callable[[], Supervisor]) -> TaskKind[DrivePull]:
    return TaskKind("pull_request", DrivePull, partial(_advance, keepalive))


def _advance(
    keepalive: Callable[[], Supervisor], workspace: Workspace, task: Task, args: DrivePull
) -> Outcome | None:
    try:
        repo, number = parse_pull(args.pull)
    except UsageError as error:
        return bad_task(error)
    if number is None:
        return bad_task(f"{repo} is a repository. Name a pull request, as in {repo}#41.")
    if workspace.id == DEFAULT_WORKSPACE:  # it reaches those of the App's installations too
        workspace = workspace_of(workspace, repo)
    # Watching grants writes, which is for the operator to do and not for a caller.
    watch = watch_of(workspace, repo)
    if watch is None:
        return Failure("Heeler.NotWatched", f"{repo} is not watched. Run: heeler watch {repo} --stack NAME")
    standing = ledger_of(workspace, repo, number).standing
    if standing and standing.reason.verdict not in _FINAL:
        return None
    return _from_a_fresh_look(keepalive(), workspace, watch, number)


def _from_a_fresh_look(
    keepalive: Supervisor, workspace: Workspace, watch: Watch, number: int
) -> Outcome | None:
    """The ledger's "done" may be older than a push that the state machine has just made."""
    reader = keepalive.github.reader(workspace, watch.repo)
    try:
        plan = fresh_plan(workspace, read_project(reader, watch), number, reader)
    except NotFound:
        return bad_task(f"GitHub shows no pull request {watch.repo}#{number}.")
    if plan.look.decision.verdict in _FINAL:
        return _outcome(plan.ledger, plan.look.decision)
    ask_for_poll(workspace, watch.repo)
    return None


def _outcome(ledger: Ledger, decision: Decision) -> Outcome:
    summary = {
        "repo": ledger.repo,
        "pr": ledger.number,
        "decision": decision.verdict.value,
        "reason": decision.reason.value,
        "message": decision.message,
        "round": ledger.rounds,
        "tasks_done": ledger.tasks_done,
        "tasks_total": len(ledger.tasks),
    }
    if decision.verdict is Verdict.DONE:
        return Success(summary)
    return Failure("Heeler.Stopped", json.dumps(summary))
