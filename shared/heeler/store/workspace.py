"""One workspace's view of the table, the blobs and the queue. All records are read and written here."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from heeler.core.clock import Clock
from heeler.core.errors import HeelerError
from heeler.core.values import Json, canonical
from heeler.store.blobs import Blobs
from heeler.store.encoding import check_known, decode, encode
from heeler.store.late_blobs import UnnamedBlobs
from heeler.store.queue import MAX_DELAY, Lane, Message, Queue
from heeler.store.records import Address, Change, Drop, Expect, Indexed, Record, Save, Work
from heeler.store.table import (
    ABSENT,
    MAX_COMMIT_WRITES,
    Check,
    Conflict,
    Delete,
    Item,
    Key,
    Put,
    StoreError,
    Table,
    Write,
)

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Record)

DEFAULT_WORKSPACE = "default"
MAX_INLINE_BYTES = 128 * 1024
"""A larger record goes to the blob store, and its item holds only the hash."""
_IN_BLOB = "blob:"
_TRIES = 8
_unnamed = UnnamedBlobs()


@dataclass(frozen=True)
class Backends:
    table: Table
    blobs: Blobs
    queue: Queue
    clock: Clock
    sweep_every: float = 1.0
    """Seconds between two sweeps of the host that uses these."""
    has_own_runners: bool = False
    """This is True on a stack. There only `heeler runner` works on the runner's lane."""
    on_commit: set[threading.Event] = field(default_factory=set, compare=False)
    """Each of these is set after a commit in this process. Other processes' commits are found by polling."""


