"""Describes the tools for the owner."""

from dataclasses import dataclass
from typing import Any, Literal

from heeler.store.workspace import Workspace
from heeler.tools.registry import Registry, Risk, Tool

Approval = Literal["always", "sometimes", "never"]


@dataclass(frozen=True)
class Described:
    name: str
    description: str
    approval: Approval
    unavailable: str | None


def described(registry: Registry, workspace: Workspace) -> list[Described]:
    return [
        Described(one.name, one.description, _approval(one), one.unavailable(workspace))
        for one in registry.all()
    ]


def _approval(tool: Tool[Any]) -> Approval:
    if tool.risk is Risk.WRITE:
        return "always"
    return "sometimes" if tool.needs_approval else "never"
