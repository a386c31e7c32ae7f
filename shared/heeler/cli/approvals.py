"""`heeler approvals`, `approve`, `reject` and `settle`."""

import sys
from collections.abc import Iterator
from datetime import timedelta

import typer

from heeler.access.workspaces import workspace_named
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.approvals import find_action
from heeler.conveyor.records import OPERATOR, Action, State
from heeler.conveyor.waiting import Waiting, awaiting
from heeler.core.durations import format_duration
from heeler.core.errors import HeelerError, UsageError
from heeler.store.workspace import Workspace


def run_approvals(id: str | None, within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        found = [Waiting.of(find_action(workspace, id))] if id else list(_all_waiting(workspace))
        if as_json:
            for one in found:
                say_json(one.model_dump(mode="json"))
        elif id:
            show_card(found[0], workspace.now())
        elif found:
            rows = [(one.id, one.card.risk, _need(one, workspace.now()), one.card.title) for one in found]
            show_table(("ID", "RISK", "NEEDS", "ACTION"), rows)
        else:
            say("Nothing awaits a person.")


def run_approve(id: str, args_hash: str | None, reason: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        if args_hash is None:
            args_hash = _confirmed(find_action(workspace, id), workspace.now())
        report(app.engine.conveyor.approvals.approve(workspace, id, OPERATOR, args_hash, reason))


def run_reject(id: str, reason: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        action = app.engine.conveyor.approvals.reject(
            workspace_named(app.workspace, within), id, OPERATOR, reason
        )
        say(f"Rejected. {action.title}")


def run_settle(id: str, happened: bool, reason: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        action = app.engine.conveyor.approvals.settle(
            workspace, id, OPERATOR, happened=happened, reason=reason
        )
        say(f"Settled as {action.state}. {action.title}")


def report(action: Action) -> None:
    """Says how an action stands after an approval, and fails if it will not be made."""
    if action.state is State.PROPOSED:
        say(f"That is {len(action.votes)} of the {action.quorum} approvals that it needs. {action.title}")
    elif action.state in (State.APPROVED, State.EXECUTING):
        say(f"Approved. A running Heeler will make it. {action.title}")
    elif action.state is State.EXECUTED:
        say(f"Done. {action.title}")
    else:
        raise HeelerError(f"It ended as {action.state}. {action.error}")


def _confirmed(action: Action, now: float) -> str:
    if action.state is State.PROPOSED:
        show_card(Waiting.of(action), now)
        if not sys.stdin.isatty():
            raise UsageError(
                f"There is no terminal to ask at. To approve this, add: --hash {action.args_hash}"
            )
        typer.confirm("Approve?", abort=True)
    return action.args_hash


def _all_waiting(workspace: Workspace) -> Iterator[Waiting]:
    page = awaiting(workspace)
    yield from page.items
    while page.next:
        page = awaiting(workspace, cursor=page.next)
        yield from page.items


def show_card(one: Waiting, now: float) -> None:
    facts = [
        ("Kind", f"{one.kind} ({one.card.risk} risk)"),
        ("Proposed by", one.proposed_by),
        *(("Approved by" if vote.approves else "Rejected by", vote.by) for vote in one.votes),
        ("Needs", _need(one, now)),
        *([("Note", one.error)] if one.error else []),
        ("Hash", one.args_hash),
    ]
    say(one.card.title, *(f"  {field.label}: {field.value}" for field in one.card.fields))
    # The bar keeps a line of the body from passing for one of the facts.
    say(*(f"  | {line}" for line in one.card.body.splitlines()), "")
    say(*(f"{label}: {value}" for label, value in facts))


def _need(one: Waiting, now: float) -> str:
    if one.state is State.UNKNOWN:
        return "settling"
    if one.state is not State.PROPOSED:
        return f"nothing: {one.state}"
    what = "a decision" if one.quorum == 1 else f"{one.quorum - len(one.votes)} of {one.quorum} approvals"
    return f"{what} in {format_duration(timedelta(seconds=one.decide_by - now))}"
