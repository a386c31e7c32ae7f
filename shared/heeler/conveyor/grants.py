"""Standing approvals: the owner's grant for named kinds of action in a named place."""

from collections.abc import Iterable

from heeler.conveyor.records import Action, Proposer
from heeler.store.records import Address, Change, Drop, Record, Save
from heeler.store.table import ABSENT
from heeler.store.workspace import Workspace


class Grant(Record):
    KIND = "grant"

    name: str
    place: str
    kinds: tuple[str, ...]
    granted_by: str
    granted_at: float

    @staticmethod
    def at(place: str, name: str) -> Address:
        return Address(f"grants#{place}", name)

    @property
    def address(self) -> Address:
        return self.at(self.place, self.name)

    @property
    def id(self) -> str:
        return f"{self.name}@{self.place}"


def grant(workspace: Workspace, name: str, place: str, kinds: Iterable[str], by: str) -> list[Change]:
    old = workspace.get(Grant, Grant.at(place, name))
    wanted = tuple(sorted(kinds))
    if old and old.kinds == wanted:
        return []
    new = Grant(name=name, place=place, kinds=wanted, granted_by=by, granted_at=workspace.now())
    return [Save(new.but(version=old.version if old else ABSENT))]


def revoke(workspace: Workspace, name: str, place: str) -> list[Change]:
    old = workspace.get(Grant, Grant.at(place, name))
    return [Drop(old)] if old else []


def still_stands(workspace: Workspace, action: Action) -> bool:
    """Only the grant that approved it will do, since that is the one that the audit names."""
    named = action.approval.grant if action.approval else None
    return any(grant.id == named for grant in _all_covering(workspace, action))


def covering(workspace: Workspace, action: Action) -> Grant | None:
    return next(iter(_all_covering(workspace, action)), None)


def _all_covering(workspace: Workspace, action: Action) -> list[Grant]:
    """What a model proposes is never covered: a person has to see it."""
    if action.proposer is Proposer.MODEL:
        return []
    grants = workspace.query(Grant, Grant.at(action.place, "").partition)
    return [grant for grant in grants if action.kind in grant.kinds]
