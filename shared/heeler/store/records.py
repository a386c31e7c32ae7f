"""Records: the pydantic models that the table holds as JSON, each with its kind and format version."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from heeler.core.upgrades import Upgrades, check_upgrades
from heeler.store.queue import Lane
from heeler.store.table import ABSENT


class Address(NamedTuple):
    """A record's key within its workspace."""

    partition: str
    sort: str


class Part(BaseModel):
    """A record, or a piece of one. It never changes; `but` makes a changed copy."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: Any) -> Self:
        unknown = changes.keys() - self.__pydantic_fields__.keys()
        if unknown:
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}")
        return self.model_copy(update=changes)


class Record(Part):
    KIND: ClassVar[str]
    FORMAT: ClassVar[int] = 1
    """Raise it whenever the fields change, so that older code refuses the record instead of misreading it."""
    UPGRADES: ClassVar[Upgrades] = ()
    """A record of an older format goes through these when it is read. Its next save stores the result."""
    IS_CACHE: ClassVar[bool] = False
    """Set it if losing a save costs only requests. Such a save need not wait for the disk."""

    version: int = Field(default=ABSENT, exclude=True)
    """The version that was read, which a write then expects."""
    expires_at: float | None = Field(default=None, exclude=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        check_upgrades(cls.__name__, cls.FORMAT, cls.UPGRADES)

    @property
    def address(self) -> Address:
        raise AssertionError(f"{type(self).__name__} defines no address")

    def saved(self) -> Self:
        """This record as it stands after a commit that saved it."""
        return self.but(version=self.version + 1)


class Indexed(Record):
    """A record with index entries, which each commit that saves or drops it brings in line."""

    def entries(self) -> Iterable[Record]:
        """They follow from this record alone, and nothing else writes to their addresses."""
        raise AssertionError(f"{type(self).__name__} defines no entries")


class Work(Record):
    """A record that can have work outstanding. It is picked up at `due_at`, for as long as that is set."""

    LANE: ClassVar[Lane]
    LANE_VARIES: ClassVar[bool] = False
    """Set by a kind that overrides `lane`. The sweep then reads each record to find its lane."""

    place: str
    """Where the work belongs, such as "github:owner/repo". Empty for the workspace's own."""
    due_at: float | None = Field(default=None, exclude=True)

    @property
    def lane(self) -> Lane:
        return self.LANE


@dataclass(frozen=True, slots=True)
class Save:
    record: Record
    hint: bool = True
    """False for a lease: its holder nearly always finishes, and otherwise the sweep notices."""


@dataclass(frozen=True, slots=True)
class Drop:
    record: Record


@dataclass(frozen=True, slots=True)
class Expect:
    """Writes nothing, but fails the commit if the record has changed since it was read."""

    record: Record


Change = Save | Drop | Expect
