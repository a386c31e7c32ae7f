"""The task "pull_request": waits while the keepalive drives a pull request, until it is done or stops."""

import json
from collections.abc import Callable
from functools import partial

from heeler.core.errors import UsageError
from heeler.forge.errors import NotFound
from heeler.forge.names import Sites, parse_pull
from heeler.forge.workspaces import workspace_of
from heeler.keepalive.config.repo_config import read_repo_config
from heeler.keepalive.loop import pokes
from heeler.keepalive.loop.scan import fresh_plan
from heeler.keepalive.loop.supervisor import Supervisor
from heeler.keepalive.state.ledger import Ledger, ledger_of
from heeler.keepalive.state.reasons import Decision, Verdict
from heeler.keepalive.state.watches import Watch, watch_of
from heeler.store.records import Part
from heeler.store.workspace import DEFAULT_WORKSPACE, Workspace
from heeler.workflow.tasks import Failure, Outcome, Success, Task, TaskKind, bad_task

_FINAL = (Verdict.DONE, Verdict.STOP)


class DrivePull(Part):
    pull: str
    """As "owner/repo#41", or its URL."""


def pull_task(keepalive: Callable[[], Supervisor], sites: Sites) -> TaskKind[DrivePull]:
    return TaskKind("pull_request", DrivePull, partial(_advance, keepalive, sites))


def _advance(
    keepalive: Callable[[], Supervisor], sites: Sites, workspace: Workspace, task: Task, args: DrivePull
) -> Outcome | None:
    try:
        repo, number = parse_pull(args.pull, sites)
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
    return _from_a_fresh_evaluation(keepalive(), workspace, watch, number)


def _from_a_fresh_evaluation(
    keepalive: Supervisor, workspace: Workspace, watch: Watch, number: int
) -> Outcome | None:
    """The ledger's "done" may be older than a push that the state machine has just made."""
    reader = keepalive.forges.reader(workspace, watch.repo)
    try:
        plan = fresh_plan(workspace, read_repo_config(reader, watch), number, reader)
    except NotFound:
        return bad_task(f"There is no pull request {watch.repo}#{number}.")
    if plan.evaluation.decision.verdict in _FINAL:
        return _outcome(plan.ledger, plan.evaluation.decision)
    workspace.transact(lambda: pokes.evaluate_soon(workspace, watch.repo, number))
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
