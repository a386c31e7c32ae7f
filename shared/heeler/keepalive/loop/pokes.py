"""Pokes the runs of pull requests, as when a wake-up falls due."""

from functools import partial
from typing import Any

from heeler.engine.runs import signals
from heeler.engine.runs.work import Handler
from heeler.keepalive.loop.wakes import Wake
from heeler.keepalive.state.heads import numbers_on
from heeler.keepalive.state.ledger import Ledger, ledger_of
from heeler.keepalive.state.polls import read_all_again
from heeler.keepalive.state.watches import poll_soon, run_of, watch_of
from heeler.store.records import Change, Save
from heeler.store.workspace import Commit, Workspace

_MAX_POKES = 50
"""If a commit has more pull requests than this, Heeler polls the repository instead of poking each."""


def evaluate_soon(workspace: Workspace, repo: str, number: int) -> list[Change]:
    """Return the changes that poke the pull request's run, or else ask for the poll that starts one."""
    if (ledger := ledger_of(workspace, repo, number)).is_live:
        return poke(workspace, ledger)
    return poll_soon(watch, workspace.now()) if (watch := watch_of(workspace, repo)) else []


def poke(workspace: Workspace, ledger: Ledger) -> list[Change]:
    return signals.poke(workspace, run_of(ledger.repo, ledger.number, ledger.runs))


def _deliver(commit: Commit, workspace: Workspace, wake: Wake) -> None:
    changes: list[Change] = [Save(wake.but(due_at=None, expires_at=workspace.now() + wake.gap))]
    ledgers = [ledger for ledger in _concerned(workspace, wake) if ledger.is_live]
    is_narrow = bool(wake.number or wake.head)
    if ledgers and len(ledgers) <= _MAX_POKES:
        changes += [change for ledger in ledgers for change in poke(workspace, ledger)]
    elif (watch := watch_of(workspace, wake.repo)) and (ledgers or watch.polling or not is_narrow):
        # A poll that is under way may start a run from what it read before this event.
        changes += poll_soon(watch, workspace.now())
        changes += read_all_again(workspace, wake.repo) if ledgers else []  # No list need show the event.
    commit(workspace, changes)


def _concerned(workspace: Workspace, wake: Wake) -> list[Ledger]:
    if wake.number:
        return [ledger_of(workspace, wake.repo, wake.number)]
    if wake.head:
        numbers = numbers_on(workspace, wake.repo, wake.head, limit=_MAX_POKES + 1)
        return [ledger_of(workspace, wake.repo, number) for number in numbers]
    return []


def handlers(commit: Commit) -> list[Handler[Any]]:
    return [Handler(Wake, partial(_deliver, commit))]
