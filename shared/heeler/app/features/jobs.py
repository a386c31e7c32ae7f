"""Wires up background jobs."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.api import Offers
from heeler.app.feature import Feature
from heeler.assistant.extensions import Extension
from heeler.assistant.jobs.actions import Starting
from heeler.assistant.jobs.running import Jobs
from heeler.assistant.jobs.tools import START, job_artifact, job_list
from heeler.assistant.turns import Turns
from heeler.conveyor.kinds import ActionKind
from heeler.runs.effects import EffectKind
from heeler.runs.work import Duty
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class BackgroundJobs(Feature):
    jobs: Jobs

    def tools(self) -> Sequence[Tool[Any]]:
        return [job_list, job_artifact]

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {START.name: START.tree}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [START.effect()]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [Starting(lambda: self.jobs)]

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        self.jobs = Jobs(Turns(engine.runs), engine.operations)
        return self.jobs.duties

    def assistant(self) -> Extension:
        return Extension(subtree_tools=[START.tool()])

    def services(self) -> Offers:
        return {Jobs: lambda: self.jobs}


FEATURE = BackgroundJobs
