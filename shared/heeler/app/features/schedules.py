"""Wires up schedules."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature
from heeler.assistant.extensions import Extension
from heeler.assistant.jobs.running import Jobs
from heeler.assistant.schedules.actions import Setting, Steering
from heeler.assistant.schedules.firing import Firing
from heeler.assistant.schedules.tools import PROPOSALS, schedule_list
from heeler.assistant.turns import Turns
from heeler.conveyor.kinds import ActionKind
from heeler.runs.effects import EffectKind
from heeler.runs.work import Duty
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class Schedules(Feature):
    def tools(self) -> Sequence[Tool[Any]]:
        return [schedule_list]

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {one.name: one.tree for one in PROPOSALS}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [one.effect() for one in PROPOSALS]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [Setting(), Steering()]

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        return Firing(Jobs(Turns(engine.runs), engine.operations)).duties

    def assistant(self) -> Extension:
        return Extension(subtree_tools=[one.tool() for one in PROPOSALS])


FEATURE = Schedules
