"""Puts the engine together from what the features give it."""

from typing import TYPE_CHECKING, TypeVar

from heeler.app.conveyor import Conveyor
from heeler.app.feature import Feature
from heeler.app.features import feature_classes
from heeler.app.features.keepalive import Keepalive
from heeler.keepalive.supervisor import Supervisor
from heeler.runs.catalogue import Catalogue
from heeler.runs.effects import Effects
from heeler.runs.step import Runs
from heeler.runs.work import Worker

if TYPE_CHECKING:
    from heeler.app.application import App

F = TypeVar("F", bound=Feature)


class Engine:
    def __init__(self, app: "App") -> None:
        self._app = app
        features = self._features = [kind(app) for kind in feature_classes()]
        self.conveyor = Conveyor(app, [kind for feature in features for kind in feature.actions()])
        effects = Effects(kind for feature in features for kind in feature.effects())
        requests = {name: kind for feature in features for name, kind in feature.requests().items()}
        self.runs = Runs(
            Catalogue({name: load for feature in features for name, load in feature.trees().items()}),
            {name: leaf for feature in features for name, leaf in feature.leaves().items()},
            {"effect": effects, "action": self.conveyor.proposals, **requests},
        )
        duties = [*self.runs.duties, *effects.duties, *self.conveyor.duties]
        duties += [duty for feature in features for duty in feature.duties(self)]
        self.worker = Worker(app.backends, duties, app.places)

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self._features if isinstance(feature, kind))

    @property
    def keepalive(self) -> Supervisor:
        return self.feature(Keepalive).supervisor

    def flush(self) -> None:
        for feature in self._features:
            feature.flush(self._app.workspace)

    def close(self) -> None:
        for feature in self._features:
            feature.close()
