"""Wires up the actions that belong to the conveyor itself: changes to policy, and questions."""

from collections.abc import Sequence
from typing import Any

from heeler.app.feature import Feature
from heeler.conveyor.kinds import ActionKind
from heeler.conveyor.policy import RemoveRule, SetRule
from heeler.conveyor.questions import Question


class Policy(Feature):
    def actions(self) -> Sequence[ActionKind[Any]]:
        return [SetRule(self._known_kinds), RemoveRule(), Question()]

    def _known_kinds(self) -> list[str]:
        return [kind.name for kind in self.app.engine.conveyor.proposals.kinds]


FEATURE = Policy
