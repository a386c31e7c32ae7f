"""Updates the capacity slots after each evaluation, and wakes the pull requests that are next in line."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice

from heeler.engine.runs.notices import tell
from heeler.keepalive.loop import pokes
from heeler.keepalive.plan.evaluation import Evaluation
from heeler.keepalive.plan.slots import read_capacity
from heeler.keepalive.state import capacity, outages
from heeler.keepalive.state.capacity import DAY, Capacity, Slot
from heeler.keepalive.state.ledger import ledger_of
from heeler.store.records import Address, Change, Drop, Save
from heeler.store.workspace import Workspace

_KEPT_FOR = 4 * DAY.total_seconds()
_WOKEN = 5
"""Several pull requests are woken, because more slots may become free before the first one is evaluated."""


def share_out(workspace: Workspace, evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """Decide the evaluations again together, so that they agree on which goes first. Nothing is written."""
    together = read_capacity(workspace).including(evaluation.slot for evaluation in evaluations)
    return [
        evaluation.among(together, evaluation.reservation_lock) if evaluation.asked_capacity else evaluation
        for evaluation in evaluations
    ]


def keep_slots(workspace: Workspace, evaluations: Sequence[Evaluation]) -> None:
    """Save the slots of a sweep's evaluations.

    A sweep calls this before it starts any run, so that the first run to evaluate knows about the older pull
    requests.
    """

    def changes(evaluation: Evaluation) -> list[Change]:
        found = slot_changes(workspace, evaluation)
        # Read the ledger after the slot. If the run has changed the ledger since this evaluation, the run
        # updates the slot itself.
        current = (
            found
            and ledger_of(workspace, evaluation.ledger.repo, evaluation.ledger.number).version
            == evaluation.stored.version
        )
        return found if current else []

    for evaluation in evaluations:
        workspace.transact(partial(changes, evaluation))


def slot_changes(workspace: Workspace, evaluation: Evaluation) -> list[Change]:
    new = evaluation.slot
    old = workspace.get(Slot, new.address)
    if old is None or not old.matters(evaluation.now):
        if not new.matters(evaluation.now):
            return []
    elif new.model_dump() == old.model_dump():
        return []
    expires_at = None if new.waiting or new.stopped else workspace.now() + _KEPT_FOR
    saved = Save(new.but(version=old.version if old else new.version, expires_at=expires_at))
    changes: list[Change] = [Drop(old) if old and not new.matters(evaluation.now) else saved]
    refused = new.refusal is not None and new.refusal != (old.refusal if old else None)
    if refused or (old and _makes_room(old, new)):
        slots = read_capacity(workspace)
        changes += _outage_notice(workspace, evaluation, slots, new) if refused else []
        changes += _wake_next(workspace, slots.including([new]), old, evaluation.now) if old else []
    return changes


def _makes_room(old: Slot, new: Slot) -> bool:
    left_line = old.waiting and not (new.is_working or (new.waiting and new.agent == old.agent))
    served = new.served_at(old.agent) != old.served_at(old.agent)
    return (
        (old.is_working and not new.is_working)
        or left_line
        or (served and not new.is_working)
        or (old.refusal is not None and new.refusal is None)
        or (old.stopped and not new.stopped)
    )


def _wake_next(workspace: Workspace, slots: Capacity, freed: Slot, now: datetime) -> Iterator[Change]:
    """Wake the front of the line. Its repository may be at its own cap, so also the first that have room."""
    woken: dict[Address, Slot] = {}
    for line in (slots.line(freed.agent), capacity.with_room(slots, freed.agent, now)):
        others = (slot for slot in line if slot.address != freed.address)
        woken |= {slot.address: slot for slot in islice(others, _WOKEN)}
    for slot in woken.values():
        ledger = ledger_of(workspace, slot.repo, slot.number)
        if ledger.is_live:
            yield from pokes.poke(workspace, ledger)


def _outage_notice(workspace: Workspace, evaluation: Evaluation, slots: Capacity, new: Slot) -> list[Change]:
    """Return a notice if this refusal begins an outage. Later refusals in the same outage get none."""
    if new.refusal is None or capacity.outage_of(slots, new.refusal.agent, evaluation.now):
        return []
    outage = capacity.outage_of(slots.including([new]), new.refusal.agent, evaluation.now)
    if outage is None:
        return []
    message, advice = outages.explained(outage)
    # Two pull requests that are refused at the same moment get the same key, and so only one notice.
    key = f"keepalive outage {outage.agent} {outages.served_at(slots, outage.agent)} {outage.at.date()}"
    title = f"{outage.agent} is suspended everywhere (agent-unavailable)"
    return tell(workspace, key, title, f"{message} {advice}", subject=evaluation.ledger.name)
