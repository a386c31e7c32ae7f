"""Wires up the assistant's memory."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.api import Offers
from heeler.app.feature import Feature
from heeler.app.features.prompts import Prompts
from heeler.assistant.extensions import Extension
from heeler.assistant.memory.recall import SECTION, MemorySettings, Recall
from heeler.assistant.memory.tools import FORGET, Forgetting, memory_tools
from heeler.conveyor.kinds import ActionKind
from heeler.runs.effects import EffectKind
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.application import App


class Memory(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {SECTION: MemorySettings}

    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self.recall = Recall(lambda: app.engine.feature(Prompts).models)

    def tools(self) -> Sequence[Tool[Any]]:
        return memory_tools(self.recall)

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {FORGET.name: FORGET.tree}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [FORGET.effect()]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [Forgetting()]

    def assistant(self) -> Extension:
        return Extension(context=[self.recall.context], subtree_tools=[FORGET.tool()])

    def services(self) -> Offers:
        return {Recall: lambda: self.recall}


FEATURE = Memory
