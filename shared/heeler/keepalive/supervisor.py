"""Watches repositories: sweeps their pull requests, and sees that each opted-in one has a run."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import inf
from typing import Any, TypeVar

from heeler.conveyor import grants
from heeler.core.errors import HeelerError, RetryLater, explain
from heeler.core.settings import Layer
from heeler.keepalive import wakes, writes
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.github.pace import MINUTE, Sleep, TooFast, patiently
from heeler.keepalive.github.polling import Recollection
from heeler.keepalive.ledger import Ledger, ledger_of
from heeler.keepalive.look import Look, look
from heeler.keepalive.plan import Plan, plan_for
from heeler.keepalive.project import Project, read_project, verified
from heeler.keepalive.run import TREE
from heeler.keepalive.seating import keep_seats, share_out
from heeler.keepalive.tracking.archive import archive_old, current_numbers, track
from heeler.keepalive.watches import GRANT, Watch, place_of, run_of, watch_of
from heeler.runs import effects
from heeler.runs.records import Head
from heeler.runs.step import Runs
from heeler.runs.work import Duty
from heeler.services.github.reader import Reader
from heeler.store.records import Change, Save
from heeler.store.table import StoreError
from heeler.store.workspace import Workspace
from heeler.trees.messages import Status

log = logging.getLogger(__name__)

T = TypeVar("T")

LEASE = 300.0
_MIN_POLL = 1.0
_AFTER_FAILURE = 60.0
"""GitHub charges for errors, so a short `poll` does not apply to them."""
_HEAD_START = 20.0
_HELD_AT_ONCE = 500
"""Looks, which bounds a pass's memory. The seats keep the order of the line from one lot to the next."""
_THREADS = 50
_POLL_THREADS = 34
"""Fewer, since the looks that are under way must fit in what the pace keeps back from polls."""


@dataclass
class Sweep:
    repo: str
    project: Project | None = None
    plans: list[Plan] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Why it is not complete."""
    retry_in: float = 0
    ended: list[Ledger] = field(default_factory=list)
    """Closed or opted out, and not yet archived."""
    goes_on_in: float | None = None
    """Set when a poll left pull requests for later, to keep within GitHub's limit for a minute."""

    @property
    def config_fault(self) -> str | None:
        fault = self.project and self.project.config_fault
        return f"{self.repo}: {fault}" if fault else None

    def fail(self, subject: str, error: Exception) -> None:
        if isinstance(error, StoreError):
            raise error
        if not isinstance(error, HeelerError):
            log.error("The look at %s failed.", subject, exc_info=error)
        if isinstance(error, RetryLater):
            if self.retry_in:
                return  # one limit stops every look that is left
            subject, self.retry_in = self.repo, max(error.seconds, _MIN_POLL)
        self.faults.append(f"{subject}: {explain(error)}")


