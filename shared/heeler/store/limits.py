"""The checks that every table makes before it reads or writes, so that nothing works only locally."""

from collections.abc import Sequence

from heeler.store.table import (
    MAX_COMMIT_BYTES,
    MAX_COMMIT_WRITES,
    MAX_ITEM_BYTES,
    MAX_PARTITION_BYTES,
    MAX_SORT_BYTES,
    Item,
    Key,
    LimitExceeded,
    Put,
    Write,
)

ITEM_OVERHEAD = 128
"""Bytes allowed for an item's attribute names and numbers."""

_SHORT = MAX_PARTITION_BYTES // 4
"""So many ASCII characters fit any part of a key, even if all of them are escaped."""

# The range of DynamoDB's numbers.
SMALLEST_NUMBER = 1e-130
LARGEST_NUMBER = 9e125


def partition_key(workspace: str, partition: str) -> str:
    """The two as one string. The first "#" always ends the workspace, so no two pairs give the same."""
    return f"{workspace.replace('%', '%25').replace('#', '%23')}#{partition}"


def check_key(key: Key) -> None:
    check_query(key.workspace, key.partition, key.sort, None)
    if not key.sort:
        raise LimitExceeded(f"{_name(key)}: the sort key is empty. Every part of a key needs a value.")


def check_query(workspace: str, partition: str, prefix: str, after: str | None) -> None:
    texts = workspace + partition + prefix + (after or "")
    if workspace and partition and len(texts) <= _SHORT and texts.isascii():
        return
    key = Key(workspace, partition, prefix)
    if not workspace or not partition:
        part = "partition" if workspace else "workspace"
        raise LimitExceeded(f"{_name(key)}: the {part} is empty. Every part of a key needs a value.")
    for what, text, most in (
        ("the workspace and partition take", partition_key(workspace, partition), MAX_PARTITION_BYTES),
        ("the sort key takes", prefix, MAX_SORT_BYTES),
        ("the sort key to go on from takes", after or "", MAX_SORT_BYTES),
    ):
        if (size := _size(key, text)) > most:
            raise LimitExceeded(
                f"{_name(key)}: {what} {size} bytes; the limit is {most}. Use a shorter name."
            )


def check_commit(writes: Sequence[Write]) -> None:
    if len(writes) > MAX_COMMIT_WRITES:
        raise LimitExceeded(f"A commit has {len(writes)} writes; the limit is {MAX_COMMIT_WRITES}. Split it.")
    seen: set[Key] = set()
    total = 0
    for write in writes:
        check_key(write.key)
        if write.key in seen:
            raise LimitExceeded(f"{_name(write.key)}: the key is in one commit twice. Merge the two writes.")
        seen.add(write.key)
        if isinstance(write, Put):
            _check_item(write.item)
        total += item_size(write.item) if isinstance(write, Put) else _key_size(write.key)
    if total > MAX_COMMIT_BYTES:
        raise LimitExceeded(f"A commit takes {total} bytes; the limit is {MAX_COMMIT_BYTES}. Split it.")


def item_size(item: Item) -> int:
    """Never less than DynamoDB counts."""
    return _key_size(item.key) + _size(item.key, item.kind) + _size(item.key, item.data) + ITEM_OVERHEAD


def _check_item(item: Item) -> None:
    if (size := item_size(item)) > MAX_ITEM_BYTES:
        raise LimitExceeded(
            f"{_name(item.key)}: the item takes {size} bytes; the limit is {MAX_ITEM_BYTES}. "
            "Keep large values in the blob store."
        )
    for field, time in (("due_at", item.due_at), ("expires_at", item.expires_at)):
        if time and not SMALLEST_NUMBER <= abs(time) <= LARGEST_NUMBER:
            raise LimitExceeded(f"{_name(item.key)}: {field} is {time}. Give seconds since 1970, or None.")


def _key_size(key: Key) -> int:
    return _size(key, partition_key(key.workspace, key.partition)) + _size(key, key.sort)


def _size(key: Key, text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise LimitExceeded(
            f"{_name(key)}: the text holds half of a surrogate pair, which UTF-8 cannot store. Escape it."
        ) from None


def _name(key: Key) -> str:
    return "Item " + "/".join(repr(part if len(part) <= 60 else f"{part[:60]}…") for part in key)
