"""The fault matrix for local work: no turn twice, no push twice or forced, and no finished turn left behind.

The story is a verify job, one round with its push and its reply, and a second verify job. With a fake
machine, each of its points meets each fault. With real git and the scripted agent, each kind of point
meets one or more.
"""

import re
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

from heeler.agents.port import PushOutcome, PushResult, Sign
from heeler.agents.records import VerifyJob
from heeler.agents.replies import read_reply_marker
from heeler.agents.runner import leases
from heeler.agents.runner.service import LocalRunner
from heeler.engine.actions.records import NEXT, Action
from heeler.engine.audit.log import read_audit
from heeler.host.record_kinds import record_kinds
from heeler.store.backup.export import export
from heeler.store.backup.restore import restore
from tests.support.due import work_ahead
from tests.support.fake_machine import Disk, FakeMachine, TurnId
from tests.support.faults import FAULTS, FaultyWorld, killed_after, killed_before, stalled_after
from tests.support.local_world import BRANCH, LocalWorld, git, replies
from tests.support.world import REPO, attempts

pytestmark = pytest.mark.faults

SETTINGS = 'poll = "7d"\nverify = ["true"]'
STEPS = ("prepare", "turn", "collect", "push", "verify")
LOCAL = re.compile(r"local-|keepalive\.(start_round|push|reply)|POST \S+ reply")


def cut_before_it_arrived(world, operation):
    return PushResult(PushOutcome.UNKNOWN, "The connection was cut.")


def cut_after_it_arrived(world, operation):
    operation()
    return cut_before_it_arrived(world, operation)


def a_person_pushes_first(world, operation):
    world.persons_push()
    return operation()


def moved_to_another_machine(world, operation):
    """An export is taken, and imported into a home that has no checkout."""
    operation()
    path = world.outside / "export.gz"
    with path.open("w+b") as file:
        export(world.backends, file, scan_is_snapshot=True)
    world.home = world.home.with_name("elsewhere")
    world.home.mkdir()
    world.backends = world.open_store("heeler")
    restore(world.backends, path, record_kinds(), overwrite=False)
    world.process.kill()


def faults_at(point):
    if point.kind != "step":
        return FAULTS[point.kind]
    for_a_push = [cut_before_it_arrived, cut_after_it_arrived, a_person_pushes_first]
    return [killed_before, killed_after, stalled_after, *(for_a_push if point.shape == "push" else ())]


class Story(LocalWorld, FaultyWorld):
    """Each step of the runner's machine is a point too."""

    def __init__(self, folder, mode, choose, real):
        super().__init__(folder, mode=mode, choose=choose)
        self.real, self.turns = real, []
        self.configure(SETTINGS, runner="" if real else 'sandbox = "none"')
        self.script([{"run": "echo work >> work.txt"}, {"say": "✅ Completed: 1"}])
        self.pull = self.open_local_pr(ci=None) if real else self.open_pr("[ ]", ci=None)
        self.following = real
        as_usual, fake = LocalRunner.machine, FakeMachine(self.repo, defaultdict(Disk))

        def machine(*arguments):
            return Tapped(self, as_usual(*arguments) if real else fake)

        self.enter_context(patch.object(LocalRunner, "machine", machine))
        # A pulse comes by the real clock, and would make the points differ from run to run.
        self.enter_context(patch.object(leases, "_PULSE_SECONDS", 600))

    def persons_push(self):
        return self.commit(BRANCH, {"theirs.txt": "x"}) if self.real else self.pull.push()

    def agents_commits(self):
        if not self.real:
            return [commit.message for commit in self.pull.commits if commit.message.startswith("Round")]
        return git(self.origin, "log", "--format=%s", "--grep=^Round", BRANCH).splitlines()


class Tapped:
    def __init__(self, world, machine):
        self._world, self._machine = world, machine

    def __getattr__(self, name):
        return partial(self._step, name) if name in STEPS else getattr(self._machine, name)

    def _step(self, name, job, *arguments):
        def operation():
            result = getattr(self._machine, name)(job, *arguments)
            if name == "turn":
                self._world.turns.append((TurnId.of(job), result.sign))
            return result

        return self._world.process.do(lambda: self._world.reach("step", name, operation))


