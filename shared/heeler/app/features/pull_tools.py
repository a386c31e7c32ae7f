"""Wires up the assistant's tools for Heeler itself and for GitHub."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature
from heeler.assistant.extensions import Extension, SubtreeTool
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.suggestions import suggestions
from heeler.keepalive.tools import nothing_watched, reading_tools
from heeler.runs.effects import EffectKind
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.application import App


class PullTools(Feature):
    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self._suggestions = suggestions(self._github)

    def tools(self) -> Sequence[Tool[Any]]:
        return reading_tools(lambda: self.app.engine.keepalive)

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {one.name: one.tree for one in self._suggestions}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [one.effect() for one in self._suggestions]

    def assistant(self) -> Extension:
        return Extension(
            subtree_tools=[
                SubtreeTool(one.tool, one.description, one.arguments, one.name, nothing_watched)
                for one in self._suggestions
            ]
        )

    def _github(self) -> GitHubAccess:
        return self.app.engine.keepalive.github


FEATURE = PullTools
