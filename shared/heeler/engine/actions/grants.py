"""Policy's rules, and what they say of an action. A standing approval is a rule that allows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from heeler.engine.actions.kinds import ActionKind
from heeler.engine.actions.records import Action, Proposer, Risk
from heeler.store.records import Address, Change, Drop, Record, Save
from heeler.store.table import ABSENT
from heeler.store.workspace import Workspace

ANY = "*"
_PARTITION = "grants"
_PAGE = 12


class Effect(StrEnum):
    DENY = "deny"
    ASK = "ask"
    ALLOW = "allow"


class Grant(Record):
    """One rule."""

    KIND = "grant"

    name: str
    place: str
    """A `*` at its end stands for any ending."""
    kinds: tuple[str, ...]
    effect: Effect = Effect.ALLOW
    risks: tuple[Risk, ...] = tuple(Risk)
    quorum: int = 1
    granted_by: str
    granted_at: float

    @staticmethod
    def at(place: str, name: str) -> Address:
        return Address(_PARTITION, f"{place} {name}")

    @property
    def address(self) -> Address:
        return self.at(self.place, self.name)

    @property
    def id(self) -> str:
        return f"{self.name}@{self.place}"

    def matches(self, action: Action) -> bool:
        stem = self.place.removesuffix(ANY)
        here = action.place == stem if stem == self.place else action.place.startswith(stem)
        return here and action.card.risk in self.risks and (action.kind in self.kinds or ANY in self.kinds)


@dataclass(frozen=True)
class Ruling:
    denial: str | None = None
    """Why it may not be made at all."""
    standing: tuple[Grant, ...] = ()
    """The standing approvals that cover it. With none, people decide."""
    quorum: int = 1
    asks: bool = False
    """True if a rule says that people must decide."""


def rules(workspace: Workspace) -> list[Grant]:
    return workspace.query(Grant, _PARTITION)


def rules_near(workspace: Workspace, place: str) -> Iterator[Grant]:
    """Every rule that may hold at `place`. Each watched repository has a rule, so it skips over the rest."""
    covering = [place, *(place[:end] + ANY for end in range(len(place) + 1))]
    starts, after = tuple(Grant.at(one, "").sort for one in covering), None
    while True:
        page = workspace.items(_PARTITION, limit=_PAGE, after=after)
        yield from (workspace.parse(Grant, item) for item in page if item.key.sort.startswith(starts))
        if len(page) < _PAGE:
            return
        last = page[-1].key.sort
        if not (ahead := [start for start in starts if start > last or last.startswith(start)]):
            return
        after = max(last, min(ahead)[: len(last)])  # A place may be longer than a key can be.


def ruling(workspace: Workspace, action: Action, kind: ActionKind[Any]) -> Ruling:
    """The strictest rule that matches wins. What a model proposes is never covered: a person must see it."""
    matching = [rule for rule in rules_near(workspace, action.place) if rule.matches(action)]
    denying, asking, allowing = ([rule for rule in matching if rule.effect is effect] for effect in Effect)
    if denying and not kind.governs:
        return Ruling(denial=f"The rule {denying[0].id} denies it.")
    if asking or kind.needs_a_person_for(action) or kind.governs or action.proposer is Proposer.MODEL:
        return Ruling(quorum=max((rule.quorum for rule in asking), default=1), asks=bool(asking))
    return Ruling(standing=tuple(allowing))


def grant(workspace: Workspace, name: str, place: str, kinds: Iterable[str], by: str) -> list[Change]:
    """A standing approval, unless an owner has put a stricter rule in its place."""
    old = workspace.get(Grant, Grant.at(place, name))
    new = Grant(name=name, place=place, kinds=tuple(sorted(kinds)), granted_by=by, granted_at=workspace.now())
    if old and (old.kinds == new.kinds or old.effect is not Effect.ALLOW):
        return []
    return [Save(new.but(version=old.version if old else ABSENT))]


def revoke(workspace: Workspace, name: str, place: str) -> list[Change]:
    old = workspace.get(Grant, Grant.at(place, name))
    return [Drop(old)] if old else []
