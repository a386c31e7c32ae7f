"""Puts the engine together, and registers each feature with it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from heeler.conveyor.audit import Sealer
from heeler.conveyor.executor import Executor
from heeler.conveyor.proposals import Proposals
from heeler.keepalive import run as keepalive
from heeler.keepalive.actions import action_kinds
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.supervisor import Supervisor, Sweep
from heeler.keepalive.watches import watches_of
from heeler.runs.catalogue import Catalogue
from heeler.runs.effects import Effects
from heeler.runs.step import Runs
from heeler.runs.work import Worker
from heeler.store.workspace import Backends, Workspace


@dataclass(frozen=True)
class Engine:
    backends: Backends
    worker: Worker
    runs: Runs
    keepalive: Supervisor

    def flush(self) -> None:
        """Stores what is only counted in memory while work is under way."""
        self.keepalive.github.flush(Workspace(self.backends))

    def close(self) -> None:
        self.keepalive.github.close()


def assemble(
    backends: Backends,
    *,
    api_url: str,
    token: Callable[[], str],
    audit_key: Callable[[], bytes],
    places: Collection[str] | None = None,
    observer: Callable[[Sweep], None] | None = None,
) -> Engine:
    github = GitHubAccess(api_url, token, lambda workspace: len(watches_of(workspace)))
    actions = action_kinds(github)
    effects = Effects([keepalive.look_effect(github)])
    runs = Runs(
        Catalogue({keepalive.TREE: keepalive.tree}),
        keepalive.LEAVES,
        {"effect": effects, "action": Proposals(actions)},
    )
    supervisor = Supervisor(github, runs, observer)
    parts = (runs, effects, Executor(actions), Sealer(audit_key), supervisor)
    worker = Worker(backends, [duty for part in parts for duty in part.duties], places)
    return Engine(backends, worker, runs, supervisor)
