"""The SQLite file that holds the table and the queue: its connections and transactions."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from heeler.store.sqlite import schema
from heeler.store.sqlite.errors import DAMAGED, LOCKED, is_busy, store_error
from heeler.store.table import StoreError

log = logging.getLogger(__name__)

MAX_IDLE_CONNECTIONS = 8
LOCK_WAIT = 10.0
_ONE_WAIT = 0.25
"""SQLite waits no longer at a time, since Ctrl-C cannot interrupt it."""
_SAY_AFTER = 3.0

# Closing any descriptor of a file drops every lock that the process holds on it. So no thread may
# connect while another still has the new file open.
_creating = threading.Lock()


class _Connection(sqlite3.Connection):
    synchronous = ""
    """The level that was last set."""


class Database:
    """Safe to share between threads; any number of processes may open the same file.

    With `synchronous="FULL"` a commit survives a power cut. The other levels survive only a killed process.
    """

    def __init__(
        self,
        path: Path,
        *,
        synchronous: Literal["FULL", "NORMAL", "OFF"] = "FULL",
        busy_timeout: float = LOCK_WAIT,
    ) -> None:
        self.path = path.absolute()
        self._synchronous = synchronous
        self._busy_timeout = busy_timeout
        self._idle: list[_Connection] = []
        self._closed = False
        self._locked_out = False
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
            return self._patiently(connection, sql, parameters).fetchall()

    def stream(self, sql: str) -> Iterator[Any]:
        """Like `read`, a row at a time. All come from one moment, whatever is written meanwhile."""
        with self._connection() as connection, closing(self._patiently(connection, sql)) as rows:
            yield from rows

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction that holds the write lock from its start. An exception rolls it back.

        One that is not `durable` does not wait for the disk. A power cut may undo it, until the next that is.
        """
        level = "NORMAL" if self._synchronous == "FULL" and not durable else self._synchronous
        if not self._write_lock.acquire(timeout=3 * self._busy_timeout):
            raise self._error(LOCKED)
        try:
            with self._connection() as connection, connection:
                self._sync_at(connection, level)
                self._patiently(connection, "BEGIN IMMEDIATE")
                self._locked_out = False
                yield connection
        finally:
            self._write_lock.release()

    def scrub(self) -> None:
        """Rewrites the file and empties its write-ahead log, so that neither holds what was deleted."""
        if not self._write_lock.acquire(timeout=3 * self._busy_timeout):
            raise self._error(LOCKED)
        try:
            with self._connection() as connection:
                self._sync_at(connection, self._synchronous)
                self._patiently(connection, "VACUUM")
                give_up_at = time.monotonic() + self._busy_timeout
                # A reader of an older moment keeps the log from being emptied.
                while self._patiently(connection, "PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() >= give_up_at:
                        raise self._error(LOCKED)
                    time.sleep(0.01)
        finally:
            self._write_lock.release()

    def close(self) -> None:
        """A connection that is in use is closed when its work ends."""
        with self._pool_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[_Connection]:
        """Lent for one use and not tied to a thread, so a thread that ends leaves nothing open."""
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._give_back(connection)
        except sqlite3.DatabaseError as error:
            raise store_error(self.path, error) from error

    def _patiently(
        self, connection: sqlite3.Connection, sql: str, parameters: Sequence[object] = ()
    ) -> sqlite3.Cursor:
        """Waits out another program's lock. After one vain wait, none is long until a write gets in."""
        began, said = time.monotonic(), False
        while True:
            try:
                return connection.execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise
                waited = time.monotonic() - began
                if self._locked_out or waited >= self._busy_timeout:
                    self._locked_out = True
                    raise
            if waited >= _SAY_AFTER and not said:
                log.warning("%s: waiting for another program to unlock the database.", self.path)
                said = True
            time.sleep(0.01)  # some statements, such as the switch to WAL, fail without waiting

    def _sync_at(self, connection: _Connection, level: str) -> None:
        if connection.synchronous != level:
            self._patiently(connection, f"PRAGMA synchronous = {level}")
            connection.synchronous = level

    def _borrow(self) -> _Connection:
        with self._pool_lock:
            if self._closed:
                raise self._error("the database has been closed.")
            if self._idle:
                return self._idle.pop()
        # mode=rw: if the file has been deleted, fail instead of making an empty one.
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=min(self._busy_timeout, _ONE_WAIT),
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        connection.text_factory = self._text
        try:
            self._sync_at(connection, self._synchronous)
            # On macOS a plain fsync leaves the data in the drive's cache.
            connection.execute(f"PRAGMA fullfsync = {self._synchronous == 'FULL'}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _give_back(self, connection: _Connection) -> None:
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
            raise self._error(DAMAGED) from None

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
        # Before the switch to WAL, so that a file that is refused is not changed.
        version = schema.checked_version(self.path, *self.read(schema.VERSION)[0])
        self.read("PRAGMA journal_mode = WAL")
        if version < len(schema.STEPS):
            with self.write() as connection:
                schema.upgrade(self.path, connection)

    def _error(self, problem: str) -> StoreError:
        return StoreError(f"{self.path}: {problem}")
