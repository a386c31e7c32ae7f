"""Wires up schedules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature
from heeler.assistant.jobs.running import Jobs
from heeler.assistant.proposing import Proposing
from heeler.assistant.schedules.actions import Setting, Steering
from heeler.assistant.schedules.firing import Firing
from heeler.assistant.schedules.tools import PROPOSALS, schedule_list
from heeler.assistant.turns import Turns
from heeler.conveyor.kinds import ActionKind
from heeler.runs.work import Duty
from heeler.tools.registry import Tool

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class Schedules(Feature):
    def tools(self) -> Sequence[Tool[Any]]:
        return [schedule_list]

    def proposing(self) -> Sequence[Proposing[Any]]:
        return PROPOSALS

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [Setting(lambda: self.app.engine.toolbox), Steering()]

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        return Firing(Jobs(Turns(engine.runs), engine.operations)).duties


FEATURE = Schedules
