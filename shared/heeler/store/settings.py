"""The operator's settings as they were last adopted. They are in the table so that every worker has them."""

from collections.abc import Container
from typing import TypeVar

from pydantic import BaseModel

from heeler.core.settings import Layer, read_section
from heeler.store.records import Address, Change, Record, Save
from heeler.store.workspace import Workspace

M = TypeVar("M", bound=BaseModel)

_ADDRESS = Address("settings", "operator")


class StoredSettings(Record):
    KIND = "operator-settings"

    layer: Layer

    @property
    def address(self) -> Address:
        return _ADDRESS


def stored_settings(workspace: Workspace) -> Layer:
    """They hold for every workspace."""
    stored = workspace.installation.get(StoredSettings, _ADDRESS)
    return stored.layer if stored else {}


def section_of(workspace: Workspace, name: str, model: type[M]) -> M:
    return read_section(model, stored_settings(workspace).get(name, {}), name, "The operator's settings")


def adopt_settings(workspace: Workspace, layer: Layer) -> None:
    """`layer` must have been checked."""
    installation = workspace.installation

    def changes() -> list[Change]:
        old = installation.get(StoredSettings, _ADDRESS) or StoredSettings(layer={})
        return [] if old.layer == layer else [Save(old.but(layer=layer))]

    installation.transact(changes)


def adopt_sections(workspace: Workspace, layer: Layer, names: Container[str]) -> None:
    """Only those named, and only where `layer` has them: a running Heeler may have read another file."""
    if sections := {name: table for name, table in layer.items() if name in names}:
        adopt_settings(workspace, stored_settings(workspace) | sections)
