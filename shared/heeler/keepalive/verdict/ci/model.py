"""Describes what a workflow, a script or a settings file does to the tests."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple


class Run(NamedTuple):
    """A command that runs tests or a linter."""

    tool: str
    text: str
    place: str
    """The job, make target or script that holds it."""
    is_test: bool
    filters: list[str]
    targets: list[str]
    off: str = ""
    """What keeps it from running, if anything does."""
    tolerated: str = ""
    """What hides its failure, if anything does."""
    condition: str = ""
    tolerated_by_group: str = ""
    """What hides the failure of a group around it. That is less certain, so the command stays guarded."""


class Setting(NamedTuple):
    effect: Literal["excludes", "includes", "floor", "tolerates", "narrows", "note"]
    key: str
    value: str


@dataclass
class Config:
    runs: list[Run] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    triggers: list[str] = field(default_factory=list)
    """The events on which a workflow checks a change."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Config":
        runs, settings = [Run(*one) for one in fields["runs"]], [Setting(*one) for one in fields["settings"]]
        return cls(runs, settings, fields["places"], fields["triggers"])
