"""Wires up the assistant's tools for Heeler itself and for GitHub."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature
from heeler.assistant.extensions import Extension
from heeler.assistant.proposing import Proposing
from heeler.keepalive import suggestions
from heeler.keepalive.actions.comment import PostComment
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.inbox.asks import GrantRounds, PausePull
from heeler.keepalive.tools import WhichPull, nothing_watched, reading_tools
from heeler.runs.effects import EffectKind
from heeler.tools.registry import Tool
from heeler.trees.definition import Definition

if TYPE_CHECKING:
    from heeler.app.application import App


class PullTools(Feature):
    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self._proposing: Sequence[Proposing[Any]] = [
            Proposing(
                "github_comment",
                "Proposes a comment on a pull request.",
                suggestions.Comment,
                PostComment.KIND,
                partial(suggestions.comment, self._github),
                nothing_watched,
            ),
            Proposing(
                "heeler_pause",
                "Proposes that Heeler pause its work on a pull request.",
                WhichPull,
                PausePull.KIND,
                suggestions.pause,
                nothing_watched,
            ),
            Proposing(
                "heeler_more_rounds",
                "Proposes more rounds for a pull request that Heeler has stopped, as at its round cap.",
                WhichPull,
                GrantRounds.KIND,
                suggestions.more_rounds,
                nothing_watched,
            ),
        ]

    def tools(self) -> Sequence[Tool[Any]]:
        return reading_tools(lambda: self.app.engine.keepalive)

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        return {one.name: one.tree for one in self._proposing}

    def effects(self) -> Sequence[EffectKind[Any]]:
        return [one.effect() for one in self._proposing]

    def assistant(self) -> Extension:
        return Extension(subtree_tools=[one.tool() for one in self._proposing])

    def _github(self) -> GitHubAccess:
        return self.app.engine.keepalive.github


FEATURE = PullTools
