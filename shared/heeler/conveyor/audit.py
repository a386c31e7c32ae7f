"""The audit log. Writers leave entries unsealed, so they never contend; a sealer chains and signs them."""

import hashlib
import hmac
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from heeler.conveyor.records import AuditEntry
from heeler.core.values import digest
from heeler.runs.work import Duty
from heeler.store.queue import Lane
from heeler.store.records import Address, Change, Drop, Record, Save, Work
from heeler.store.workspace import Workspace

SEAL_AFTER = 10.0
"""Entries wait this long, so that one seal takes several."""
_BATCH = 50
_PARTITION = "audit"
_UNSEALED = "unsealed#"
_SEALED = "seal#"


class Unsealed(Work):
    KIND = "audit-unsealed"
    LANE = Lane.EXECUTOR

    entries: tuple[AuditEntry, ...]

    @property
    def address(self) -> Address:
        first = self.entries[0]
        return Address(_PARTITION, f"{_UNSEALED}{first.at:017.6f}#{first.action}#{first.number:04d}")


class Seal(Record):
    KIND = "audit-seal"

    number: int
    at: float
    previous: str
    entries: tuple[AuditEntry, ...]
    key: str
    """Tells which key signed it, and nothing about that key."""
    signature: str = ""

    @property
    def address(self) -> Address:
        return Address(_PARTITION, f"{_SEALED}{self.number:010d}")

    def hash(self, workspace: str) -> str:
        entries = [entry.hash for entry in self.entries]
        return digest([workspace, self.number, self.at, self.previous, self.key, entries])


def unsealed(entries: Sequence[AuditEntry], now: float) -> Change:
    return Save(Unsealed(place="", entries=tuple(entries), due_at=now + SEAL_AFTER))


def sign(key: bytes, text: str) -> str:
    return hmac.new(key, text.encode(), hashlib.sha256).hexdigest()


def seals(workspace: Workspace) -> Iterator[Seal]:
    after = None
    while page := workspace.query(Seal, _PARTITION, _SEALED, after=after, limit=100):
        yield from page
        after = page[-1].address.sort


def read_audit(workspace: Workspace) -> list[AuditEntry]:
    """Every entry, sealed or not, oldest first."""
    # The unsealed are read first: one that is sealed meanwhile then shows twice instead of never.
    waiting = workspace.query(Unsealed, _PARTITION, _UNSEALED)
    batches = [*(seal.entries for seal in seals(workspace)), *(item.entries for item in waiting)]
    return list(dict.fromkeys(entry for batch in batches for entry in batch))


class Sealer:
    def __init__(self, key: Callable[[], bytes]) -> None:
        """The key is kept outside the table, so that whoever can edit the table cannot sign."""
        self._key = key

    @property
    def duties(self) -> list[Duty[Any]]:
        return [Duty(Unsealed, lambda workspace, _: self.seal(workspace))]

    def seal(self, workspace: Workspace) -> None:
        """Of two sealers at once, only one can put the next number."""
        while batch := workspace.query(Unsealed, _PARTITION, _UNSEALED, limit=_BATCH):
            last, key = workspace.last(Seal, _PARTITION, _SEALED), self._key()
            seal = Seal(
                number=last.number + 1 if last else 1,
                at=workspace.now(),
                previous=last.hash(workspace.id) if last else "",
                entries=tuple(entry for item in batch for entry in item.entries),
                key=sign(key, "key id")[:12],
            )
            signed = seal.but(signature=sign(key, seal.hash(workspace.id)))
            workspace.commit([Save(signed), *map(Drop, batch)])
