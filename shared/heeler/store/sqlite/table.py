"""The table on one machine."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from heeler.store.limits import check_commit, check_key, check_query
from heeler.store.packing import pack, unpack
from heeler.store.sqlite.database import Database
from heeler.store.table import ABSENT, Conflict, Delete, Due, Item, Key, Put, Write, conflict

DUE_PAGE = 100
PURGE_BATCH = 500

_VALUES = "kind, format, data, version, due_at, failures, expires_at"
_COLUMNS = f"workspace, partition_key, sort_key, {_VALUES}"
_AT_KEY = "workspace = ? AND partition_key = ? AND sort_key = ?"
_GET = f"SELECT {_VALUES} FROM items WHERE {_AT_KEY}"
_PUT = f"REPLACE INTO items ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?)"
_INSERT = f"INSERT INTO items ({_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING"
_UPDATE = f"UPDATE items SET ({_VALUES}) = (?,?,?,?,?,?,?) WHERE {_AT_KEY} AND version = ?"
_DELETE = f"DELETE FROM items WHERE {_AT_KEY} AND version = ?"
_DUE_ORDER = "due_at, workspace, partition_key, sort_key"


class SqliteTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: Key, *, may_lag: bool = False) -> Item | None:
        check_key(key)
        rows = self._database.read(_GET, key)
        return _item(key, *rows[0]) if rows else None

    def query(
        self,
        workspace: str,
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        limit: int | None = None,
        reverse: bool = False,
    ) -> list[Item]:
        check_query(workspace, partition, prefix, after)
        # One range of bytes, so that the index finds both ends. UTF-8 never holds 0xFF, and the
        # first key after any other is that key and a NUL.
        start, end = prefix.encode(), prefix.encode() + b"\xff"
        if after is not None and reverse:
            end = min(end, after.encode())
        elif after is not None:
            start = max(start, after.encode() + b"\0")
        rows = self._database.read(
            f"SELECT sort_key, {_VALUES} FROM items WHERE workspace = ? AND partition_key = ?"
            " AND sort_key >= CAST(? AS TEXT) AND sort_key < CAST(? AS TEXT)"
            f" ORDER BY sort_key {'DESC' if reverse else 'ASC'} LIMIT ?",
            (workspace, partition, start, end, -1 if limit is None else max(limit, 0)),
        )
        return [_item(Key(workspace, partition, sort), *values) for sort, *values in rows]

    def commit(self, writes: Sequence[Write]) -> None:
        check_commit(writes)
        if not writes:
            return
        is_cache = all(isinstance(write, Put) and write.is_cache for write in writes)
        with self._database.write(durable=not is_cache) as connection:
            for write in writes:
                if not _apply(connection, write):
                    raise conflict(write)

    def load(self, items: Iterable[Item], *, overwrite: bool) -> None:
        """Makes these the only items, in one transaction. Without `overwrite`, any other is a Conflict."""
        with self._database.write() as connection:
            if connection.execute("DELETE FROM items").rowcount and not overwrite:
                raise Conflict("The table is not empty.")
            connection.executemany(_PUT, ((*item.key, *_values(item, item.version)) for item in items))

    def scan(self) -> Iterator[Item]:
        rows = self._database.stream(f"SELECT {_COLUMNS} FROM items")
        return (_item(Key(*row[:3]), *row[3:]) for row in rows)

    def due(self, now: float) -> Iterator[Due]:
        # Page by page, so that no read stays open while the caller works.
        last = (-math.inf, "", "", "")
        while True:
            rows = self._database.read(
                f"SELECT {_DUE_ORDER}, kind FROM items WHERE due_at <= ? AND ({_DUE_ORDER}) > (?, ?, ?, ?)"
                f" ORDER BY {_DUE_ORDER} LIMIT {DUE_PAGE}",
                (now, *last),
            )
            for due_at, *key, kind in rows:
                yield Due(Key(*key), kind, due_at)
            if len(rows) < DUE_PAGE:
                return
            last = rows[-1][:4]

    def scrub(self) -> None:
        """Leaves no trace on the disk of what was deleted, and gives its space back."""
        self._database.scrub()

    def purge(self, now: float) -> int:
        """Deletes the items that have expired, as DynamoDB does by itself. Returns how many."""
        expired = "SELECT rowid FROM items WHERE expires_at <= ? LIMIT ?"
        count = 0
        # In batches, so that other writers get a turn.
        while self._database.read(expired, (now, 1)):
            with self._database.write() as connection:
                deleted = connection.execute(
                    f"DELETE FROM items WHERE rowid IN ({expired})", (now, PURGE_BATCH)
                )
                count += deleted.rowcount
        return count


def _apply(connection: sqlite3.Connection, write: Write) -> bool:
    """Returns False, and changes nothing, unless the item is at the version that the write expects."""
    key, version = write.key, write.version
    if isinstance(write, Put):
        values = _values(write.item, write.next_version)
        if version == ABSENT:
            return connection.execute(_INSERT, (*key, *values)).rowcount == 1
        return connection.execute(_UPDATE, (*values, *key, version)).rowcount == 1
    if isinstance(write, Delete) and version != ABSENT:
        return connection.execute(_DELETE, (*key, version)).rowcount == 1
    row = connection.execute(f"SELECT version FROM items WHERE {_AT_KEY}", key).fetchone()
    return (row[0] if row else ABSENT) == version


def _values(item: Item, version: int) -> tuple[object, ...]:
    return item.kind, item.format, pack(item.data), version, item.due_at, item.failures, item.expires_at


def _item(key: Key, kind: str, format: int, data: str | bytes, *rest: Any) -> Item:
    return Item(key, kind, format, unpack(data), *rest)
