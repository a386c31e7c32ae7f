"""Wires up background jobs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature, Offers
from heeler.assistant.jobs.actions import Starting
from heeler.assistant.jobs.running import Jobs
from heeler.assistant.jobs.tools import START, job_artifact, job_list
from heeler.assistant.proposing import Proposing
from heeler.assistant.turns import Turns
from heeler.conveyor.kinds import ActionKind
from heeler.runs.work import Duty
from heeler.tools.registry import Tool

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class BackgroundJobs(Feature):
    jobs: Jobs

    def tools(self) -> Sequence[Tool[Any]]:
        return [job_list, job_artifact]

    def proposing(self) -> Sequence[Proposing[Any]]:
        return [START]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [Starting(lambda: self.jobs, lambda: self.app.engine.toolbox)]

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        self.jobs = Jobs(Turns(engine.runs), engine.operations)
        return self.jobs.duties

    def services(self) -> Offers:
        return {Jobs: lambda: self.jobs}


FEATURE = BackgroundJobs
