"""Puts the engine together from what the features give it."""

from typing import TYPE_CHECKING, TypeVar

from heeler.app.conveyor import Conveyor
from heeler.app.feature import Feature
from heeler.app.features import feature_classes
from heeler.app.features.keepalive import Keepalive
from heeler.app.features.trees import Trees
from heeler.app.owner_code import AllLeaves
from heeler.assistant.toolbox import Toolbox
from heeler.keepalive.supervisor import Supervisor
from heeler.runs.catalogue import Catalogue
from heeler.runs.effects import Effects
from heeler.runs.operations import Operations
from heeler.runs.step import Runs
from heeler.runs.work import Worker
from heeler.tools.bt_nodes import READY, Contracts
from heeler.tools.calls import FindableToolAction, ToolAction, ToolCalls, tool_effect
from heeler.tools.registry import Registry

if TYPE_CHECKING:
    from heeler.app.application import App

F = TypeVar("F", bound=Feature)


class Engine:
    def __init__(self, app: "App") -> None:
        self._app = app
        features = self.features = [kind(app) for kind in feature_classes()]
        self.tools = Registry(lambda: [tool for feature in features for tool in feature.tools()])
        proposing = [one for feature in features for one in feature.proposing()]
        subtrees = [tool for feature in features for tool in feature.assistant().subtree_tools]
        self.toolbox = Toolbox(self.tools, subtrees, proposing)
        actions = [kind for feature in features for kind in feature.actions()]
        self.conveyor = Conveyor(app, [*actions, ToolAction(self.tools), FindableToolAction(self.tools)])
        reads = [kind for feature in features for kind in feature.effects()]
        effects = self.effects = Effects(
            [*reads, *(one.effect() for one in proposing), tool_effect(self.tools)]
        )
        leaves = {name: leaf for feature in features for name, leaf in feature.leaves().items()}
        self.leaves = AllLeaves({READY: Contracts(self.tools.contract), **leaves}, self.feature(Trees).code)
        proposals = self.conveyor.proposals
        requests = {name: kind for feature in features for name, kind in feature.requests().items()}
        trees = {name: load for feature in features for name, load in feature.trees().items()}
        self.tool_calls = ToolCalls(self.tools, effects, proposals)
        self.runs = Runs(
            Catalogue(trees | {one.name: one.tree for one in proposing}),
            self.leaves,
            {
                "effect": effects,
                "action": proposals,
                "tool": self.tool_calls,
                **requests,
            },
        )
        self.operations = Operations(self.runs)
        duties = [*self.runs.duties, *effects.duties, *self.conveyor.duties]
        duties += [duty for feature in features for duty in feature.duties(self)]
        self.worker = Worker(app.backends, duties, app.places)

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.features if isinstance(feature, kind))

    @property
    def keepalive(self) -> Supervisor:
        return self.feature(Keepalive).supervisor

    def flush(self) -> None:
        for feature in self.features:
            feature.flush(self._app.workspace)

    def close(self) -> None:
        for feature in self.features:
            feature.close()
