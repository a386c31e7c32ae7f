"""The task "tree": runs a named tree, and gives its blackboard."""

from functools import partial

from heeler.core.errors import HeelerError
from heeler.core.values import Json, digest
from heeler.runs.records import Head, RunRef
from heeler.runs.step import Runs
from heeler.store.records import Part
from heeler.store.table import StoreError
from heeler.store.workspace import Workspace
from heeler.trees.messages import Status
from heeler.workflow.tasks import Failure, Outcome, Success, Task, TaskKind, bad_task


class RunTree(Part):
    tree: str
    input: dict[str, Json] = {}  # noqa: RUF012 - pydantic copies it
    output: list[str] | None = None
    """The keys of the blackboard that are wanted. All, by default."""
    key: str | None = None
    """A retry has a new token. With the same key, tree and input, it joins the run that was begun."""


def tree_task(runs: Runs) -> TaskKind[RunTree]:
    return TaskKind("tree", RunTree, partial(_advance, runs))


def _advance(runs: Runs, workspace: Workspace, task: Task, args: RunTree) -> Outcome | None:
    run = f"workflow/{digest([args.key or task.id, args.tree, args.input])[:24]}"
    head = workspace.get(Head, Head.at(run))
    if head is None:
        try:
            start = runs.start(workspace, RunRef(id=run, place=""), args.tree, args.input)
        except StoreError:
            raise
        except HeelerError as error:
            return bad_task(error)
        workspace.commit([start])
        return None
    if head.status is Status.RUNNING:
        return None
    if head.status is Status.FAILURE:
        return Failure("Heeler.RunFailed", f"The run {run} failed: {head.error or 'its tree gave failure.'}")
    blackboard = runs.blackboard(workspace, run)
    wanted = blackboard if args.output is None else args.output
    return Success({"run": run, "blackboard": {key: blackboard[key] for key in wanted if key in blackboard}})
