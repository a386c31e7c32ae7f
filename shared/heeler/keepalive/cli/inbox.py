"""Declares `heeler inbox`, and the commands that do what its buttons do."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated

import typer

from heeler.api.inbox import Choice, InboxItem
from heeler.approvals.views import inbox_item as approval_item
from heeler.cli.options import AsJson, Pull, Stack
from heeler.cli.output import STILL_WAITS, safe, say, say_json
from heeler.cli.progress import progress
from heeler.core.errors import HeelerError, UsageError
from heeler.engine.actions.records import OPERATOR, Action, State
from heeler.host.app import App
from heeler.host.naming import read_pull
from heeler.host.opening import opened
from heeler.keepalive.cli.held_back import HELD_BACK
from heeler.keepalive.errors import NotApplicable
from heeler.keepalive.inbox import asks, offers
from heeler.keepalive.service import Keepalive, Target
from heeler.keepalive.state.entries import Summary
from heeler.keepalive.views import inbox_items
from heeler.store.workspace import Workspace

app = typer.Typer()

_MOST_ITEMS = 1_000
_COMMANDS = {
    "grant-rounds": "retry {subject}",
    "switch-agent": "switch {subject} {agent}",
    "merge": "merge {subject}",
    "mark-ready": "ready {subject}",
    "accept": "accept {subject}",
    "tell": 'tell {subject} "TEXT"',
    "pause": "pause {subject}",
    "approve": "approve {id}",
    "reject": "reject {id}",
    "happened": "settle {id} executed",
    "did-not-happen": "settle {id} failed",
}


@app.command()
def inbox(as_json: AsJson = False, stack: Stack = None) -> None:
    """Show all that needs you, and what you can do."""
    with opened(stack) as app:
        workspaces = app.keepalive.workspaces_of(app.workspace, Target())
        items = [(one.id, item) for one in workspaces for item in _items(app, one)]
        default = app.workspace.id
    for index, (workspace, item) in enumerate(items):
        if as_json:
            say_json(item)
            continue
        # The bar keeps a line of other people's text from passing for a command.
        say(*([""] if index else []), item.title, *(f"  | {line}" for line in item.body.splitlines() if line))
        flags = f" --stack {stack}" if stack else ""
        if workspace != default and not item.id.startswith("pull:"):
            flags += f" --workspace {workspace}"
        say(*([f"  {item.url}"] if item.url else []), *(_how(item, one, flags) for one in item.choices))
    if not items and not as_json:
        say("Nothing needs you.")


@app.command()
def retry(pull: Pull, stack: Stack = None) -> None:
    """Let a pull request that has stopped go on.

    This takes `needs-human` off and clears the failures. At a cap, it grants as much again.
    """
    with _steering(pull, stack) as it:
        offer = next((one for one in offers.remedies(it.pull, ()) if one.name == "grant-rounds"), None)
        if offer is None:
            standing = it.pull.standing
            why = offers.plain(f"{standing.message} {standing.advice}".strip())
            raise NotApplicable(f"{it.pull.name} is at {it.pull.cause}, where a retry would not help. {why}")
        it.outcome(it.ask(asks.GrantRounds, **offer.shown), "retried")
        say(f"{it.pull.name} goes on with the next pass of `heeler watch`.")


@app.command()
def switch(
    pull: Pull,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Such as claude.")],
    stack: Stack = None,
) -> None:
    """Send a pull request's next rounds to another agent."""
    agent = agent.strip().lower()
    if not re.fullmatch(asks.AGENT_NAME, agent) or len(agent) > asks.MAX_AGENT_NAME:
        raise UsageError("Name the agent with letters, digits and dashes, as in: claude")
    with _steering(pull, stack) as it:
        if (offer := next(offers.switches(it.pull, [agent]), None)) is None:
            raise NotApplicable(f"The agent of {it.pull.name} is {agent} already.")
        it.outcome(it.ask(asks.SwitchAgent, **offer.shown), "switched")
        say(f"Switched {it.pull.name} from {it.pull.agent} to {agent}.")


@app.command()
def ready(pull: Pull, stack: Stack = None) -> None:
    """Mark a draft as ready for review."""
    with _steering(pull, stack) as it:
        it.outcome(it.ask(asks.MarkReady, head=it.pull.head), "marked as ready")
        say(f"Marked {it.pull.name} as ready.")


