"""Wires up the archive's setting, and the doctor's one write."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature
from heeler.conveyor.kinds import ActionKind
from heeler.keepalive.actions.create_label import CreatingLabel
from heeler.keepalive.tracking.archive import SECTION, TrackingSettings


class Tracking(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {SECTION: TrackingSettings}

    def actions(self) -> Sequence[ActionKind[Any]]:
        # The engine is still being made, so the keepalive's clients are looked up when they are needed.
        return [CreatingLabel(lambda: self.app.engine.keepalive.github)]


FEATURE = Tracking
