"""The SQLite file that holds the table and the queue: its schema, connections, transactions and errors."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from heeler.store.table import StoreError

SCHEMA_VERSION = 1
MAX_IDLE_CONNECTIONS = 8

_SCHEMA = (
    # `data` comes last, so that reading a version does not walk through a large value.
    """CREATE TABLE items (
        workspace TEXT NOT NULL,
        partition_key TEXT NOT NULL,
        sort_key TEXT NOT NULL,
        kind TEXT NOT NULL,
        format INTEGER NOT NULL,
        version INTEGER NOT NULL,
        due_at REAL,
        failures INTEGER NOT NULL,
        expires_at REAL,
        data TEXT NOT NULL,
        PRIMARY KEY (workspace, partition_key, sort_key)
    )""",
    "CREATE INDEX items_due ON items (due_at, workspace, partition_key, sort_key) WHERE due_at IS NOT NULL",
    "CREATE INDEX items_expiring ON items (expires_at) WHERE expires_at IS NOT NULL",
    # AUTOINCREMENT never reuses an id, so an old receipt cannot name a new message.
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        lane TEXT NOT NULL,
        visible_at REAL NOT NULL,
        body TEXT NOT NULL
    )""",
    "CREATE INDEX messages_visible ON messages (lane, visible_at)",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)

_LOCKED = "the database is locked. Try again, or close the other program that is writing to it."
_DAMAGED = "the database is damaged. Restore it from a backup, or move it aside to start afresh."
_FORBIDDEN = "the database cannot be opened for writing. Check the permissions of the file and its folder."
_PROBLEMS = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
    sqlite3.SQLITE_FULL: "the disk is full. Free some space; what was saved before is safe.",
    sqlite3.SQLITE_IOERR: "the disk failed to read or write. Check that it is sound and not full.",
}

# Closing any descriptor of a file drops every lock that the process holds on it. So no thread may
# connect while another still has the new file open.
_creating = threading.Lock()


class Database:
    """Safe to share between threads; any number of processes may open the same file.

    With `synchronous="FULL"` a commit survives a power cut. The other levels survive only a killed process.
    """

    def __init__(
        self,
        path: Path,
        *,
        synchronous: Literal["FULL", "NORMAL", "OFF"] = "FULL",
        busy_timeout: float = 30.0,
    ) -> None:
        self.path = path.absolute()
        self._synchronous = synchronous
        self._busy_timeout = busy_timeout
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._pool_lock = threading.Lock()
        # SQLite's own wait is a poll with growing sleeps. Threads take turns here instead.
        self._write_lock = threading.Lock()
        try:
            self._create_file()
            self._prepare()
        except BaseException:
            self.close()
            raise

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of one statement. It takes no write lock and waits for no writer."""
        with self._connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str) -> Iterator[Any]:
        """Like `read`, a row at a time. All come from one moment, whatever is written meanwhile."""
        with self._connection() as connection, closing(connection.execute(sql)) as rows:
            yield from rows

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction that holds the write lock from its start. An exception rolls it back."""
        if not self._write_lock.acquire(timeout=self._busy_timeout):
            raise self._error(_LOCKED)
        try:
            with self._connection() as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._write_lock.release()

    def close(self) -> None:
        """A connection that is in use is closed when its work ends."""
        with self._pool_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Lent for one use and not tied to a thread, so a thread that ends leaves nothing open."""
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._give_back(connection)
        except sqlite3.DatabaseError as error:
            problem = _PROBLEMS.get(_primary_code(error), f"the database cannot be used: {error}.")
            raise self._error(problem) from error

    def _borrow(self) -> sqlite3.Connection:
        with self._pool_lock:
            if self._closed:
                raise self._error("the database has been closed.")
            if self._idle:
                return self._idle.pop()
        # mode=rw: if the file has been deleted, fail instead of making an empty one.
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=self._busy_timeout,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.text_factory = self._text
        try:
            connection.execute(f"PRAGMA synchronous = {self._synchronous}")
            # On macOS a plain fsync leaves the data in the drive's cache.
            connection.execute(f"PRAGMA fullfsync = {self._synchronous == 'FULL'}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _give_back(self, connection: sqlite3.Connection) -> None:
        with self._pool_lock:
            if not (self._closed or connection.in_transaction) and len(self._idle) < MAX_IDLE_CONNECTIONS:
                self._idle.append(connection)
                return
        connection.close()

    def _text(self, stored: bytes) -> str:
        """sqlite3's own error for a damaged value quotes the value, which may be private."""
        try:
            return str(stored, "utf-8")
        except UnicodeDecodeError:
            raise self._error(_DAMAGED) from None

    def _create_file(self) -> None:
        """SQLite gives its side files the permissions of this one."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _creating, suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            if self.path.is_file() and (mode := self.path.stat().st_mode) & 0o077:
                self.path.chmod(mode & 0o700)
        except OSError as error:
            raise self._error(
                f"cannot set up the database: {error.strerror}. Check its folder, and the disk's space."
            ) from error

    def _prepare(self) -> None:
        with self._connection() as connection:
            fresh = self._is_fresh(connection)
            self._switch_to_wal(connection)
        if fresh:
            with self.write() as connection:
                if self._is_fresh(connection):  # Another process may have come first.
                    for statement in _SCHEMA:
                        connection.execute(statement)

    def _is_fresh(self, connection: sqlite3.Connection) -> bool:
        [(version, tables)] = connection.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        )
        if version > SCHEMA_VERSION:
            raise self._error(
                f"a newer Heeler wrote this database (schema {version}; this one knows {SCHEMA_VERSION}). "
                "Upgrade Heeler."
            )
        if tables and not version:
            raise self._error("this is another program's database. Move it, or give Heeler another home.")
        return not version

    def _switch_to_wal(self, connection: sqlite3.Connection) -> None:
        """When two processes switch at once, SQLite fails one of them at once, despite the time-out."""
        deadline = time.monotonic() + self._busy_timeout
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                    raise
                time.sleep(0.01)

    def _error(self, problem: str) -> StoreError:
        return StoreError(f"{self.path}: {problem}")


def _primary_code(error: sqlite3.Error) -> int:
    """Errors that Python raises by itself have no code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