@app.command()
def merge(
    pull: Pull,
    method: Annotated[
        asks.MergeMethod | None, typer.Option(help="Default: the first that the repository allows.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    stack: Stack = None,
) -> None:
    """Merge a pull request that is done.

    If its base has a merge queue, it is added to that.
    """
    with _steering(pull, stack) as it:
        shown = it.pull
        order = asks.Merge(repo=shown.repo, number=shown.number, head=shown.head, base=shown.merging.base)
        if objection := order.objection(shown):
            how = f" Run: heeler ready {shown.name}" if shown.merging.draft else ""
            raise NotApplicable(f"{shown.name} cannot be merged. {objection}{how}")
        if not yes:
            _confirm(shown)
        elif shown.merging.parent:
            raise NotApplicable(
                f"{shown.name} was not merged. Its base is {shown.merging.base}, the branch of "
                f"#{shown.merging.parent}, which is no longer open. Change its base, or leave out --yes."
            )
        asked = it.keepalive.live.merge(it.workspace, shown, shown.head, method, by=OPERATOR)
        if "queued" in it.outcome(asked, "merged").result:
            say(f"Added {shown.name} to the merge queue, at {shown.head[:7]}.")
        else:
            say(f"Merged {shown.name} at {shown.head[:7]}.")
        if base := shown.merging.base:
            say(f"Its base is {base}, so this does not bring its work to the default branch.")


@dataclass(frozen=True)
class _Steering:
    keepalive: Keepalive
    workspace: Workspace
    pull: Summary

    def ask(self, kind: type[asks.Ask], **fields: object) -> Action:
        return self.keepalive.live.request(self.workspace, self.pull, kind, by=OPERATOR, **fields)

    def outcome(self, action: Action, done: str) -> Action:
        """Make the write, and return its action. End the command unless it was made."""
        live, name = self.keepalive.live, self.pull.name
        with progress(f"Waiting until {name} is {done}"):
            action = live.carry_out(self.workspace, action, time.sleep)
        # No other process may be running to bring the inbox up to date. The outcome stands without that.
        with suppress(HeelerError):
            live.refresh(self.workspace, self.pull.repo, self.pull.number)
        if action.state is State.EXECUTED:
            return action
        if action.state is State.PROPOSED:
            say(f"{name} is not {done} yet: it has {len(action.votes)} of {action.quorum} approvals.")
        elif action.state is State.APPROVED:
            say(f"{name} is not {done} yet. {HELD_BACK}")
        elif action.state in (State.EXECUTING, State.UNKNOWN):
            say(f"It is not known yet whether {name} was {done}. {action.error or ''}".strip())
        else:
            raise HeelerError(f"{name} was not {done}. {action.error or ''}".strip())
        say(f"To follow it: heeler approvals {action.id}")
        raise typer.Exit(STILL_WAITS)


@contextmanager
def _steering(name: str, stack: str | None) -> Iterator[_Steering]:
    """Open the store, and evaluate the pull request, since its last evaluation may be old."""
    repo, number = read_pull(name, stack)
    with opened(stack) as app:
        keepalive = app.keepalive
        if problem := keepalive.why_not_watched(app.workspace, repo):
            raise UsageError(problem)
        workspace = keepalive.supervisor.reach(app.workspace, repo)
        try:
            keepalive.live.refresh(workspace, repo, number)
            yield _Steering(keepalive, workspace, keepalive.pull(workspace, repo, number)[1])
        finally:
            app.engine.flush()


def _at_a_terminal() -> bool:
    return sys.stdin.isatty()


def _confirm(pull: Summary) -> None:
    if not _at_a_terminal():
        raise UsageError(f"There is no terminal to ask at. To merge {pull.name}, add --yes.")
    say(*(f"  | {line}" for line in offers.account(pull).splitlines() if line))
    typer.confirm(safe(f'Merge {pull.name}, "{pull.title}", at {pull.head[:7]}?'), abort=True)


def _items(app: App, workspace: Workspace) -> Iterator[InboxItem]:
    keepalive = app.keepalive
    yield from (approval_item(one, OPERATOR) for one in app.approvals.waiting(workspace, _MOST_ITEMS).items)
    pulls = [entry.pull for entry in keepalive.inbox(workspace, _MOST_ITEMS)]
    yield from inbox_items(pulls, keepalive.watches(workspace), keepalive.pauses(workspace))


def _how(item: InboxItem, choice: Choice, flags: str) -> str:
    if choice.name not in _COMMANDS:
        return f"  {choice.label}: in the app"
    command = _COMMANDS[choice.name].format(subject=item.subject, id=item.id, agent=choice.body.get("agent"))
    return f"  {choice.label}: heeler {command}{flags}"
