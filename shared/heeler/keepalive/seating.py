"""Keeps the fleet's seats in step with the looks, and wakes whoever is next."""

from collections.abc import Sequence

from heeler.keepalive.look import Look
from heeler.store.workspace import Workspace


def share_out(workspace: Workspace, looks: Sequence[Look]) -> list[Look]:
    """Decides them again as one, so that they agree on who goes first. Writes nothing."""
    return list(looks)


def keep_seats(workspace: Workspace, looks: Sequence[Look]) -> None:
    """For a sweep, before it starts any run: the first to look must know of those that are older."""
