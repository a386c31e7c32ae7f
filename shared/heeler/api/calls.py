"""What a route is given: who is calling, their workspace, and the way to the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from heeler.access.records import Device, Member
from heeler.store.workspace import Workspace

S = TypeVar("S")


class Services(Protocol):
    def __call__(self, kind: type[S], /) -> S:
        """The engine's one object of this class."""


@dataclass(frozen=True)
class AuditKey:
    """A service: the key that signs the audit log."""

    value: bytes = field(repr=False)


@dataclass(frozen=True)
class OpenCall:
    """From someone who has shown no token."""

    installation: Workspace
    service: Services
    headers: Mapping[str, str] = field(repr=False)
    """By lower-case name."""


@dataclass(frozen=True)
class Call:
    """A route reads and writes only `workspace`. That is what keeps workspaces apart."""

    workspace: Workspace
    member: Member
    device: Device
    service: Services
