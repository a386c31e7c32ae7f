"""The audit log. Writers leave entries unsealed, so they never contend; a sealer chains and signs them.

Each entry holds the hash of its action's previous entry. The sealer gathers entries into a numbered seal,
which holds the previous seal's hash, is signed with HMAC-SHA256 by a key from outside the table, and leaves a
witness in the blob store. Verifying checks the hashes, the signatures and the witnesses.
"""

import hashlib
import hmac
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import Any, ClassVar

from heeler.core.upgrades import unchanged
from heeler.core.values import canonical, digest
from heeler.engine.actions.records import AuditEntry
from heeler.engine.actions.unsealed import PARTITION, SETTLED_AFTER, UNSEALED, Unsealed
from heeler.engine.runs.work import Handler
from heeler.store.blobs import MissingBlob
from heeler.store.records import Address, Drop, Record, Save
from heeler.store.table import Conflict, Item
from heeler.store.workspace import Workspace

_BATCH = 50
_PAGE = 100
_ALL = 1_000_000
_SEALED = "seal#"


class Seal(Record):
    KIND = "audit-seal"
    FORMAT = 2
    UPGRADES = (unchanged,)

    number: int
    at: float
    previous: str
    entries: tuple[AuditEntry, ...]
    manifest: tuple[tuple[str, str], ...]
    """Each entry's id and hash. The signature covers this, so a check can say which entry differs."""
    key: str
    """Tells which key signed it, and nothing about that key."""
    signature: str = ""

    @staticmethod
    def sort_key(number: int) -> str:
        return f"{_SEALED}{number:010d}"

    @property
    def address(self) -> Address:
        return Address(PARTITION, self.sort_key(self.number))

    def hash(self, workspace: str) -> str:
        return digest([workspace, self.number, self.at, self.previous, self.key, self.manifest])


class Anchor(Record):
    """Stands in for the seals that retention removed: the number and hash of the last of them."""

    KIND = "audit-anchor"
    ADDRESS: ClassVar[Address] = Address(PARTITION, "anchor")

    number: int = 0
    seal: str = ""
    signature: str = ""

    @property
    def address(self) -> Address:
        return self.ADDRESS

    def hash(self, workspace: str) -> str:
        return digest([workspace, self.KIND, self.number, self.seal])


def anchor_of(workspace: Workspace) -> Anchor:
    return workspace.get(Anchor, Anchor.ADDRESS) or Anchor()


def manifest_of(entries: Sequence[AuditEntry]) -> tuple[tuple[str, str], ...]:
    return tuple((entry.id, entry.hash) for entry in entries)


def sign(key: bytes, text: str) -> str:
    return hmac.new(key, text.encode(), hashlib.sha256).hexdigest()


def erasure_text(entry: AuditEntry) -> str:
    """Returns what the signature of an erased entry covers."""
    left = entry.model_dump(mode="json", exclude={"erased"}, exclude_defaults=True)
    return digest(["erased", entry.hash, left])


def key_id(key: bytes) -> str:
    return sign(key, "key id")[:12]


def was_made(workspace: Workspace, key: bytes, number: int) -> bool:
    """Whether that seal ever existed. Each leaves a witness in the blob store, outside the table."""
    try:
        workspace.get_value(digest(_witness(workspace, key, number)))
    except MissingBlob:
        return False
    return True


def _witness(workspace: Workspace, key: bytes, number: int) -> str:
    return sign(key, canonical([workspace.id, "witness", number]))


def seals(workspace: Workspace, after: int = 0) -> Iterator[Seal]:
    while page := workspace.query(Seal, PARTITION, _SEALED, after=Seal.sort_key(after), limit=_PAGE):
        yield from page
        if len(page) < _PAGE or page[-1].number <= after:
            return
        after = page[-1].number


def seal_items(workspace: Workspace, after: int = 0) -> Iterator[Item]:
    """As they are stored, for a reader that must get past a damaged one. It reads by hundreds."""
    hundred = (after + 1) // 100
    while True:
        page = workspace.items(PARTITION, Seal.sort_key(hundred * 100)[:-2], limit=_ALL)
        yield from (item for item in page if item.key.sort > Seal.sort_key(after))
        if not page:
            beyond = next(seals(workspace, hundred * 100 + 99), None)
            if beyond is None:
                return
            hundred = max(hundred, beyond.number // 100 - 1)
        hundred += 1


def seals_before(workspace: Workspace, number: int, limit: int) -> list[Seal]:
    """Newest first."""
    return workspace.query(Seal, PARTITION, _SEALED, after=Seal.sort_key(number), limit=limit, reverse=True)


def last_seal(workspace: Workspace) -> Seal | None:
    return workspace.last(Seal, PARTITION, _SEALED)


def unsealed_items(workspace: Workspace) -> list[Item]:
    return workspace.items(PARTITION, UNSEALED, limit=_ALL)


def read_audit(workspace: Workspace, after: int = 0) -> list[AuditEntry]:
    """Every entry, sealed or not, oldest first. `after` is the number of a seal to start beyond."""
    # The unsealed are read first: one that is sealed meanwhile then shows twice instead of never.
    waiting = workspace.query(Unsealed, PARTITION, UNSEALED)
    batches = [*(seal.entries for seal in seals(workspace, after)), _in_order(waiting)]
    return list(dict.fromkeys(entry for batch in batches for entry in batch))


def _in_order(items: Sequence[Unsealed]) -> tuple[AuditEntry, ...]:
    return tuple(sorted((entry for item in items for entry in item.entries), key=lambda entry: entry.at))


class Sealer:
    def __init__(self, key: Callable[[], bytes], then: Callable[[Workspace], None] | None = None) -> None:
        """The key is kept outside the table, so that whoever can edit the table cannot sign.

        `then` is called after sealing.
        """
        self._key = key
        self._then = then

    @property
    def handlers(self) -> list[Handler[Any]]:
        return [Handler(Unsealed, lambda workspace, _: self.seal(workspace, SETTLED_AFTER))]

    def seal(self, workspace: Workspace, age: float = -inf) -> None:
        """Seals the items that are at least that old. Of two sealers at once, only one can put a number."""
        until = workspace.now() - age
        while batch := [
            item
            for item in workspace.query(Unsealed, PARTITION, UNSEALED, limit=_BATCH)
            if item.entries[0].at <= until
        ]:
            key, entries = self._key(), _in_order(batch)
            number, previous = _next_link(workspace, key)
            seal = Seal(
                number=number,
                at=workspace.now(),
                previous=previous,
                entries=entries,
                manifest=manifest_of(entries),
                key=key_id(key),
            )
            signed = seal.but(signature=sign(key, seal.hash(workspace.id)))
            workspace.commit([Save(signed), *map(Drop, batch)])
            workspace.put_value(_witness(workspace, key, number))
        if self._then:
            self._then(workspace)


def _next_link(workspace: Workspace, key: bytes) -> tuple[int, str]:
    """A number is never used twice, or new seals would cover up the removal of the newest."""
    last = last_seal(workspace)
    first = number = last.number + 1 if last else 1
    while was_made(workspace, key, number):
        number += 1
    if number > first and last_seal(workspace) != last:
        raise Conflict("Another sealer is at work.")
    return number, last.hash(workspace.id) if last else ""
