"""Keeps track of the watched repositories, and names the run that supervises each pull request."""

from collections.abc import Iterator
from contextlib import contextmanager

from heeler.core.upgrades import unchanged
from heeler.core.values import Json
from heeler.engine.actions import grants
from heeler.engine.runs.leases import SHORT_LEASE, renewing
from heeler.engine.runs.records import RunRef
from heeler.forge.names import place_of
from heeler.forge.workspaces import watching_workspaces
from heeler.store.queue import Lane
from heeler.store.records import Address, Change, Drop, Save, Work
from heeler.store.workspace import Workspace

GRANT = "watch"
"""This is the name of the lasting approval that watching a repository gives."""
_PARTITION = "watches"
_RECENT = 60.0


class Watch(Work):
    """A watch is due at the time of its next poll. It is never due if only `--once` has swept it."""

    KIND = "keepalive-watch"
    FORMAT = 2
    UPGRADES = (unchanged,)
    LANE = Lane.EFFECTS

    repo: str
    settings: dict[str, Json] = {}  # noqa: RUF012 - pydantic copies it
    """The operator's settings are stored here, so that every worker decides with the same ones."""
    polling: bool = False
    stale: bool = False
    """If true, something happened during the current poll, and the poll may have missed it."""
    since: float | None = None
    """This is when the watching began. A watch that 0.1.0 stored does not say."""
    swept_at: float | None = None
    problem: str | None = None

    @staticmethod
    def at(repo: str) -> Address:
        return Address(_PARTITION, repo.lower())

    @property
    def address(self) -> Address:
        return self.at(self.repo)

    def is_kept_up(self, now: float) -> bool:
        """Return whether polls read the repository's own facts, or a single pass has just ended."""
        is_recent = self.swept_at is not None and 0 <= now - self.swept_at < _RECENT
        return not self.problem and (self.due_at is not None or is_recent)


def run_of(repo: str, number: int, generation: int) -> RunRef:
    """Name a pull request's run. One that is reopened or opted in again gets a new `generation`."""
    return RunRef(id=f"{repo.lower()}#{number}/{generation}", place=place_of(repo))


def watch_of(workspace: Workspace, repo: str) -> Watch | None:
    return workspace.get(Watch, Watch.at(repo))


def watches_of(workspace: Workspace) -> list[Watch]:
    return workspace.query(Watch, _PARTITION)


def all_watches(anywhere: Workspace) -> list[Watch]:
    return [watch for workspace in watching_workspaces(anywhere) for watch in watches_of(workspace)]


@contextmanager
def polling(workspace: Workspace, watch: Watch) -> Iterator[None]:
    """Hold the poll's lease for as long as the block runs. Raise Conflict if another worker took it first."""

    def lease(watch: Watch) -> None:
        leased = watch.but(polling=True, due_at=workspace.now() + SHORT_LEASE)
        workspace.commit([Save(leased, hint=False)])
        workspace.hint_lease(leased)

    def renew() -> None:
        if (current := watch_of(workspace, watch.repo)) and current.polling:
            lease(current)

    lease(watch.but(stale=False))
    with renewing(workspace, renew):
        yield


def poll_soon(watch: Watch, now: float) -> list[Change]:
    if watch.due_at is None or watch.due_at <= now:
        return []
    if watch.polling:
        return [] if watch.stale else [Save(watch.but(stale=True), hint=False)]
    return [Save(watch.but(due_at=now))]


def ask_for_poll(workspace: Workspace, repo: str) -> None:
    workspace.transact(
        lambda: poll_soon(watch, workspace.now()) if (watch := watch_of(workspace, repo)) else []
    )


def unwatch(workspace: Workspace, repo: str) -> None:
    """Stop watching the repository. Its runs end at their next evaluation.

    Its ledgers are kept, so no cap is reset if it is watched again.
    """
    workspace.transact(lambda: unwatching(workspace, repo))


def unwatching(workspace: Workspace, repo: str) -> list[Change]:
    """Return the changes that `unwatch` commits."""
    watch = watch_of(workspace, repo)
    return [*([Drop(watch)] if watch else []), *grants.revoke(workspace, GRANT, place_of(repo))]
