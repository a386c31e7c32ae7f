"""Brings stored JSON from the format that it was written in up to the current one, a step at a time.

A record is upgraded when it is read, and is stored in the new format when it is next saved. Never change a
released step, or a record's kind or address. To change a record's fields, raise its `FORMAT` and add a step
to its `UPGRADES`, as `Bookmark` does in `tests/store/test_upgrades.py`. For other changes:

- A part that several records hold: raise the `FORMAT` of each record.
- What an `Indexed` record lists: raise its `FORMAT`. Its next save writes all of its entries.
- SQLite's tables: add to `STEPS` in `store/sqlite/schema.py`. The steps run in one transaction.
- DynamoDB's attributes: add only optional ones.
- The export file's lines: raise `FORMAT` and add to `UPGRADES` in `store/backup/file.py`.
- A node's keys: do the same in `engine/trees/definition.py`, unless the key is new and optional. Stored
  trees keep their digests, and the step must keep node ids.
- What a running node remembers: raise the `FORMAT` of `run-entry`, and upgrade its `state`.
- An audit entry: add a field with a default, and never change that default. The hash leaves out a field at
  its default, so old seals still verify.
- Settings, or the arguments of an action, effect, tool or task: only widen them. An approval is bound to the
  stored arguments, so they are never rewritten. For any other change, add a new name and keep the old one.
- A marker in a comment, or a key file: add a new form, such as `heeler-memory:v2`, and keep reading the old.

`tests/released/` holds what each release stored. Tests open each sample on both stores, continue its work,
and fail on a change that these rules forbid. `tests/released/story.py` must leave a record of each new kind.
"""

from collections.abc import Callable, Sequence

from heeler.core.values import Json

Upgrades = Sequence[Callable[[Json], Json]]
"""The first leads from format 1 to 2, the next from 2 to 3, and so on. A released one is never changed."""


def check_upgrades(name: str, format: int, upgrades: Upgrades) -> None:
    """For import time, so that a format without a way up to it is never written."""
    if len(upgrades) != format - 1:
        raise TypeError(
            f"{name} has FORMAT {format}, so its UPGRADES needs one step for each older format: "
            f"{format - 1}, not {len(upgrades)}."
        )


def upgraded(data: Json, format: int, upgrades: Upgrades) -> Json:
    for step in upgrades[format - 1 :]:
        data = step(data)
    return data


def unchanged(data: Json) -> Json:
    """Upgrade to a format that only takes more, such as a new field with a default."""
    return data
