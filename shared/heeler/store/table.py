"""The table's interface, and the limits that every back end enforces: DynamoDB's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from heeler.core.errors import HeelerError

MAX_ITEM_BYTES = 400 * 1024
MAX_COMMIT_WRITES = 100
MAX_COMMIT_BYTES = 4 * 1024 * 1024
MAX_PARTITION_BYTES = 2048
MAX_SORT_BYTES = 1024

ABSENT = 0
"""The version of an item that does not exist."""


class StoreError(HeelerError):
    """The store cannot be used: it is full, locked, damaged or out of reach."""


class LimitExceeded(HeelerError):
    """A key, a write or a message is one that AWS would refuse. Nothing was written."""


class Conflict(Exception):
    """An item was not at the version that a write expected. Nothing was written: read again."""


class Key(NamedTuple):
    workspace: str
    partition: str
    sort: str


@dataclass(frozen=True, slots=True)
class Item:
    key: Key
    kind: str
    format: int
    data: str
    version: int = ABSENT
    due_at: float | None = None
    """When work on this item is next due. Only such items are in the index."""
    failures: int = 0
    """How often in a row that work has failed."""
    expires_at: float | None = None
    """From then on the item may be deleted, perhaps days later. The table still returns it meanwhile."""


@dataclass(frozen=True, slots=True)
class Put:
    """Stores `item` as version `item.version + 1`, if the stored one is at `item.version`."""

    item: Item
    as_version: int | None = None
    """Only for an import, which stores an item at the version that it had."""
    is_cache: bool = False
    """A power cut may undo a commit that has only such puts."""

    @property
    def next_version(self) -> int:
        return self.as_version or self.item.version + 1

    @property
    def key(self) -> Key:
        return self.item.key

    @property
    def version(self) -> int:
        return self.item.version


@dataclass(frozen=True, slots=True)
class Delete:
    """Removes the item if it is at `version`. With ABSENT, it only checks that there is none."""

    key: Key
    version: int


@dataclass(frozen=True, slots=True)
class Check:
    """Writes nothing, but fails the commit unless the item is at `version`."""

    key: Key
    version: int


Write = Put | Delete | Check


def conflict(write: Write) -> Conflict:
    return Conflict(f"{write.key} is not at version {write.version}")


class Due(NamedTuple):
    key: Key
    kind: str
    due_at: float


class Table(Protocol):
    def get(self, key: Key, *, may_lag: bool = False) -> Item | None:
        """A consistent read. With `may_lag` it can miss a write of the last moment, and costs half."""

    def query(
        self,
        workspace: str,
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        limit: int | None = None,
        reverse: bool = False,
    ) -> list[Item]:
        """A consistent read of the items whose sort key has `prefix`, in the order of its UTF-8 bytes.

        `after` is a sort key to go on from, in the direction of travel. It need not exist.
        """

    def commit(self, writes: Sequence[Write]) -> None:
        """All or nothing. Raises Conflict or LimitExceeded. A key appears at most once.

        After a StoreError the commit may or may not have been made: read to find out.
        """

    def scan(self) -> Iterator[Item]:
        """Every item of every workspace, in no order. What is written meanwhile may or may not be seen."""

    def due(self, now: float) -> Iterator[Due]:
        """The items of every workspace that are due at `now`, oldest first. A hint: the index may lag.

        It is safe to commit meanwhile. An item that is moved but stays due may then be seen again.
        """
