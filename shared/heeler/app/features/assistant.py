"""Wires up the assistant."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature, Offers
from heeler.assistant.context import Loader
from heeler.assistant.effects import effect_kinds
from heeler.assistant.extensions import SubtreeTool
from heeler.assistant.gate import Gate
from heeler.assistant.leaves import leaves
from heeler.assistant.oracle import SUBTREE_TOOLS, oracle_tree, subtree_tools_tree
from heeler.assistant.settings import ORACLE, SECTION, AssistantSettings
from heeler.assistant.turns import Turns
from heeler.runs.effects import EffectKind
from heeler.runs.requests import RequestKind
from heeler.runs.work import Duty
from heeler.trees.definition import Definition
from heeler.trees.leaves import Leaves

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class Assistant(Feature):
    """Other features add to it as `heeler.assistant.extensions` says, and start turns with `turns`."""

    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {SECTION: AssistantSettings}

    turns: Turns
    _engine: "Engine"
    _loader: Loader

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {
            ORACLE: oracle_tree,
            SUBTREE_TOOLS: lambda: subtree_tools_tree(self._subtree_tools().values()),
        }

    def leaves(self) -> Leaves:
        return leaves(self._subtree_tools)

    def effects(self) -> Sequence[EffectKind[Any]]:
        return effect_kinds(lambda: self._loader)

    def requests(self) -> Mapping[str, RequestKind]:
        return {
            "tool": Gate(lambda: self._engine.tool_calls),
            "action": Gate(lambda: self._engine.conveyor.proposals),
        }

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        self._engine = engine
        sources = [source for feature in engine.features for source in feature.assistant().context]
        self._loader = Loader(engine.toolbox, sources)
        self.turns = Turns(engine.runs)
        return self.turns.duties

    def services(self) -> Offers:
        return {Turns: lambda: self.turns}

    def _subtree_tools(self) -> dict[str, SubtreeTool]:
        return self._engine.toolbox.subtrees


FEATURE = Assistant
