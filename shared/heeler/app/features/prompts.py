"""Wires up prompts and the calls to models."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature, Offers
from heeler.prompts.calling import call_effect
from heeler.prompts.instances import TREE, Instances, send_tree
from heeler.prompts.library import Library
from heeler.prompts.rendering import Renderer
from heeler.prompts.settings import SECTION, ModelSettings
from heeler.prompts.variables import Variables
from heeler.runs.effects import EffectKind
from heeler.runs.work import Duty
from heeler.services.models.client import Models
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.application import App
    from heeler.app.engine import Engine


class Prompts(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {SECTION: ModelSettings}

    instances: Instances

    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self.models = Models()
        self.renderer = Renderer()
        self.library = self.renderer.library
        self.variables = self.renderer.variables

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {TREE: send_tree}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [call_effect(self.models, self.renderer)]

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        self.instances = Instances(engine.runs, self.renderer)
        return self.instances.duties

    def services(self) -> Offers:
        return {
            Library: lambda: self.library,
            Variables: lambda: self.variables,
            Instances: lambda: self.instances,
        }

    def close(self) -> None:
        self.models.close()


FEATURE = Prompts
