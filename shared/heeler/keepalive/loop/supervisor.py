"""Watches repositories: sweeps their pull requests, and makes sure that each opted-in one has a run."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from heeler.agents.port import Runner
from heeler.core.errors import HeelerError
from heeler.core.settings import Layer
from heeler.engine.actions import grants
from heeler.engine.runs import effects
from heeler.engine.runs.operations import Operations
from heeler.engine.runs.records import Head
from heeler.engine.runs.step.step import Runs
from heeler.engine.runs.work import Handler
from heeler.engine.trees.messages import Status
from heeler.forge.forges import Forges
from heeler.forge.names import place_of
from heeler.forge.workspaces import workspace_of
from heeler.keepalive.config.repo_config import verified
from heeler.keepalive.events.decisions import decision_starts, start_for_rounds
from heeler.keepalive.events.feeds import mark_polled
from heeler.keepalive.events.reading import item_handler
from heeler.keepalive.loop import pokes
from heeler.keepalive.loop.issues import attend_issues
from heeler.keepalive.loop.notices import notice_for, upgrade_notice
from heeler.keepalive.loop.poll import poll
from heeler.keepalive.loop.run import TREE
from heeler.keepalive.loop.scan import MIN_POLL, Scanner, Sweep
from heeler.keepalive.loop.slots import keep_slots
from heeler.keepalive.loop.stoppages import stoppage_changes
from heeler.keepalive.plan import writes
from heeler.keepalive.plan.plan import Plan
from heeler.keepalive.report.archive import archive_old, track
from heeler.keepalive.state.ledger import Ledger, ledger_of
from heeler.keepalive.state.polls import read_all_again
from heeler.keepalive.state.watches import GRANT, Watch, polling, run_of, watch_of
from heeler.store.records import Change, Save
from heeler.store.table import Conflict
from heeler.store.workspace import Workspace

_AFTER_FAILURE = 60.0
"""After a failure, the next poll waits this many seconds even if `poll` is shorter.

Failed requests count against GitHub's rate limit.
"""
_HELD_AT_ONCE = 500
"""A pass holds about this many evaluations at once, which limits its memory.

