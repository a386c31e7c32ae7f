"""Does the work that falls due. One mechanism is the outbox, the timer, the lease and the poll.

A record with work left has a `due_at`. After a commit, the writer queues a message for work that is due soon.
A periodic scan queues anything overdue. The worker reads the record again, and calls its `Handler` only if it
really is due.

Each lane of work has its own queue and workers, so a hung model call delays no pull request. Work that raises
an error is retried after 5 seconds, and then twice as late each time, until it is set aside. `RetryLater`, as
for a rate limit, does not count as a failure.
"""

import logging
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Generic, TypeVar

from heeler.core.errors import HeelerError, RetryLater, explain, unexpected
from heeler.core.upgrades import unchanged
from heeler.core.values import digest
from heeler.engine.runs.notices import tell
from heeler.store.queue import MAX_DELAY, Lane, Message
from heeler.store.records import Address, Change, Drop, Record, Save, Work
from heeler.store.table import Conflict, Due, Item, Key, Put, StoreError
from heeler.store.workspace import Backends, Workspace, hint_for

log = logging.getLogger(__name__)

W = TypeVar("W", bound=Work)

SET_ASIDE_AFTER = 8
SET_ASIDE_RETRY = 3600.0
"""Work that is set aside is still tried now and then, so that it outlives an outage unattended."""
STOPPED = "set-aside"
"""The partition for notes of what has stopped. Features add kinds of their own, so one read gives all."""
_RACES = 3
_SWEEP_BATCH = 100


def backoff(failures: int) -> float:
    return min(5.0 * 2.0 ** (failures - 1), 600.0)


@dataclass(frozen=True)
class Handler(Generic[W]):
    """What to do when a record of one kind is due. It must move or clear `due_at`, or raise."""

    record: type[W]
    do: Callable[[Workspace, W], None]


class SetAside(Record):
    """Shows the owner a record whose work keeps failing."""

    KIND = "set-aside"
    FORMAT = 2
    UPGRADES = (unchanged,)

    target: Address
    error: str
    since: float | None = None

    @staticmethod
    def at(target: Address) -> Address:
        return Address(STOPPED, digest(target))

    @property
    def address(self) -> Address:
        return self.at(self.target)


def set_aside(workspace: Workspace) -> list[SetAside]:
    return set_aside_among(workspace, workspace.items(STOPPED))


def set_aside_among(workspace: Workspace, items: Iterable[Item]) -> list[SetAside]:
    """A note can outlast its trouble: the record may since have been changed or dropped by other work."""
    return [note for note in workspace.parse_all(SetAside, items) if _failing(workspace, note)]


def _failing(workspace: Workspace, note: SetAside) -> Item | None:
    item = workspace.item(note.target)
    return item if item and item.failures >= SET_ASIDE_AFTER else None


def _notice(workspace: Workspace, new: SetAside) -> list[Change]:
    """One fault can set many records aside, so only the first of them gives a notice."""
    first = min(set_aside(workspace), key=lambda note: (note.since or 0, note.target), default=new)
    body = f"{first.error} It is tried hourly, and `heeler resume` tries it now."
    title = f"Work on {first.target.partition} keeps failing, and was set aside"
    return tell(workspace, f"set-aside {first.since}", title, body)


def retry_set_aside(backends: Backends, workspace: Workspace) -> int:
    """Makes everything that was set aside due now. Returns how much that is."""
    retried = 0
    for note in workspace.parse_all(SetAside, workspace.items(STOPPED)):
        with suppress(Conflict):
            if item := _failing(workspace, note):
                backends.table.commit([Put(replace(item, due_at=workspace.now(), failures=0))])
                retried += 1
            workspace.commit([Drop(note)])
    return retried


