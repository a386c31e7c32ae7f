"""What only SQLite has to get right: races, crashes, and a file that has gone wrong."""

import os
import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from heeler.core.clock import ManualClock
from heeler.engine.runs.work import SetAside
from heeler.keepalive.state.readings import Reading, StoredReading
from heeler.store.limits import item_size
from heeler.store.queue import Lane, Message
from heeler.store.records import Address, Drop, Save
from heeler.store.sqlite.database import MAX_IDLE_CONNECTIONS, Database
from heeler.store.sqlite.queue import SqliteQueue
from heeler.store.sqlite.schema import STEPS
from heeler.store.sqlite.table import SqliteTable
from heeler.store.table import MAX_ITEM_BYTES, Item, Key, Put, StoreError
from heeler.store.workspace import Backends, Workspace
from tests.store import writers
from tests.store.writers import COUNTER, count


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my home?#%" / "heeler.db"


@pytest.fixture
def database(path):
    with closing(Database(path)) as opened:
        yield opened


@pytest.fixture
def start_writer(path):
    """Starts a process that opens the database and counts, once its input is closed."""
    with ExitStack() as stack:

        def start(times):
            command = [sys.executable, writers.__file__, str(path), str(times)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout.readline() == "ready\n"
            return process

        yield start


def note(sort, data="", **fields):
    return Item(Key("w", "p", sort), "note", 1, data, **fields)


def failing(path, problem):
    return pytest.raises(StoreError, match=f"^{re.escape(str(path))}: .*{problem}")


@contextmanager
def another_writer(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def at_once(work, threads=8):
    barrier = threading.Barrier(threads)

    def wait_and_work(_):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(wait_and_work, range(threads)))


@pytest.mark.slow
def test_eight_racing_threads_lose_no_update(database):
    table = SqliteTable(database)
    counts = at_once(lambda: [count(table) for _ in range(10)])
    assert sorted(number for numbers in counts for number in numbers) == list(range(1, 81))


@pytest.mark.slow
def test_eight_racing_processes_share_a_fresh_home_and_lose_no_update(start_writer):
    processes = [start_writer(10) for _ in range(8)]
    for process in processes:
        process.stdin.close()
    assert sorted(int(line) for process in processes for line in process.stdout) == list(range(1, 81))


def test_a_fresh_home_can_be_opened_by_many_at_once(tmp_path):
    def open_and_count():
        with closing(Database(next_path, synchronous="OFF")) as database:
            return count(SqliteTable(database))

    for attempt in range(15):
        next_path = tmp_path / str(attempt) / "heeler.db"
        assert sorted(at_once(open_and_count)) == list(range(1, 9))


@pytest.mark.parametrize("commits", [1, 7, 40])
def test_a_killed_process_loses_nothing_it_committed_and_leaves_no_half_commit(path, start_writer, commits):
    process = start_writer(10**6)
    process.stdin.close()
    reported = [process.stdout.readline() for _ in range(commits)]
    process.kill()
    process.wait()
    last = int([*reported, *process.stdout][-1])
    with closing(Database(path)) as database:
        table = SqliteTable(database)
        stored = int(table.get(COUNTER).data)
        assert stored in (last, last + 1)
        assert len(table.query("w", "log")) == stored
        assert database.read("PRAGMA integrity_check") == [("ok",)]
        assert count(table) == stored + 1


def test_racing_receivers_never_share_a_message(database):
    queue = SqliteQueue(database, ManualClock())
    queue.send(Lane.TICK, [Message(str(number)) for number in range(60)])
    batches = at_once(lambda: queue.receive(Lane.TICK))
    assert sorted(int(message.body) for batch in batches for message in batch) == list(range(60))


def test_threads_that_end_leave_few_connections_and_close_leaves_none(path, monkeypatch):
    connect, still_open = sqlite3.connect, set()
    all_reading = threading.Barrier(20)

    class Watched(sqlite3.Connection):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            self.create_function("meet", 0, all_reading.wait)
            still_open.add(self)

        def close(self):
            super().close()
            still_open.remove(self)

    def watched(*args, factory, **options):
        return connect(*args, factory=type("Both", (Watched, factory), {}), **options)

    monkeypatch.setattr(sqlite3, "connect", watched)
    database = Database(path)
    for _ in range(3):
        at_once(lambda: database.read("SELECT meet()"), threads=20)
    assert len(still_open) == MAX_IDLE_CONNECTIONS
    database.close()
    assert not still_open


def test_a_closed_database_says_so(database, path):
    database.close()
    with failing(path, "closed"):
        SqliteTable(database).get(COUNTER)


@pytest.mark.parametrize(("options", "level"), [({}, 2), ({"synchronous": "NORMAL"}, 1)])
def test_commits_are_flushed_to_a_write_ahead_log_unless_told_otherwise(path, options, level):
    with closing(Database(path, **options)) as database:
        assert database.read("PRAGMA journal_mode") == [("wal",)]
        assert database.read("PRAGMA synchronous") == [(level,)]


def test_only_caches_and_queue_messages_do_not_wait_for_the_disk(database):
    workspace = Workspace(
        Backends(SqliteTable(database), None, SqliteQueue(database, ManualClock()), ManualClock())
    )

    def level_after(*records):
        workspace.commit([Save(record) for record in records])
        return database.read("PRAGMA synchronous")[0][0]

    def cached(number):
        return StoredReading(repo="a/b", number=number, inputs="", reading=Reading())

    def kept(name):
        return SetAside(target=Address(name, "s"), error="")

    normal, full = 1, 2
    assert level_after(cached(1)) == normal
    assert level_after(kept("a")) == full
    workspace.backends.queue.send(Lane.TICK, [Message("hint")])
    assert level_after() == normal
    assert level_after(cached(2), kept("b")) == full
    assert level_after(cached(3)) == normal
    workspace.commit([Drop(kept("a").saved())])
    assert level_after() == full


def test_only_the_owner_can_read_the_database_and_its_side_files(database, path):
    count(SqliteTable(database))
    assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 3


def test_a_database_restored_with_loose_permissions_is_made_private(path):
    Database(path).close()
    path.chmod(0o644)
    Database(path).close()
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_locked_database_refuses_writes_only_until_it_is_free(path):
    with closing(Database(path, busy_timeout=0)) as database:
        table = SqliteTable(database)
        with another_writer(path), failing(path, "locked"):
            count(table)
        with database.write(), failing(path, "locked"):
            count(table)
        assert count(table) == 1


def test_idle_work_takes_no_write_lock(path):
    with closing(Database(path, busy_timeout=0)) as database:
        table, queue = SqliteTable(database), SqliteQueue(database, ManualClock())
        queue.send(Lane.TICK, [Message("later", 5)])
        with another_writer(path):
            table.commit([])
            queue.send(Lane.TICK, [])
            queue.acknowledge(Lane.TICK, [])
            assert queue.receive(Lane.TICK) == []
            assert list(table.due(1)) == []
            assert table.purge(1) == 0


def test_a_full_disk_refuses_the_commit_and_keeps_what_was_saved(database, path):
    table = SqliteTable(database)
    table.commit([Put(note("saved"))])
    database.read("PRAGMA max_page_count = 20")
    with failing(path, "the disk is full"):
        table.commit([Put(note("small")), Put(note("large", os.urandom(150_000).hex()))])
    assert table.query("w", "p") == [note("saved", version=1)]
    database.read("PRAGMA max_page_count = 1000")
    assert count(table) == 1


DAMAGE = {
    "not a database": lambda data: b"some other file " * 100,
    "cut short": lambda data: data[: len(data) // 2],
    "pages overwritten": lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
    "a value garbled": lambda data: data.replace(b"private words", b"private w\xffrds"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_named_and_left_as_it_is(database, path, damage):
    SqliteTable(database).commit([Put(note("s", "private words"))])
    database.close()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    with failing(path, "damaged") as caught, closing(Database(path)) as reopened:
        SqliteTable(reopened).query("w", "p")
    assert "private w" not in str(caught.value)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        (f"PRAGMA user_version = {len(STEPS) + 1}", "Upgrade Heeler"),
        ("CREATE TABLE recipes (name)", "another program"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_and_left_as_it_is(path, sql, problem):
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)
    before = path.read_bytes()
    with failing(path, problem):
        Database(path)
    assert path.read_bytes() == before


def test_a_folder_in_the_place_of_the_file_is_named(path):
    path.mkdir(parents=True)
    with failing(path, "cannot be opened"):
        Database(path)


def test_a_file_in_the_place_of_the_folder_is_named(path):
    path.parent.touch()
    with failing(path, "cannot set up"):
        Database(path)


def test_an_item_of_exactly_the_limit_is_taken(database):
    table = SqliteTable(database)
    largest = note("s", "x" * (MAX_ITEM_BYTES - item_size(note("s"))))
    table.commit([Put(largest)])
    assert table.get(largest.key).data == largest.data


def test_purge_deletes_all_that_has_expired_and_nothing_else(database, monkeypatch):
    monkeypatch.setattr("heeler.store.sqlite.table.PURGE_BATCH", 2)
    table = SqliteTable(database)
    table.commit([Put(note("lasting")), *(Put(note(str(time), expires_at=time)) for time in range(1, 7))])
    assert table.purge(5) == 5
    assert [item.key.sort for item in table.query("w", "p")] == ["6", "lasting"]
