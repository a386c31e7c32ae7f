"""The durable step: load the last entry and the unread signals, tick, and put the next entry."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from heeler.core.durations import format_duration
from heeler.core.lru import Lru
from heeler.core.values import Json
from heeler.runs import slots
from heeler.runs.catalogue import Catalogue
from heeler.runs.records import LIVE, LOG, Budget, Entry, Head, Pending, RunRef, Urgency, partition
from heeler.runs.requests import RequestKind
from heeler.runs.work import Duty
from heeler.store.records import Change, Drop, Save
from heeler.store.workspace import UnreadableRecord, Workspace
from heeler.trees.blackboard import Blackboard, Changes
from heeler.trees.definition import Definition
from heeler.trees.errors import TreeError
from heeler.trees.leaves import Leaves
from heeler.trees.messages import Result, Signal, Status
from heeler.trees.tick import Tick, carry_over, halt, tick

log = logging.getLogger(__name__)

MAX_SIGNALS = 25
SLICE_SECONDS = 5.0
"""How long one invocation carries on with one run, before others get their turn."""
_DEFAULT_BUDGET = Budget()


@dataclass(frozen=True)
class Position:
    """Where a run stands."""

    head: Head
    entry: Entry
    signals: list[Pending]


class Runs:
    def __init__(self, catalogue: Catalogue, leaves: Leaves, kinds: Mapping[str, RequestKind]) -> None:
        self._catalogue = catalogue
        self._leaves = leaves
        self._kinds = kinds
        self._lists: Lru[slots.KnownList] = Lru(128)

    @property
    def duties(self) -> list[Duty[Any]]:
        return [
            Duty(Head, lambda workspace, head: self.advance(workspace, head.id)),
            Duty(Pending, self._deliver),
        ]

    def start(
        self,
        workspace: Workspace,
        run: RunRef,
        tree: str,
        input: dict[str, Json],
        budget: Budget = _DEFAULT_BUDGET,
    ) -> Change:
        """Committing it is a conflict if the run exists."""
        definition = self._catalogue.current(workspace, tree)
        now = workspace.now()
        return Save(
            Head(
                id=run.id,
                place=run.place,
                tree=tree,
                definition=definition.digest,
                input={key: slots.slot_for(workspace, value) for key, value in input.items()},
                budget=budget,
                started_at=now,
                due_at=now,
            )
        )

    def blackboard(self, workspace: Workspace, run: str) -> Mapping[str, Json]:
        entry = workspace.last(Entry, partition(run), LOG)
        return slots.StoredValues(workspace, run, entry.slots if entry else {}, self._lists)

    def advance(self, workspace: Workspace, run: str) -> None:
        """Steps until the run waits or ends, or the slice is spent. The loser of a race gets Conflict."""
        stop_at = workspace.now() + SLICE_SECONDS
        position = self._load(workspace, run)
        while position.signals or _is_due(position.head, workspace.now()):
            if workspace.now() > stop_at:
                return workspace.hint([position.head])
            may_be_more = len(position.signals) == MAX_SIGNALS
            if position.head.status is Status.RUNNING:
                position = self._step(workspace, position)
            else:
                workspace.commit([Drop(signal) for signal in position.signals])
                position = replace(position, signals=[])
            if may_be_more:
                position = self._load(workspace, run)

    def _deliver(self, workspace: Workspace, signal: Pending) -> None:
        self.advance(workspace, signal.run)

    def _load(self, workspace: Workspace, run: str) -> Position:
        # The entry is read first. Then a step that commits in between takes the number that ours
        # needs, and we never pair a newer entry with an older head.
        entry = workspace.last(Entry, partition(run), LOG)
        items = workspace.items(partition(run), LIVE, limit=1 + MAX_SIGNALS)
        if not items or items[0].kind != Head.KIND:
            raise UnreadableRecord(f'There is no run "{run}".')
        head = workspace.parse(Head, items[0])
        signals = [workspace.parse(Pending, item) for item in items[1:]]
        return Position(head, entry or _before_first_step(head), signals)

    def _step(self, workspace: Workspace, position: Position) -> Position:
        head, now = position.head, workspace.now()
        definition = self._catalogue.pinned(workspace, position.entry.definition)
        last = _on_waking(definition, position, now)
        outcome, written = self._tick(workspace, definition, replace(position, entry=last), now)
        number = last.number + 1
        try:
            kept = slots.after(workspace, last.slots, written, number)
        except slots.NotAList as error:
            outcome, written, kept = _stopped(definition, last, str(error)), _NOTHING, last.slots
        entry = last.but(
            number=number,
            at=now,
            state=outcome.state,
            slots=kept,
            added=written.appended,
            events=outcome.events,
            steps=last.steps + 1,
            version=0,
        )
        if definition.standing and outcome.status is Status.RUNNING:
            entry = self._between_wakes(workspace, head, definition, outcome, entry)

        changes: list[Change] = [Save(entry), *(Drop(signal) for signal in position.signals)]
        for cancelled in outcome.cancelled:
            changes += self._kinds[cancelled.kind].cancel(workspace, head.ref, cancelled.id)
        for request in outcome.requests:
            changes += self._kinds[request.kind].open(workspace, head.ref, request)
        moved = _head_after(head, entry, outcome, now)
        if moved != head:
            changes.append(Save(moved))
            head = moved.saved()
        workspace.commit(changes)
        _report(entry, outcome)
        return Position(head, entry, [])

    def _tick(
        self, workspace: Workspace, definition: Definition, position: Position, now: float
    ) -> tuple[Tick, Changes]:
        entry, signals = position.entry, position.signals
        if overdraft := _overdraft(position.head.budget, entry, now):
            return _stopped(definition, entry, overdraft), _NOTHING
        blackboard = Blackboard(slots.StoredValues(workspace, entry.run, entry.slots, self._lists))
        outcome = tick(
            definition,
            entry.state,
            blackboard,
            now=now,
            leaves=self._leaves,
            results=[Result(s.id, s.payload, s.error) for s in signals if s.urgency is Urgency.RESULT],
            signals=[Signal(s.name, s.payload) for s in signals if s.urgency is not Urgency.RESULT],
        )
        return outcome, blackboard.changes()

    def _between_wakes(
        self, workspace: Workspace, head: Head, definition: Definition, outcome: Tick, entry: Entry
    ) -> Entry:
        """A standing run takes up a new definition at its loop's boundary, and a new budget when it rests."""
        if outcome.at_boundary:
            current = self._newest(workspace, head)
            if current and current.digest != definition.digest:
                return entry.but(definition=current.digest, state=carry_over(entry.state))
        busy = outcome.wake_at is not None and outcome.wake_at <= entry.at
        if busy or halt(definition, entry.state):
            return entry
        return entry.but(steps=0, woke_at=None)

    def _newest(self, workspace: Workspace, head: Head) -> Definition | None:
        """None if the tree was removed or no longer loads, which must not stop a run that works."""
        if head.tree not in self._catalogue:
            return None
        try:
            return self._catalogue.current(workspace, head.tree)
        except TreeError as error:
            log.warning("The run %s stays on the tree that it has: %s", head.id, error)
            return None


