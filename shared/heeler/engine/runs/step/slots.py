"""Keeps a blackboard in the log, so that a step's cost does not grow with the run's age."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from heeler.core.errors import HeelerError
from heeler.core.lru import Lru
from heeler.core.values import Json, canonical
from heeler.engine.runs.records import LOG, Entry, Slot, partition
from heeler.engine.trees.data.blackboard import Changes
from heeler.store.workspace import Workspace

MAX_INLINE_VALUE = 1024
"""Every entry repeats the values that it holds, so larger ones go to the blob store, once."""


class NotAList(HeelerError):
    pass


class KnownList(NamedTuple):
    """A list as it stood after entry `through`. The log never changes, so this never goes stale."""

    through: int
    items: tuple[Json, ...]


def slot_for(workspace: Workspace, value: Json) -> Slot:
    if len(canonical(value)) <= MAX_INLINE_VALUE:
        return Slot(value=value, is_list=isinstance(value, list))
    return Slot(blob=workspace.put_value(value), is_list=isinstance(value, list))


def after(workspace: Workspace, slots: Mapping[str, Slot], changes: Changes, entry: int) -> dict[str, Slot]:
    """The slots of the entry that makes `changes`."""
    result = {key: slot for key, slot in slots.items() if key not in changes.removed}
    result.update({key: slot_for(workspace, value) for key, value in changes.written.items()})
    for key in changes.appended:
        slot = result.get(key) or Slot(value=[], is_list=True)
        if not slot.is_list:
            raise NotAList(f'The blackboard\'s "{key}" is not a list, so nothing can be appended to it.')
        result[key] = slot.but(added=(slot.added[0] if slot.added else entry, entry))
    return result


class StoredValues(Mapping[str, Json]):
    """A blackboard as an entry left it. A blob or a list is fetched only when it is read."""

    def __init__(
        self, workspace: Workspace, run: str, slots: Mapping[str, Slot], lists: Lru[KnownList]
    ) -> None:
        self._workspace = workspace
        self._run = run
        self._slots = slots
        self._lists = lists

    def __contains__(self, key: object) -> bool:
        return key in self._slots

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, key: str) -> Json:
        slot = self._slots[key]
        if slot.added is None:
            return self._base(slot)
        first, last = slot.added
        identity = (self._workspace.id, self._run, key, first)
        known = self._lists.get(identity)
        if known is None or known.through > last:
            known = KnownList(first - 1, tuple(self._base(slot)))
        if known.through < last:
            entries = self._workspace.query(
                Entry, partition(self._run), LOG, after=Entry.sort(known.through), limit=last - known.through
            )
            added = [item for entry in entries for item in entry.added.get(key, ())]
            known = KnownList(last, (*known.items, *added))
            self._lists.put(identity, known)
        return list(known.items)

    def _base(self, slot: Slot) -> Json:
        return slot.value if slot.blob is None else self._workspace.get_value(slot.blob)