class Worker:
    def __init__(
        self, backends: Backends, handlers: Iterable[Handler[Any]], places: Container[str] | None = None
    ) -> None:
        """With `places`, work that belongs anywhere else is left for another process."""
        self._backends = backends
        self._handlers = {handler.record.KIND: handler for handler in handlers}
        self._places = places

    def sweep(self) -> int:
        """Sends a hint for all that is due, since any earlier one may be lost. Returns how many."""
        sent = 0
        due = filter(self._is_ours, self._backends.table.due(self._backends.clock.now()))
        while batch := list(islice(due, _SWEEP_BATCH)):
            lanes = {hit.key: self._lane(hit.key, hit.kind) for hit in batch}
            for lane in Lane:
                if hints := [Message(hint_for(key)) for key in lanes if lanes[key] is lane]:
                    self._backends.queue.send(lane, hints)
            sent += len(batch)
        return sent

    def handle(self, key: Key) -> None:
        """Does the record's work if it is due. A hint that is stale, early or doubled does nothing."""
        workspace = Workspace(self._backends, key.workspace)
        for _ in range(_RACES):
            item = self._backends.table.get(key)
            if item is None or item.due_at is None or item.due_at > workspace.now():
                return None
            with suppress(Conflict):
                return self._attempt(workspace, item)

    def _attempt(self, workspace: Workspace, item: Item) -> None:
        try:
            handler, record = self._read(workspace, item)
            if not self._serves(record):
                return
            handler.do(workspace, record)
        except Conflict:
            raise
        except RetryLater as wait:
            if not wait.logged:
                log.warning("%s", wait)
            self._put_off(item, max(wait.seconds, 1))
        except Exception as error:
            self._back_off(workspace, item, error)
        else:
            if item.failures >= SET_ASIDE_AFTER:
                self._note(workspace, item, None)

    def _back_off(self, workspace: Workspace, item: Item, error: Exception) -> None:
        failures = item.failures + 1
        gives_up = failures >= SET_ASIDE_AFTER
        delay = SET_ASIDE_RETRY if gives_up else backoff(failures)
        log.warning(
            "Work on %s failed, and is tried again in %.0f s: %s",
            item.key.partition,
            delay,
            explain(error),
            exc_info=unexpected(error),
        )
        self._put_off(replace(item, failures=failures), delay)
        if gives_up:
            self._note(workspace, item, explain(error))

    def _put_off(self, item: Item, delay: float) -> None:
        """The item goes back as it was read: it may be the record itself that cannot be understood."""
        self._backends.table.commit([Put(replace(item, due_at=self._backends.clock.now() + delay))])
        if delay <= MAX_DELAY:
            with suppress(StoreError):  # the sweep covers it
                lane = self._lane(item.key, item.kind)
                self._backends.queue.send(lane, [Message(hint_for(item.key), delay)])

    def _note(self, workspace: Workspace, item: Item, error: str | None) -> None:
        target = Address(item.key.partition, item.key.sort)
        noted = workspace.get(SetAside, SetAside.at(target))
        if error is not None:
            note = noted or SetAside(target=target, error=error, since=workspace.now())
            workspace.commit([Save(note.but(error=error))])
            if not noted:
                workspace.transact(lambda: _notice(workspace, note))
        elif noted:
            workspace.commit([Drop(noted)])

    def _read(self, workspace: Workspace, item: Item) -> tuple[Handler[Any], Work]:
        handler = self._handlers.get(item.kind)
        if handler is None:
            raise HeelerError(f'This Heeler knows no work of kind "{item.kind}". A newer one may: upgrade.')
        return handler, workspace.parse(handler.record, item)

    def _serves(self, record: Work) -> bool:
        return self._places is None or not record.place or record.place in self._places

    def _is_ours(self, hit: Due) -> bool:
        if self._places is None:
            return True
        item = self._backends.table.get(hit.key)
        try:
            return item is not None and self._serves(
                self._read(Workspace(self._backends, hit.key.workspace), item)[1]
            )
        except HeelerError:
            return True  # so that `handle` backs it off and the owner hears of it

    def _lane(self, key: Key, kind: str) -> Lane:
        handler = self._handlers.get(kind)
        if handler is None:
            return Lane.TICK
        model: type[Work] = handler.record
        if model.LANE_VARIES:
            with suppress(HeelerError):  # any lane can do the work, or report the fault
                if record := Workspace(self._backends, key.workspace).get(model, Address(*key[1:])):
                    return record.lane
        return model.LANE
