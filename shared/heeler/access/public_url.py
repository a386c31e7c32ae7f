"""Where a phone reaches this installation. The server notes it, so that other processes can link to it."""

import re

from heeler.core.environment import read_environment
from heeler.core.errors import UsageError
from heeler.store.records import Address, Change, Record, Save
from heeler.store.workspace import Workspace

_ADDRESS = Address("settings", "served")
_ORIGIN = re.compile(
    r"https?://([a-z0-9._-]{1,253}|\[[0-9a-f:]{2,39}\])(:\d{1,5})?", re.ASCII | re.IGNORECASE
)


class Served(Record):
    KIND = "served"

    public: str | None = None
    listening: str | None = None

    @property
    def address(self) -> Address:
        return _ADDRESS


def checked_url(url: str, origin: str) -> str:
    if not _ORIGIN.fullmatch(url := url.strip().removesuffix("/")):
        raise UsageError(f"{origin} needs a scheme and a host, and no path, as in https://heeler.example.com")
    return url


def configured_url() -> str | None:
    url = read_environment().public_url
    return checked_url(url, "HEELER_PUBLIC_URL") if url else None


def public_url(anywhere: Workspace) -> str | None:
    """What the last server was told; or else HEELER_PUBLIC_URL; or else where that server listened."""
    served = anywhere.installation.get(Served, _ADDRESS) or Served()
    return served.public or configured_url() or served.listening


def note_served(anywhere: Workspace, public: str | None, listening: str) -> None:
    installation = anywhere.installation

    def changes() -> list[Change]:
        old = installation.get(Served, _ADDRESS) or Served()
        new = old.but(public=public, listening=listening)
        return [] if new == old else [Save(new)]

    installation.transact(changes)