class Workspace:
    def __init__(self, backends: Backends, id: str = DEFAULT_WORKSPACE) -> None:
        self.id = id
        self._backends = backends

    @property
    def installation(self) -> "Workspace":
        """The default workspace, which also holds what belongs to no single one."""
        return self.other(DEFAULT_WORKSPACE)

    @property
    def backends(self) -> Backends:
        """For upkeep that works on the store as a whole."""
        return self._backends

    def other(self, id: str) -> "Workspace":
        return Workspace(self._backends, id)

    def now(self) -> float:
        return self._backends.clock.now()

    def get(self, model: type[R], address: Address) -> R | None:
        item = self.item(address)
        return None if item is None else self.parse(model, item)

    def query(
        self,
        model: type[R],
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        limit: int | None = None,
        reverse: bool = False,
    ) -> list[R]:
        items = self._backends.table.query(
            self.id, partition, prefix, after=after, limit=limit, reverse=reverse
        )
        return [self.parse(model, item) for item in items]

    def last(self, model: type[R], partition: str, prefix: str) -> R | None:
        return next(iter(self.query(model, partition, prefix, limit=1, reverse=True)), None)

    def item(self, address: Address) -> Item | None:
        """The record as it is stored, whatever its kind or format."""
        return self._backends.table.get(Key(self.id, *address))

    def recent_item(self, address: Address) -> Item | None:
        """Like `item`, for a cache: it can miss a write of the last moment, and costs half."""
        return self._backends.table.get(Key(self.id, *address), may_lag=True)

    def items(
        self, partition: str, prefix: str = "", limit: int | None = None, *, after: str | None = None
    ) -> list[Item]:
        """For reading records of several kinds in one request. `parse` each."""
        return self._backends.table.query(self.id, partition, prefix, after=after, limit=limit)

    def parse(self, model: type[R], item: Item) -> R:
        check_known(model, item)
        return decode(model, item, self.text_of(item))

    def parse_all(self, model: type[R], items: Iterable[Item]) -> list[R]:
        """Leaves out the items of other kinds."""
        return [self.parse(model, item) for item in items if item.kind == model.KIND]

    def text_of(self, item: Item) -> str:
        """Returns the record's JSON, which may be in a blob."""
        digest = blob_of(item)
        return item.data if digest is None else self._backends.blobs.get(self.id, digest).decode()

    def scan(self) -> Iterator[Item]:
        """Yields all of this workspace's items, at the cost of reading the whole table."""
        return (item for item in self._backends.table.scan() if item.key.workspace == self.id)

    def drop_all(self, partition: str, prefix: str = "") -> None:
        """Deletes those items without parsing them, in as many commits as that takes."""
        while items := self.items(partition, prefix, MAX_COMMIT_WRITES):
            self._backends.table.commit([Delete(item.key, item.version) for item in items])

    def commit(self, changes: Sequence[Change]) -> None:
        """All or nothing; raises Conflict. Then sends a hint for the work that falls due soon."""
        entries = [entry for change in changes for entry in self._reindex(change)]
        writes = [self._write(change) for change in (*changes, *entries)]
        blobs, named = self._backends.blobs, _unnamed.named_in(self.id, _texts(changes, writes), self.now())
        _unnamed.renew(blobs, named, self.now())
        self._backends.table.commit(writes)
        _unnamed.renew(blobs, named, self.now())
        _unnamed.forget(named)
        for event in self._backends.on_commit.copy():
            event.set()
        self.hint(
            change.record
            for change in changes
            if isinstance(change, Save) and change.hint and isinstance(change.record, Work)
        )

    def transact(self, plan: Callable[[], Sequence[Change]], commit: "Commit | None" = None) -> None:
        """Commits what `plan` returns. After a lost race it is called again, so it must read afresh."""
        for _ in range(_TRIES):
            try:
                return (commit or plain_commit)(self, plan())
            except Conflict:
                continue
        raise StoreError(f"Other writers changed the same records {_TRIES} times in a row. Try again.")

    def hint(self, work: Iterable[Work], lane: Lane | None = None) -> None:
        """Each hint goes to its record's own lane, unless `lane` names another."""
        now = self.now()
        messages: defaultdict[Lane, list[Message]] = defaultdict(list)
        for record in work:
            if record.due_at is not None and record.due_at - now <= MAX_DELAY:
                body = hint_for(Key(self.id, *record.address))
                messages[lane or record.lane].append(Message(body, max(0, record.due_at - now)))
        for lane, batch in messages.items():
            self._send(lane, batch)

    def hint_lease(self, record: Work) -> None:
        """For a lease that was just saved. It gets a hint only where sweeps are too rare for it."""
        if (record.due_at or 0) - self.now() < self._backends.sweep_every / 2:
            self.hint([record])

    def wake(self, address: Address, lane: Lane) -> None:
        """Makes a record of any kind due now, if it exists. A writer who read it earlier gets Conflict."""
        if item := self.item(address):
            self._backends.table.commit([Put(replace(item, due_at=self.now()))])
            self._send(lane, [Message(hint_for(item.key))])

    def _send(self, lane: Lane, messages: list[Message]) -> None:
        try:
            self._backends.queue.send(lane, messages)
        except StoreError as error:
            log.warning("A queue message was not sent, so its work waits for the sweep: %s", error)

    def put_value(self, value: Json) -> str:
        """Keeps a large value in the blob store. Returns its digest."""
        return self._put_blob(canonical(value).encode())

    def get_value(self, digest: str) -> Json:
        return json.loads(self._backends.blobs.get(self.id, digest))

    def _put_blob(self, data: bytes) -> str:
        return _unnamed.put(self._backends.blobs, self.id, data, self.now())

    def _reindex(self, change: Change) -> Iterator[Change]:
        """Only the entries that differ. The record's own version guards what is read here."""
        record = change.record
        if not isinstance(record, Indexed) or isinstance(change, Expect):
            return
        stored = None if record.version == ABSENT else self.item(record.address)
        old = {entry.address: entry for entry in self.parse(type(record), stored).entries()} if stored else {}
        # An older format may have had other entries than those worked out here.
        is_old = stored is not None and stored.format < record.FORMAT
        new = {entry.address: entry for entry in record.entries()} if isinstance(change, Save) else {}
        for address, entry in (old | new).items():
            if is_old or old.get(address) != new.get(address):
                if item := self.item(address):
                    check_known(type(entry), item)
                entry = entry.but(version=item.version if item else ABSENT)
                yield Save(entry) if address in new else Drop(entry)

    def _write(self, change: Change) -> Write:
        record = change.record
        key = Key(self.id, *record.address)
        if isinstance(change, Drop):
            return Delete(key, record.version)
        if isinstance(change, Expect):
            return Check(key, record.version)
        data = encode(record)
        if len(encoded := data.encode()) > MAX_INLINE_BYTES:
            data = _IN_BLOB + self._put_blob(encoded)
        due_at = record.due_at if isinstance(record, Work) else None
        item = Item(key, record.KIND, record.FORMAT, data, record.version, due_at, 0, record.expires_at)
        return Put(item, is_cache=record.IS_CACHE)


Commit = Callable[[Workspace, Sequence[Change]], None]
"""Works like `Workspace.commit`, and may add changes of its own."""


def plain_commit(workspace: Workspace, changes: Sequence[Change]) -> None:
    workspace.commit(changes)


def blob_of(item: Item) -> str | None:
    """Returns the digest of the blob that holds the record, if it was too large for its item."""
    return item.data.removeprefix(_IN_BLOB) if item.data.startswith(_IN_BLOB) else None


def _texts(changes: Sequence[Change], writes: Sequence[Write]) -> Iterator[str]:
    """Yields the text of each item that is put, and of each record that went to a blob."""
    yield from (write.item.data for write in writes if isinstance(write, Put))
    for change, write in zip(changes, writes, strict=False):
        if isinstance(write, Put) and blob_of(write.item):
            yield encode(change.record)


def hint_for(key: Key) -> str:
    """A queue message only names a record. What there is to do is read from the table."""
    return json.dumps(key._asdict())


def hinted_key(body: str) -> Key:
    try:
        key = Key(**json.loads(body))
    except (ValueError, TypeError, RecursionError):
        key = None
    if key is None or not all(isinstance(part, str) and part for part in key):
        raise HeelerError("This queue message does not name a record by workspace, partition and sort.")
    return key