The slots keep the order of the waiting line from one batch to the next.
"""


class Supervisor:
    def __init__(
        self, forges: Forges, runner: Runner, runs: Runs, observer: Callable[[Sweep], None] | None
    ) -> None:
        """`observer` is called with the sweep after every poll."""
        self.forges = forges
        self.runner = runner
        self._runs = runs
        self._operations = Operations(runs)
        self._observer = observer
        self.scanner = Scanner(forges)

    @property
    def handlers(self) -> list[Handler[Any]]:
        events = item_handler(self.forges, self._operations)
        return [Handler(Watch, self._poll), events, *pokes.handlers(self._runs.commit)]

    def reach(self, anywhere: Workspace, repo: str) -> Workspace:
        """Return the repository's workspace. Raise UsageError if there is no credential for it."""
        self.forges.connect(anywhere, repo)
        return workspace_of(anywhere, repo)

    def verify(self, workspace: Workspace, repo: str) -> str:
        """Return the repository's name as GitHub spells it. Raise an error if the token cannot see it."""
        return verified(self.forges.reader(workspace, repo), repo).name

    def watch(self, workspace: Workspace, repo: str, settings: Layer, *, polls: bool = True) -> Watch:
        """Watch the repository and grant the keepalive's writes there.

        With `polls`, the first poll is due at once, and polls read every pull request again.
        """

        def changes() -> list[Change]:
            old = watch_of(workspace, repo)
            new = old or Watch(repo=repo, place=place_of(repo), since=workspace.now())
            new = new.but(repo=repo, settings=settings)
            new = new.but(due_at=workspace.now()) if polls else new
            granted = grants.grant(workspace, GRANT, new.place, writes.KINDS, by="operator")
            again = read_all_again(workspace, repo) if polls else []
            return [*([] if new == old else [Save(new)]), *granted, *again]

        workspace.transact(changes)
        return Watch(repo=repo, place=place_of(repo), settings=settings)

    def sweep_all(
        self,
        workspace: Workspace,
        watches: Sequence[Watch],
        *,
        hurry: bool = False,
    ) -> Iterator[Sweep]:
        """Start the missing runs, and poke the runs that have something to do.

        The work happens as the result is iterated. With `hurry`, runs that are backing off after a failure
        are poked too.
        """
        left = iter(watches)
        while sweeps := self.scanner.scan_some(workspace, left, _HELD_AT_ONCE):
            yield from self._act_on(workspace, sweeps, hurry)
            del sweeps  # Free this batch before the next one is read.

    def ensure_run(self, workspace: Workspace, repo: str, number: int) -> list[Change]:
        """Start a run for a pull request that Heeler has just opted in, with no wait for a sweep."""
        ledger = ledger_of(workspace, repo, number)
        return pokes.poke(workspace, ledger) if ledger.is_live else self._start(workspace, ledger)

    def _act_on(self, workspace: Workspace, sweeps: list[Sweep], hurry: bool) -> list[Sweep]:
        keep_slots(workspace, [plan.evaluation for sweep in sweeps for plan in sweep.plans])
        for sweep in sweeps:
            for plan in sweep.plans:
                workspace.transact(partial(self._attend, workspace, plan, hurry))
            workspace.transact(partial(upgrade_notice, workspace, sweep))
            sweep.starting = attend_issues(workspace, sweep.repo, sweep.issues, hurry=hurry)
            start_for_rounds(self._operations, workspace, [plan.evaluation for plan in sweep.plans])
            _mark_for_trees(workspace, sweep)
            archive_old(workspace, sweep.ended)
            workspace.transact(partial(self._swept, workspace, sweep))
            workspace.transact(partial(stoppage_changes, workspace, sweep))
        return sweeps

    def _poll(self, workspace: Workspace, watch: Watch) -> None:
        with polling(workspace, watch):
            polled = poll(self.forges, workspace, watch)
            self._act_on(workspace, [polled.sweep], hurry=False)
        if polled.state:
            # After a conflict, the next poll reads the same pull requests again.
            with suppress(Conflict):
                workspace.commit([Save(polled.state)])
        if self._observer:
            self._observer(polled.sweep)

    def _swept(self, workspace: Workspace, sweep: Sweep) -> list[Change]:
        watch, now = watch_of(workspace, sweep.repo), workspace.now()
        if watch is None:
            return []
        pause = sweep.repo_config.settings.keepalive.poll.total_seconds() if sweep.repo_config else 0
        if sweep.goes_on_in:
            pause = min(pause, sweep.goes_on_in) if pause else sweep.goes_on_in
        elif watch.stale:
            pause = 0
        pause = max(pause, MIN_POLL, sweep.retry_in or (_AFTER_FAILURE if sweep.faults else 0))
        problem = next(iter(sweep.faults), sweep.config_fault)
        due_at = None if watch.due_at is None else now + pause
        if sweep.repo_config or sweep.faults:  # Otherwise a rate limit held the whole poll back.
            watch = watch.but(swept_at=now, problem=problem)
        return [Save(watch.but(polling=False, stale=False, due_at=due_at))]

    def _attend(self, workspace: Workspace, plan: Plan, hurry: bool) -> list[Change]:
        ledger = ledger_of(workspace, plan.ledger.repo, plan.ledger.number)
        run = run_of(ledger.repo, ledger.number, ledger.runs)
        head = workspace.get(Head, Head.at(run.id)) if ledger.is_live else None
        if plan.is_first_wait and ledger.version == plan.evaluation.stored.version:
            seen = plan.evaluation
            news = [*notice_for(workspace, seen), *decision_starts(self._operations, workspace, seen)]
            return [*self._start(workspace, plan.ledger, plan), *news]
        if head is None or head.status is not Status.RUNNING:
            # A run may also start just to record an ending that the previous run never saw.
            return (
                self._start(workspace, ledger)
                if ledger.is_live or not plan.evaluation.decision.reason.ends_run
                else []
            )
        if not (plan.has_news or (plan.writes and (hurry or not ledger.problem))):
            return []
        return [*pokes.poke(workspace, ledger), *(effects.hurry(workspace, run.id) if hurry else ())]

    def successor(self, workspace: Workspace, lost: Head) -> list[Change]:
        """Starts a new run in place of one that cannot go on. The ledger holds all that it needs."""
        if "pull" not in lost.input:  # It has been replaced already.
            return []
        pull = lost.input["pull"].value
        ledger = ledger_of(workspace, pull["repo"], pull["number"])
        is_current = ledger.is_live and run_of(ledger.repo, ledger.number, ledger.runs).id == lost.id
        return self._start(workspace, ledger) if is_current else []

    def _start(self, workspace: Workspace, ledger: Ledger, first: Plan | None = None) -> list[Change]:
        """A run that is given its `first` plan need not read the pull request again."""
        ledger = ledger.but(runs=ledger.runs + 1, standing=ledger.standing if first else None)
        ledger = ledger.but(home=secrets.token_hex(4)) if ledger.runs == 1 else ledger
        run = run_of(ledger.repo, ledger.number, ledger.runs)
        pull = {"repo": ledger.repo, "number": ledger.number}
        more = {"first_plan": first.for_tree(workspace.now())} if first else {}
        start = self._runs.start(workspace, run, TREE, {"pull": pull, **more})
        return [Save(ledger), *track(workspace, ledger), start]


def _mark_for_trees(workspace: Workspace, sweep: Sweep) -> None:
    reader, sweep.reader = sweep.reader, None
    if reader is None:
        return
    try:
        with suppress(Conflict):  # Another process has polled meanwhile.
            mark_polled(workspace, reader, sweep.repo)
    except HeelerError as error:
        sweep.fail(sweep.repo, error)
