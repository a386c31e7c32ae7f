"""How a change to members or devices leaves its trace. The audit log itself belongs to the conveyor."""

from collections.abc import Callable, Sequence

from heeler.store.records import Change
from heeler.store.workspace import Workspace

Trail = Callable[[Workspace, str, str], Sequence[Change]]
"""Given a kind, such as "member.add", and a title, it returns what commits with the change."""


def no_trail(workspace: Workspace, kind: str, title: str) -> Sequence[Change]:
    return ()
