"""Wires up the conveyor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.conveyor.audit import Sealer
from heeler.conveyor.executor import Executor
from heeler.conveyor.kinds import ActionKind
from heeler.conveyor.proposals import Proposals
from heeler.runs.work import Duty

if TYPE_CHECKING:
    from heeler.app.application import App


class Conveyor:
    def __init__(self, app: "App", kinds: Sequence[ActionKind[Any]]) -> None:
        self.proposals = Proposals(kinds)
        self.sealer = Sealer(app.audit_key)
        self.duties: list[Duty[Any]] = [*Executor(kinds).duties, *self.sealer.duties]
