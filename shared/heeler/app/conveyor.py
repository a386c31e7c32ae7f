"""Wires up the conveyor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.access.members import find_member, members_of
from heeler.access.records import Role
from heeler.conveyor.approvals import Approvals
from heeler.conveyor.audit import Sealer
from heeler.conveyor.audit_gate import AuditGate
from heeler.conveyor.audit_retention import Retention
from heeler.conveyor.callbacks import Callbacks
from heeler.conveyor.executor import Executor
from heeler.conveyor.kinds import ActionKind
from heeler.conveyor.proposals import Proposals
from heeler.conveyor.records import Vote
from heeler.runs.work import Duty
from heeler.store.workspace import Workspace

if TYPE_CHECKING:
    from heeler.app.application import App


class Conveyor:
    def __init__(self, app: "App", kinds: Sequence[ActionKind[Any]]) -> None:
        executor = Executor(kinds, AuditGate(app.audit_key) if app.environment.audit_enforce else None)
        self.proposals = Proposals(kinds)
        self.approvals = Approvals(self.proposals, executor, _owners, _has_lapsed)
        self.callbacks = Callbacks()
        self.sealer = Sealer(app.audit_key, then=Retention(app.audit_key))
        self.duties: list[Duty[Any]] = [*executor.duties, *self.callbacks.duties, *self.sealer.duties]


def _owners(workspace: Workspace) -> list[str]:
    return [member.name for member in members_of(workspace) if member.role is Role.OWNER]


def _has_lapsed(workspace: Workspace, vote: Vote) -> bool:
    member = find_member(workspace, vote.by)
    return member is None or member.created_at > vote.at or not member.role.covers(Role.APPROVER)