class Supervisor:
    def __init__(self, github: GitHubAccess, runs: Runs, observer: Callable[[Sweep], None] | None) -> None:
        """`observer` hears of every poll."""
        self.github = github
        self._runs = runs
        self._observer = observer
        self._recollections: dict[tuple[str, str], Recollection] = {}

    @property
    def duties(self) -> list[Duty[Any]]:
        return [Duty(Watch, self._poll), *wakes.DUTIES]

    def verify(self, workspace: Workspace, repo: str) -> str:
        """The repository's name as GitHub spells it. Raises if the token cannot see it."""
        return verified(self.github.reader(workspace, repo), repo).full_name

    def watch(self, workspace: Workspace, repo: str, settings: Layer, *, polls: bool = True) -> Watch:
        """Also grants the keepalive's writes there. With `polls`, the first poll is due at once."""

        def changes() -> list[Change]:
            old = watch_of(workspace, repo)
            new = (old or Watch(repo=repo, place=place_of(repo))).but(repo=repo, settings=settings)
            new = new.but(due_at=workspace.now()) if polls else new
            granted = grants.grant(workspace, GRANT, new.place, writes.KINDS, by="operator")
            return granted if new == old else [Save(new), *granted]

        workspace.transact(changes)
        return Watch(repo=repo, place=place_of(repo), settings=settings)

    def survey(self, workspace: Workspace, watch: Watch, sleep: Sleep | None = None) -> Sweep:
        return self.survey_all(workspace, [watch], sleep)[0]

    def survey_all(
        self, workspace: Workspace, watches: Sequence[Watch], sleep: Sleep | None = None
    ) -> list[Sweep]:
        """Looks at every pull request that is opted in or has a run, and changes nothing.

        No plan is made until all are seen, since they share the agents' capacity.
        With `sleep`, it keeps within GitHub's limit for a minute.
        """
        return self._survey_some(workspace, iter(watches), inf, sleep)

    def _survey_some(
        self, workspace: Workspace, watches: Iterator[Watch], enough: float, sleep: Sleep | None
    ) -> list[Sweep]:
        """Takes no further repository once it has seen enough pull requests."""
        sweeps: list[tuple[Sweep, Reader]] = []
        found: list[list[Look]] = []
        while sum(map(len, found)) < enough and (watch := next(watches, None)):
            sweeps.append((Sweep(watch.repo), self.github.reader(workspace, watch.repo, ask_once=True)))
            found.append(self._looks(workspace, watch, *sweeps[-1], sleep))
        _plan(workspace, sweeps, found, sleep)
        return [sweep for sweep, _ in sweeps]

    def _looks(
        self, workspace: Workspace, watch: Watch, sweep: Sweep, reader: Reader, sleep: Sleep | None
    ) -> list[Look]:
        try:
            if sleep:
                self.github.poll_wait(workspace, watch.repo)()  # starts the pacing
            project = sweep.project = patiently(partial(read_project, reader, watch), sleep)
            numbers = patiently(partial(_concerned, workspace, reader, project, sweep), sleep)
        except HeelerError as error:
            sweep.fail(watch.repo, error)
            return []
        return _each(sweep, {n: partial(look, workspace, reader, project, n) for n in numbers}, sleep)

    def plan(self, workspace: Workspace, project: Project, number: int, reader: Reader) -> Plan:
        return plan_for(share_out(workspace, [look(workspace, reader, project, number)])[0], reader)

    def sweep(self, workspace: Workspace, watch: Watch, *, hurry: bool = False) -> Sweep:
        return next(self.sweep_all(workspace, [watch], hurry=hurry))

    def sweep_all(
        self,
        workspace: Workspace,
        watches: Sequence[Watch],
        *,
        hurry: bool = False,
        sleep: Sleep | None = None,
    ) -> Iterator[Sweep]:
        """Starts the runs that are missing, and pokes those with something to do, as it is iterated.

        With `hurry`, also those that are backing off after a failure.
        """
        left = iter(watches)
        while sweeps := self._survey_some(workspace, left, _HELD_AT_ONCE, sleep):
            yield from self._act_on(workspace, sweeps, hurry)
            del sweeps  # before the next lot is read

    def _act_on(self, workspace: Workspace, sweeps: list[Sweep], hurry: bool) -> list[Sweep]:
        keep_seats(workspace, [plan.look for sweep in sweeps for plan in sweep.plans])
        for sweep in sweeps:
            for plan in sweep.plans:
                workspace.transact(partial(self._attend, workspace, plan, hurry))
            archive_old(workspace, sweep.ended)
            workspace.transact(partial(self._swept, workspace, sweep))
        return sweeps

    def _poll(self, workspace: Workspace, watch: Watch) -> None:
        leased = watch.but(polling=True, stale=False, due_at=workspace.now() + LEASE)
        workspace.commit([Save(leased, hint=False)])
        sweep = self._paced_survey(workspace, watch)
        self._act_on(workspace, [sweep], hurry=False)
        if self._observer:
            self._observer(sweep)

    def _paced_survey(self, workspace: Workspace, watch: Watch) -> Sweep:
        """Looks first at those that have waited longest, and at no more than the pace allows."""
        recollection = self._recollections.setdefault((workspace.id, watch.repo.lower()), Recollection())
        sweep, reader = Sweep(watch.repo), self.github.poll_reader(workspace, watch.repo, recollection)
        poll_wait = self.github.poll_wait(workspace, watch.repo)
        try:
            poll_wait()
            project = sweep.project = read_project(reader, watch)
            numbers = _concerned(workspace, reader, project, sweep)
        except HeelerError as error:
            sweep.fail(watch.repo, error)
            return sweep
        looked_at = recollection.looked_at = {n: recollection.looked_at.get(n, 0.0) for n in numbers}
        left: list[float] = []

        def look_if_room(number: int) -> Look | None:
            if poll_wait():
                left.append(looked_at[number])
                return None
            looked_at[number] = workspace.now()
            return look(workspace, reader, project, number)

        jobs = {n: partial(look_if_room, n) for n in sorted(numbers, key=looked_at.__getitem__)}
        looks = sorted(
            filter(None, _each(sweep, jobs, None, _POLL_THREADS)), key=lambda one: one.ledger.number
        )
        _plan(workspace, [(sweep, reader)], [looks])
        if left:
            # Repositories wait for the same moment, so the one that is most behind comes a little earlier.
            behind = max(0.0, workspace.now() - min(left))
            sweep.goes_on_in = MINUTE + _HEAD_START * MINUTE / (MINUTE + behind)
        return sweep

    def _swept(self, workspace: Workspace, sweep: Sweep) -> list[Change]:
        watch, now = watch_of(workspace, sweep.repo), workspace.now()
        if watch is None:
            return []
        pause = sweep.project.settings.keepalive.poll.total_seconds() if sweep.project else 0
        pause = sweep.goes_on_in or (0 if watch.stale else pause)
        pause = max(pause, _MIN_POLL, sweep.retry_in or (_AFTER_FAILURE if sweep.faults else 0))
        problem = next(iter(sweep.faults), sweep.config_fault)
        due_at = None if watch.due_at is None else now + pause
        return [Save(watch.but(polling=False, stale=False, swept_at=now, problem=problem, due_at=due_at))]

    def _attend(self, workspace: Workspace, plan: Plan, hurry: bool) -> list[Change]:
        ledger = ledger_of(workspace, plan.ledger.repo, plan.ledger.number)
        run = run_of(ledger.repo, ledger.number, ledger.runs)
        head = workspace.get(Head, Head.at(run.id)) if ledger.is_live else None
        if head is None or head.status is not Status.RUNNING:
            # A run also starts only to record an end that its last one never saw.
            return (
                self._start(workspace, ledger)
                if ledger.is_live or not plan.look.decision.reason.ends_run
                else []
            )
        if not (plan.has_news or (plan.writes and (hurry or not ledger.problem))):
            return []
        return [*wakes.poke(workspace, ledger), *(effects.hurry(workspace, run.id) if hurry else ())]

    def _start(self, workspace: Workspace, ledger: Ledger) -> list[Change]:
        ledger = ledger.but(runs=ledger.runs + 1, standing=None)
        run = run_of(ledger.repo, ledger.number, ledger.runs)
        pull = {"repo": ledger.repo, "number": ledger.number}
        start = self._runs.start(workspace, run, TREE, {"pull": pull})
        return [Save(ledger), *track(workspace, ledger), start]


