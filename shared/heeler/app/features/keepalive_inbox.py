"""Wires up what a person can ask of the keepalive."""

from collections.abc import Sequence
from typing import Any

from heeler.app.feature import Feature
from heeler.conveyor.kinds import ActionKind
from heeler.keepalive.actions.grant import Granting
from heeler.keepalive.actions.merge import Merging
from heeler.keepalive.actions.open_work import OpeningWork
from heeler.keepalive.actions.release_ci import ReleasingCi
from heeler.keepalive.actions.switch import Switching
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.inbox.steering import AcceptingChecklist, Pausing, Resuming


class KeepaliveInbox(Feature):
    def actions(self) -> Sequence[ActionKind[Any]]:
        writes = (Granting, Switching, ReleasingCi, OpeningWork, Merging)
        return [*(kind(self._github) for kind in writes), AcceptingChecklist(), Pausing(), Resuming()]

    def _github(self) -> GitHubAccess:
        """Looked up when it is needed, since the engine is still being made when it asks for actions."""
        return self.app.engine.keepalive.github


FEATURE = KeepaliveInbox
