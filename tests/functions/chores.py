"""An app whose only work is chores that a test scripts. The worker and the store are the real ones."""

from heeler.core.clock import ManualClock
from heeler.core.environment import Environment
from heeler.engine.runs.work import Handler, Worker
from heeler.host.app import App
from heeler.store.queue import Lane
from heeler.store.records import Address, Drop, Save, Work
from heeler.store.sqlite.database import Database
from heeler.store.sqlite.file_blobs import FileBlobs
from heeler.store.sqlite.queue import SqliteQueue
from heeler.store.sqlite.table import SqliteTable
from heeler.store.table import Key
from heeler.store.workspace import Backends, hint_for


class Chore(Work):
    KIND = "chore"
    LANE = Lane.TICK

    name: str

    @property
    def address(self):
        return Address("chore", self.name)


class Read(Chore):
    KIND = "read"
    LANE = Lane.EFFECTS


class Write(Chore):
    KIND = "write"
    LANE = Lane.EXECUTOR


def hint(name):
    return hint_for(Key("default", "chore", name))


class Chores(App):
    """It serves as its own engine."""

    def __init__(self, home, places=None):
        self.clock = ManualClock()
        self.database = Database(home / "heeler.db", synchronous="OFF")
        queue = SqliteQueue(self.database, self.clock)
        backends = Backends(SqliteTable(self.database), FileBlobs(home / "blobs"), queue, self.clock)
        super().__init__(backends, Environment(home=home))
        self.worker = Worker(backends, [Handler(kind, self._do) for kind in (Chore, Read, Write)], places)
        self.begun = []
        self.flushes = 0
        self._scripts = {}

    @property
    def engine(self):
        return self

    def flush(self):
        self.flushes += 1

    def close(self):
        self.database.close()

    def add(self, name, script=None, *, kind=Chore, after=0, place="", hint=True):
        """Without a script, the chore just finishes."""
        self._scripts[name] = script or self.finish
        chore = kind(name=name, place=place, due_at=self.clock.now() + after)
        self.workspace.commit([Save(chore, hint=hint)])

    def finish(self, chore):
        self.workspace.commit([Drop(chore)])

    def queued(self):
        """Hidden and delayed messages count too."""
        return self.database.read("SELECT count(*) FROM messages")[0][0]

    def refuse_writes(self):
        """To the table only. The queue goes on working."""
        with self.database.write() as connection:
            for change in ("INSERT", "UPDATE", "DELETE"):
                connection.execute(
                    f"CREATE TRIGGER no_{change} BEFORE {change} ON items "
                    "BEGIN SELECT RAISE(FAIL, 'no room'); END"
                )

    def _do(self, workspace, chore):
        self.begun.append(chore.name)
        self._scripts[chore.name](chore)
