"""The keepalive's action kinds. Nothing else may write to GitHub."""

from typing import Any

from heeler.conveyor.kinds import ActionKind
from heeler.keepalive.actions.dispatch import Dispatching
from heeler.keepalive.actions.escalate import Escalating
from heeler.keepalive.actions.instruct import Instructing
from heeler.keepalive.actions.rerun import Rerunning
from heeler.keepalive.actions.status import ShowingStatus
from heeler.keepalive.actions.sync import Syncing, SyncingOnRequest
from heeler.keepalive.actions.tick import Ticking
from heeler.keepalive.actions.unmark import Unmarking
from heeler.keepalive.github.access import GitHubAccess


def action_kinds(github: GitHubAccess) -> list[ActionKind[Any]]:
    kinds = (
        Instructing,
        Dispatching,
        ShowingStatus,
        Escalating,
        Unmarking,
        Rerunning,
        Syncing,
        SyncingOnRequest,
        Ticking,
    )
    return [kind(github) for kind in kinds]
