"""Wires up skills, and changes to skills and prompts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.api import Offers
from heeler.app.feature import Feature
from heeler.assistant.extensions import Context, Extending, Extension
from heeler.assistant.records import Turn
from heeler.assistant.skills.changes import ChangingPrompt, ChangingSkill
from heeler.assistant.skills.folder import SkillFolder
from heeler.assistant.skills.tools import proposing, reading_tools, skills_context
from heeler.conveyor.kinds import ActionKind
from heeler.runs.effects import EffectKind
from heeler.store.workspace import Workspace
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.application import App


class Skills(Feature):
    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self.skills, self.prompts = ChangingSkill(), ChangingPrompt()
        self.folder = SkillFolder(app.environment.home / "skills")
        self._proposing = [proposing(self.skills), proposing(self.prompts)]

    def tools(self) -> Sequence[Tool[Any]]:
        return reading_tools(self.prompts)

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {one.name: one.tree for one in self._proposing}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [one.effect() for one in self._proposing]

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [self.skills, self.prompts]

    def assistant(self) -> Extension:
        return Extension(context=[self._context], subtree_tools=[one.tool() for one in self._proposing])

    def services(self) -> Offers:
        return {
            ChangingSkill: lambda: self.skills,
            ChangingPrompt: lambda: self.prompts,
            SkillFolder: lambda: self.folder,
        }

    def unknown_tools(self, names: Iterable[str]) -> list[str]:
        engine = self.app.engine
        extensions = [feature.assistant() for feature in engine.features if isinstance(feature, Extending)]
        known = {*engine.tools.names(), *(tool.name for one in extensions for tool in one.subtree_tools)}
        return [name for name in names if name not in known]

    def _context(self, workspace: Workspace, turn: Turn) -> list[Context]:
        if not turn.shadow_of:
            self.folder.take_up(workspace)
        return skills_context(workspace, turn)


FEATURE = Skills
