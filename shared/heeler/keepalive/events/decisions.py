"""Finds the keepalive's own events in an evaluation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from heeler.engine.runs.listeners import listeners_for
from heeler.engine.runs.operations import Operations
from heeler.keepalive.events.happenings import Happening, happening
from heeler.keepalive.events.starting import starts
from heeler.keepalive.plan.evaluation import Evaluation
from heeler.keepalive.state.entries import words_at
from heeler.keepalive.state.ledger import Ledger
from heeler.keepalive.state.reasons import Reason, Verdict
from heeler.store.records import Change
from heeler.store.table import Conflict
from heeler.store.workspace import Workspace

_NOT_ITS_OWN_STOP = (Reason.CLOSED, Reason.NOT_OPTED_IN, Reason.PAUSED, Reason.NEEDS_HUMAN)
"""A person caused these, or they follow a stop that was an event already."""


def decision_starts(operations: Operations, workspace: Workspace, seen: Evaluation) -> list[Change]:
    """Return the changes that start trees. Commit them with the evaluation's ledger."""
    found = [] if seen.stands_by else list(_happenings(seen.ledger, seen.stored))
    listeners = listeners_for(workspace, {one.name for one in found})
    if not listeners:
        return []
    runs = starts(operations, workspace, listeners, seen.ledger.repo, seen.snapshot.pull, found, seen.now)
    return [change for run in runs for change in run]


def start_for_rounds(operations: Operations, workspace: Workspace, evaluations: Sequence[Evaluation]) -> None:
    """A poll reads a new round long before its run does, which sleeps until the agent stirs."""
    rounds = [(seen, list(_round(seen.ledger, seen.stored))) for seen in evaluations if not seen.stands_by]
    listeners = listeners_for(workspace, {one.name for _, found in rounds for one in found})
    for seen, found in rounds if listeners else ():
        repo, pull = seen.ledger.repo, seen.snapshot.pull
        for run in starts(operations, workspace, listeners, repo, pull, found, seen.now):
            with suppress(Conflict):  # The run has started it.
                workspace.commit(run)


def _round(ledger: Ledger, stored: Ledger) -> Iterator[Happening]:
    latest = ledger.latest
    if latest and latest.posted_at and (latest.outcome is None or latest != stored.latest):
        reason = latest.reason.value if latest.reason else ""
        details = latest.agent or ledger.agent, latest.round, reason
        yield happening("keepalive.round_started", latest.round, latest.posted_at, *details)


def _happenings(ledger: Ledger, stored: Ledger) -> Iterator[Happening]:
    """An event is found for as long as it holds, since a guard may have stored the change before."""
    yield from _round(ledger, stored)
    if (standing := ledger.standing) is None:
        return
    if standing.reason is Reason.DONE:
        yield happening("keepalive.done", ledger.head, standing.since, ledger.agent, ledger.rounds)
    elif standing.reason is Reason.AGENT_ASKS and (words := words_at(standing.reason, ledger)):
        key = len(ledger.attempts)
        yield happening("keepalive.asked", key, standing.since, words.agent, ledger.rounds, words.text)
    elif standing.reason.verdict is Verdict.STOP and standing.reason not in _NOT_ITS_OWN_STOP:
        stop = (standing.reason.value, standing.since.timestamp())
        yield happening("keepalive.stopped", stop, standing.since, standing.reason.value, standing.message)
