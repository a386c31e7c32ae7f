"""Plays one seed from start to verdict.

`make sim` plays 200 seeds and ten crowded ones. They mix pull requests, local agents, chats, jobs, schedules
and approvals with crashes, unreliable queues, throttling, stalled workers, clock jumps and outside errors.
`invariants` then checks that:

- no outside write lacked an approval or happened twice
- no cap was passed, and no work is stranded
- no local agent's turn ran twice, and each finished turn was pushed
- the audit log verifies

`safeguards` removes safeguards one at a time, to show that these checks can fail.

`make sim SEEDS=10000` plays more seeds, and `make sim SEED=41` replays one with a trace. A seed replays only
on the same commit, so turn a failure into an ordinary test.

The simulation does not cover DynamoDB, SQS, real git, threads or sockets, the HTTP API, the GitHub App,
notifications, research, MCP, Step Functions, or a worker that freezes just before it sends.
"""

import hashlib
import tempfile
import traceback
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from heeler.core import logs
from heeler.store.sqlite.database import Database
from heeler.store.sqlite.file_blobs import FileBlobs
from heeler.store.sqlite.queue import SqliteQueue
from heeler.store.sqlite.table import SqliteTable
from heeler.store.workspace import Backends
from tests.sim.determinism import deterministic
from tests.sim.invariants import INVARIANTS
from tests.sim.mix import STORM, mix_of
from tests.sim.settling import settle
from tests.sim.shortcuts import shortcuts
from tests.sim.wire import ENVIRON
from tests.sim.world import Endless, SkewedClock, World

_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Outcome:
    seed: int
    breaches: dict[str, list[str]]
    """By invariant."""
    counts: Counter
    trace: list[str]

    @property
    def digest(self):
        """The trace holds a checksum of every commit's data, so this covers all that was stored too."""
        return hashlib.sha256("\n".join(self.trace).encode()).hexdigest()[:16]


def simulate(seed, crowded=False):
    clock = SkewedClock()
    with (
        tempfile.TemporaryDirectory(
            prefix="heeler-sim-", dir=_MEMORY if _MEMORY.is_dir() else None
        ) as folder,
        deterministic(seed, clock.true, ENVIRON),
        shortcuts(),
        patch.object(logs, "_secrets", ()),  # which would gather every seed's
        closing(Database(Path(folder, "heeler.db"), synchronous="OFF")) as database,
    ):
        blobs = FileBlobs(Path(folder, "blobs"))
        backends = Backends(SqliteTable(database), blobs, SqliteQueue(database, clock), clock)
        world = World(seed, mix_of(seed, crowded), Path(folder), backends)
        with world.wire.tapped(), world.local.in_place(), world.hearing_the_log():
            _play(world)
            breaches = {check.__name__: found for check in INVARIANTS if (found := _breaches(check, world))}
    return Outcome(seed, breaches, world.counts, world.trace)


def _breaches(check, world):
    """A check that raises fails its seed, and does not end a long run."""
    try:
        return list(check(world))
    except Exception:
        return [traceback.format_exc()]


def _play(world):
    try:
        world.pulls.plan()
        world.owner.plan()
        world.storming = True
        world.run(STORM)
        world.storming = False
        world.note("The faults stop")
        settle(world)
    except Endless:
        world.bugs.append("It goes round and round.")
    except Exception:
        world.bugs.append(traceback.format_exc())
