"""Copies a whole store to a file, and back. Queue messages are left out: they are only hints."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO

from heeler.core.errors import HeelerError, UsageError
from heeler.store.backup_file import Blob, read_backup, write_backup
from heeler.store.limits import check_commit
from heeler.store.table import Conflict, Delete, Item, Put, Table, Write
from heeler.store.workspace import DEFAULT_WORKSPACE, Backends

TRIES = 5
_BATCH = 10
"""Ten of the largest items fit one commit."""


class NeverStill(HeelerError):
    pass


@dataclass
class Tally:
    records: int = 0
    blobs: int = 0
    workspaces: set[str] = field(default_factory=lambda: {DEFAULT_WORKSPACE})
    fingerprint: int = 0
    """Equal for the same items, in whatever order they came."""

    def add(self, each: Item | Blob) -> None:
        if isinstance(each, Blob):
            self.blobs += 1
            return
        self.records += 1
        self.workspaces.add(each.key.workspace)
        self.fingerprint += int.from_bytes(hashlib.sha256(ascii(each).encode()).digest())


def export(backends: Backends, file: IO[bytes], *, scan_is_snapshot: bool) -> Tally:
    """The copy shows one moment. Where a scan does not, two in a row that agree show that nothing moved."""
    before = None if scan_is_snapshot else _tally(backends.table.scan())
    for _ in range(TRIES):
        tally = Tally()
        file.seek(0)
        file.truncate()
        write_backup(file, backends.clock.now(), _contents(backends, tally, before))
        if before is None or before.fingerprint == tally.fingerprint:
            return tally
        before = _tally(backends.table.scan())
    raise NeverStill(
        f"The table changed during each of {TRIES} tries, so no copy would show one moment. "
        "Restore it to a point in time, and export that table with --table."
    )


def _contents(backends: Backends, tally: Tally, before: Tally | None) -> Iterator[Item | Blob]:
    for item in backends.table.scan():
        tally.add(item)
        yield item
    if before is not None and before.fingerprint != tally.fingerprint:
        return
    # After the items: a blob is stored before any item names it, and is never changed or deleted.
    for workspace in sorted(tally.workspaces):
        for digest in backends.blobs.digests(workspace):
            blob = Blob(workspace, backends.blobs.get(workspace, digest))
            tally.add(blob)
            yield blob


def restore(backends: Backends, path: Path, *, overwrite: bool) -> Tally:
    """The whole file is checked before anything is written. If it is cut short, it can be run again."""
    table, tally = backends.table, Tally()
    for each in read_backup(path):
        tally.add(each)
        if isinstance(each, Item):
            check_commit([Put(each)])
    if not overwrite and next(table.scan(), None):
        raise UsageError("This store already holds records. To delete them all first, add --replace.")

    for each in read_backup(path):
        if isinstance(each, Blob):
            backends.blobs.put(each.workspace, each.data)
    if overwrite:
        _empty(table)
    try:
        # No work is due until all is there. A worker that met half the records could repeat a write.
        _commit(table, (Put(replace(item, due_at=None)) for item in _items(path)))
        # Latest first. Then the timers are all set before the first thing is overdue and taken up.
        due = sorted(
            (item for item in _items(path) if item.due_at is not None), key=lambda item: -(item.due_at or 0)
        )
        _commit(table, (Put(replace(item, version=1)) for item in due))
    except Conflict:
        raise _disturbed() from None
    return tally


def _empty(table: Table) -> None:
    for _ in range(TRIES):
        # What is due goes first, which brings any workers to rest.
        doomed = sorted((item.due_at is None, item.key, item.version) for item in table.scan())
        if not doomed:
            return
        try:
            _commit(table, (Delete(key, version) for _, key, version in doomed))
        except Conflict:
            continue
    raise _disturbed()


def _commit(table: Table, writes: Iterator[Write]) -> None:
    while batch := list(islice(writes, _BATCH)):
        table.commit(batch)


def _items(path: Path) -> Iterator[Item]:
    return (each for each in read_backup(path) if isinstance(each, Item))


def _tally(items: Iterable[Item]) -> Tally:
    tally = Tally()
    for item in items:
        tally.add(item)
    return tally


def _disturbed() -> HeelerError:
    return HeelerError(
        "Something else wrote to the store meanwhile, so the import is not complete. "
        "Stop it, and import again with --replace."
    )