def play(mode, choose, *, real, moves=False):
    with TemporaryDirectory() as folder, Story(Path(folder), mode, choose, real) as world:
        world.settle()
        check(world, moves)
        return world.points


def check(world, moved):
    pull, workspace = world.pull, world.app.workspace
    assert (world.reason(pull), world.ledger(pull).problem) == ("done", None)
    assert "- [x] Task 1" in pull.body
    assert VerifyJob.of(workspace, REPO, pull.number).head == pull.head

    assert set(Counter(turn for turn, _ in world.turns).values()) == {1}
    answered = [(marker.round, marker.attempt) for marker in map(read_reply_marker, replies(pull))]
    assert answered == attempts(pull)
    assert len(answered) <= 2
    # One finished turn is enough for the task, so a second means that the first one's work was dropped.
    finished = [turn for turn, sign in world.turns if sign is Sign.FINISHED]
    assert len(finished) == 1 or moved
    assert world.agents_commits() == [f"Round {finished[-1].round} of mine"]
    if world.real:
        assert world.show("work.txt") == "work"
        assert world.pushes() == git(world.origin, "rev-list", "--reverse", f"main..{BRANCH}").split()
        assert world.processes() == []

    actions = [
        workspace.get(Action, Action.at(id)) for id in {entry.action for entry in read_audit(workspace)}
    ]
    assert [action.kind for action in actions if action.state in NEXT] == []
    assert [action.result for action in actions].count({"outcome": "pushed"}) == 1
    assert {hit.kind for hit in work_ahead(world.backends)} <= {
        "keepalive-watch",
        "run",
        "audit-unsealed",
    }


def strike(mode, is_the_point, fault, *, real):
    struck = []

    def choose(point):
        if not struck and is_the_point(point):
            struck.append(point)
            return fault

    try:
        play(mode, choose, real=real, moves=fault is moved_to_another_machine)
    except Exception as error:
        error.add_note(f"After {fault.__name__} at {struck}, in the mode {mode}")
        raise
    assert struck, "The point never came."


@cache
def local_points(mode):
    points = play(mode, lambda point: None, real=False)
    return [point for point in points if point.kind == "step" or LOCAL.search(point.shape)]


@pytest.mark.parametrize("kind", ["step", *FAULTS])
@pytest.mark.parametrize("mode", ["watch", "once"])
def test_a_fault_at_any_point_of_local_work_loses_and_repeats_nothing(mode, kind):
    """The two modes take turns at the faults, which halves the time."""
    points = [point for point in local_points(mode) if point.kind == kind]
    assert points
    cases = [(point, fault) for point in points for fault in faults_at(point)]

    for point, fault in cases[mode == "once" :: 2]:
        strike(mode, point.__eq__, fault, real=False)


KINDS_OF_POINT = [
    ("step", "prepare", killed_after),
    ("step", "turn", killed_before),
    ("step", "turn", killed_after),
    ("step", "turn", stalled_after),
    ("step", "collect", killed_after),
    ("step", "push", killed_before),
    ("step", "push", killed_after),
    ("step", "push", cut_before_it_arrived),
    ("step", "push", a_person_pushes_first),
    ("step", "verify", killed_after),
    ("commit", "local-round queued held", stalled_after),
    ("commit", "local-round collecting held", killed_after),
    ("message", "hinted local-round", FAULTS["message"][1]),
    ("write", "reply", killed_after),
    ("step", "turn", moved_to_another_machine),
    ("commit", "local-round to-push", moved_to_another_machine),
    ("commit", "keepalive.push 1.1 executing", moved_to_another_machine),
]


@pytest.mark.parametrize(
    ("mode", "kind", "shape", "fault"),
    [(mode, *case) for mode, case in zip(cycle(["watch", "once"]), KINDS_OF_POINT)],
)
def test_each_kind_of_point_with_real_git_and_a_real_agent(mode, kind, shape, fault):
    strike(mode, lambda point: point.kind == kind and shape in point.shape, fault, real=True)
