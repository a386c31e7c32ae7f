"""Wires up the keepalive."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature
from heeler.app.secrets import secrets_of
from heeler.conveyor.kinds import ActionKind
from heeler.keepalive import declined, run
from heeler.keepalive.actions import action_kinds
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.github_app.credentials import AppCredentials
from heeler.keepalive.supervisor import Supervisor
from heeler.keepalive.tracking import archive
from heeler.keepalive.watches import watches_of
from heeler.runs.effects import EffectKind
from heeler.runs.work import Duty
from heeler.store.workspace import Workspace
from heeler.trees.definition import Definition
from heeler.trees.leaves import Leaves

if TYPE_CHECKING:
    from heeler.app.application import App
    from heeler.app.engine import Engine


class Keepalive(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {archive.SECTION: archive.TrackingSettings}

    supervisor: Supervisor

    def __init__(self, app: "App") -> None:
        super().__init__(app)
        api_url = app.environment.github_api_url
        self.credentials = AppCredentials(api_url, app.workspace, secrets_of(app))
        self.github = GitHubAccess(
            api_url, app.token, lambda workspace: len(watches_of(workspace)), self.credentials
        )

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {run.TREE: run.tree}

    def leaves(self) -> Leaves:
        return run.LEAVES

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [run.look_effect(self.github), declined.NOTE_DECLINED]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return action_kinds(self.github)

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        self.supervisor = Supervisor(self.github, engine.runs, self.app.observer)
        return self.supervisor.duties

    def flush(self, workspace: Workspace) -> None:
        for id in self.github.used_in():
            self.github.flush(workspace.other(id))

    def close(self) -> None:
        self.github.close()
        self.credentials.close()


FEATURE = Keepalive
