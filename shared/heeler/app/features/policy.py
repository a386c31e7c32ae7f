"""Wires up what belongs to the conveyor itself: changes to policy, questions, and the audit's settings."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from heeler.app.feature import Feature
from heeler.conveyor.audit_retention import SECTION, AuditSettings
from heeler.conveyor.kinds import ActionKind
from heeler.conveyor.policy import RemoveRule, SetRule
from heeler.conveyor.questions import Question


class Policy(Feature):
    SETTINGS = MappingProxyType({SECTION: AuditSettings})

    def actions(self) -> Sequence[ActionKind[Any]]:
        return [SetRule(self._known_kinds), RemoveRule(), Question()]

    def _known_kinds(self) -> list[str]:
        return [kind.name for kind in self.app.engine.conveyor.proposals.kinds]


FEATURE = Policy