def _plan(
    workspace: Workspace,
    sweeps: Sequence[tuple[Sweep, Reader]],
    found: Sequence[list[Look]],
    sleep: Sleep | None = None,
) -> None:
    shared = iter(share_out(workspace, [one for looks in found for one in looks]))
    for (sweep, reader), looks in zip(sweeps, found, strict=True):
        jobs = {one.ledger.number: partial(plan_for, one, reader) for one in islice(shared, len(looks))}
        sweep.plans = _each(sweep, jobs, sleep)


def _each(
    sweep: Sweep, jobs: Mapping[int, Callable[[], T]], sleep: Sleep | None, threads: int = _THREADS
) -> list[T]:
    """Runs a job for each pull request, side by side. One that fails becomes a fault of the sweep."""
    results, left = {}, dict(jobs)
    pool = ThreadPoolExecutor(threads, "look")
    try:
        while left:
            for number, outcome in {number: pool.submit(job) for number, job in left.items()}.items():
                try:
                    results[number] = outcome.result()
                except Exception as error:
                    if sleep and isinstance(error, TooFast):
                        continue  # its reader keeps the replies that it has had
                    sweep.fail(f"{sweep.repo}#{number}", error)
                del left[number]
            if sleep and left:
                sleep(MINUTE)
    finally:
        pool.shutdown(cancel_futures=True)
    return [results[number] for number in jobs if number in results]


def _concerned(workspace: Workspace, reader: Reader, project: Project, sweep: Sweep) -> list[int]:
    """One that has a run is looked at even if it is not listed: only that shows why it is not."""
    listed = {pull.number for pull in reader.open_pulls(project.repo) if project.opts_in(pull.labels)}
    unlisted = set(current_numbers(workspace, project.repo)) - listed
    others = [ledger_of(workspace, project.repo, number) for number in sorted(unlisted)]
    sweep.ended = [ledger for ledger in others if not ledger.is_live]
    return sorted(listed | {ledger.number for ledger in others if ledger.is_live})