_NOTHING = Changes(written={}, appended={}, removed=set())


def _is_due(head: Head, now: float) -> bool:
    return head.status is Status.RUNNING and head.due_at is not None and head.due_at <= now


def _before_first_step(head: Head) -> Entry:
    return Entry(
        run=head.id,
        number=0,
        at=head.started_at,
        definition=head.definition,
        state=None,
        slots=head.input,
        added={},
        events=[],
        steps=0,
        woke_at=None,
    )


def _on_waking(definition: Definition, position: Position, now: float) -> Entry:
    """A signal from outside is a new wake too, or steady pokes would spend a standing run's budget."""
    entry = position.entry
    signalled = definition.standing and any(s.urgency is not Urgency.RESULT for s in position.signals)
    return entry.but(steps=0, woke_at=now) if entry.woke_at is None or signalled else entry


def _report(entry: Entry, outcome: Tick) -> None:
    for event in outcome.events:
        if event["type"] == "node.failed" and event["fault"]:
            log.warning(
                "%s: a fault in the node %s of the run %s: %s",
                event["at"],
                event["node"],
                entry.run,
                event["cause"],
            )
    if outcome.status is Status.FAILURE:
        log.warning("The run %s failed at step %d: %s", entry.run, entry.number, outcome.error)


def _overdraft(budget: Budget, entry: Entry, now: float) -> str | None:
    if entry.steps >= budget.steps:
        return f"It spent its budget of {budget.steps} steps."
    if entry.woke_at is not None and now >= entry.woke_at + budget.seconds:
        return f"It spent its time budget of {format_duration(timedelta(seconds=budget.seconds))}."
    return None


def _stopped(definition: Definition, entry: Entry, error: str) -> Tick:
    return Tick(
        status=Status.FAILURE,
        state=entry.state,
        requests=[],
        cancelled=halt(definition, entry.state),
        wake_at=None,
        events=[],
        error=error,
        at_boundary=False,
    )


def _head_after(head: Head, entry: Entry, outcome: Tick, now: float) -> Head:
    if outcome.status is not Status.RUNNING:
        return head.but(status=outcome.status, error=outcome.error, due_at=None)
    deadline = None if entry.woke_at is None else entry.woke_at + head.budget.seconds
    due_at = min((time for time in (outcome.wake_at, deadline) if time is not None), default=None)
    if due_at is not None and due_at <= now and _is_due(head, now):
        return head  # still overdue, which covers the next step too: a chained step writes one item
    return head.but(due_at=due_at)
