"""Shows a run: where it stands, its blackboard at any tick, and its history. All of it is JSON."""

from heeler.core.errors import UsageError
from heeler.core.values import Json
from heeler.runs.index import Listing
from heeler.runs.operations import head_of
from heeler.runs.position import before_first_step, load
from heeler.runs.records import LOG, Entry, partition
from heeler.runs.step import Runs
from heeler.store.records import Address
from heeler.store.workspace import Workspace
from heeler.trees.blackboard import Scope, scope_of
from heeler.trees.debug import active_nodes, node_statuses, paused_at
from heeler.trees.show import structure

HISTORY_PAGE = 100


def summary(listing: Listing) -> dict[str, Json]:
    return {
        "id": listing.id,
        "tree": listing.tree,
        "status": listing.phase.value,
        "started_at": listing.started_at,
        "ended_at": listing.ended_at,
    }


def inspect(runs: Runs, workspace: Workspace, run: str, tick: int | None = None) -> dict[str, Json]:
    """`tick` 0 is the run's input. Without one, it is the latest."""
    head, last, unread = load(workspace, head_of(workspace, run).id)
    entry = last if tick is None else entry_at(workspace, run, tick)
    definition = runs.catalogue.pinned(workspace, entry.definition)
    values, is_live = runs.values_at(workspace, entry), entry.interrupted is None
    return {
        "id": head.id,
        "tree": head.tree,
        "status": head.phase.value,
        "error": head.error,
        "started_at": head.started_at,
        "ended_at": head.ended_at,
        "breakpoints": list(head.breakpoints),
        "unread_signals": len(unread),
        "ticks": last.number,
        "tick": entry.number,
        "definition": entry.definition,
        "active": active_nodes(definition, entry.state) if is_live else [],
        "paused_at": paused_at(entry.state) if is_live else None,
        "blackboard": {key: values[key] for key in sorted(values) if scope_of(key) is Scope.TREE},
    }


def lit_tree(runs: Runs, workspace: Workspace, run: str, tick: int | None = None) -> Json:
    """The run's tree at a tick, with each node's status."""
    entry = (
        load(workspace, head_of(workspace, run).id).entry if tick is None else entry_at(workspace, run, tick)
    )
    definition = runs.catalogue.pinned(workspace, entry.definition)
    return structure(definition, node_statuses(definition, entry.state, entry.events))


def history(
    workspace: Workspace, run: str, after: int = 0, limit: int = HISTORY_PAGE
) -> list[dict[str, Json]]:
    """The ticks that follow tick `after`, oldest first."""
    head_of(workspace, run)
    entries = workspace.query(Entry, partition(run), LOG, after=Entry.sort(max(after, 0)), limit=limit)
    return [{"tick": entry.number, "at": entry.at, "events": entry.events} for entry in entries]


def entry_at(workspace: Workspace, run: str, tick: int) -> Entry:
    if tick == 0:
        return before_first_step(head_of(workspace, run))
    entry = workspace.get(Entry, Address(partition(run), Entry.sort(tick))) if 0 < tick < 10**10 else None
    if entry is None:
        raise UsageError(f'The run "{run}" has ticks 0 to {load(workspace, run).entry.number}, not {tick}.')
    return entry
