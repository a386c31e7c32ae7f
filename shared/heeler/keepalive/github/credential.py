"""Whom a request to GitHub is made as."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from heeler.services.github.ports import Logins
from heeler.services.github.transport import Transport
from heeler.store.workspace import Workspace


@dataclass(frozen=True)
class Credential:
    transport: Transport
    id: Callable[[], str]
    """Names its rate limit. It is no secret."""
    logins: Logins | None = None
    """None if GitHub is to be asked."""


class Credentials(Protocol):
    """Each gives None where the operator's own token is to be used."""

    def for_repo(self, workspace: Workspace, repo: str) -> Credential | None: ...

    def for_instructions(self, workspace: Workspace, repo: str) -> Credential | None: ...
