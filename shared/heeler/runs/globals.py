"""The GLOBAL scope: values that outlive runs. A step commits only if those that it read are unchanged."""

from collections.abc import Iterator, Mapping

from heeler.core.values import Json
from heeler.store.records import Address, Change, Expect, Record, Save
from heeler.store.workspace import Workspace

MAX_PER_STEP = 16
"""Each one that a step reads or writes takes a place in its commit."""
MAX_KEY_CHARACTERS = 200
_PARTITION = "globals"


class Global(Record):
    """It is never deleted, so its version only grows."""

    KIND = "global"

    key: str
    value: Json = None
    written_by: str = ""

    @property
    def address(self) -> Address:
        return Address(_PARTITION, self.key)


def all_globals(workspace: Workspace) -> list[Global]:
    return workspace.query(Global, _PARTITION)


class StoredGlobals(Mapping[str, Json]):
    """For one step. It fetches a key when that is first asked for, and remembers what it saw."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: dict[str, Global] = {}

    def __getitem__(self, key: str) -> Json:
        if not _can_name(key) or not (stored := self._read(key)).version:
            raise KeyError(key)
        return stored.value

    def __iter__(self) -> Iterator[str]:
        return (stored.key for stored in all_globals(self._workspace))

    def __len__(self) -> int:
        return len(all_globals(self._workspace))

    def __bool__(self) -> bool:
        return True  # without asking the store

    def refusal(self, written: Mapping[str, Json]) -> str | None:
        """Why these cannot be stored, if so."""
        if not all(map(_can_name, written)):
            return f"A global's key is text of 1 to {MAX_KEY_CHARACTERS} printable characters."
        if (count := len(self._seen.keys() | written.keys())) > MAX_PER_STEP:
            return f"One tick used {count} globals, and the limit is {MAX_PER_STEP}. Gather them in a map."
        return None

    def changes(self, written: Mapping[str, Json], run: str) -> list[Change]:
        saves = [Save(self._read(key).but(value=value, written_by=run)) for key, value in written.items()]
        return [*saves, *(Expect(seen) for key, seen in self._seen.items() if key not in written)]

    def _read(self, key: str) -> Global:
        if key not in self._seen:
            absent = Global(key=key)
            self._seen[key] = self._workspace.get(Global, absent.address) or absent
        return self._seen[key]


def _can_name(key: str) -> bool:
    return 0 < len(key) <= MAX_KEY_CHARACTERS and key.isprintable()
