"""What every table does alike."""

import math
from dataclasses import replace

import pytest

from heeler.store.limits import item_size
from heeler.store.table import (
    ABSENT,
    MAX_COMMIT_WRITES,
    MAX_ITEM_BYTES,
    MAX_PARTITION_BYTES,
    MAX_SORT_BYTES,
    Check,
    Conflict,
    Delete,
    Due,
    Item,
    Key,
    LimitExceeded,
    Put,
)

KEY = Key("w", "p", "s")
ODD = [
    "#",
    "%",
    "%23",
    "_",
    "\0",
    "a\0b",
    "a",
    "A",
    "a#b",
    "a/b",
    " ",
    "é",
    "e\u0301",
    "\uffff",
    "😀",
    "\U0010ffff",
]


@pytest.fixture
def table(backend):
    return backend.table


def item(key=KEY, data="{}", **fields):
    return Item(Key("w", "p", key) if isinstance(key, str) else key, "note", 1, data, **fields)


def store(table, *items):
    for one in items:
        table.commit([Put(one)])


def sorts(found):
    return [one.key.sort for one in found]


@pytest.fixture(params=["alone", "with others"])
def commit(request, table):
    """A lone write and a transaction take different paths on AWS."""
    others = [] if request.param == "alone" else [Check(Key("w", "p", "other"), ABSENT)]
    return lambda write: table.commit([*others, write])


def test_an_item_never_stored_is_none(table):
    assert table.get(KEY) is None


def test_every_field_comes_back_with_the_next_version(table, commit):
    full = Item(KEY, "run", 3, "a\0é😀", due_at=1.5, failures=2, expires_at=4e9 + 0.25)
    commit(Put(full))
    assert table.get(KEY) == replace(full, version=1)


def test_a_put_replaces_the_whole_item(table, commit):
    store(table, item(due_at=1, failures=2, expires_at=4e9))
    commit(Put(item(data="", version=1)))
    assert table.get(KEY) == item(data="", version=2)


@pytest.mark.parametrize("version", [ABSENT, 1, 3])
def test_a_write_at_another_version_conflicts(table, commit, version):
    store(table, item(), item(version=1))
    for write in (Put(item(data="new", version=version)), Delete(KEY, version), Check(KEY, version)):
        with pytest.raises(Conflict):
            commit(write)
    assert table.get(KEY) == item(version=2)


def test_a_write_that_expects_a_missing_item_conflicts(table, commit):
    for write in (Put(item(version=1)), Delete(KEY, 1), Check(KEY, 1)):
        with pytest.raises(Conflict):
            commit(write)
    assert table.get(KEY) is None


def test_a_delete_or_check_at_absent_passes_when_there_is_no_item(table, commit):
    commit(Delete(KEY, ABSENT))
    commit(Check(KEY, ABSENT))
    assert table.get(KEY) is None


def test_a_delete_removes_the_item(table, commit):
    store(table, item(due_at=1))
    commit(Delete(KEY, 1))
    assert table.get(KEY) is None
    assert list(table.due(2)) == []


def test_a_check_changes_nothing(table, commit):
    store(table, item())
    commit(Check(KEY, 1))
    assert table.get(KEY) == item(version=1)


def test_one_conflict_undoes_the_whole_commit(table):
    store(table, item("old"))
    with pytest.raises(Conflict, match="missing"):
        table.commit([Put(item("new")), Delete(Key("w", "p", "old"), 1), Check(Key("w", "p", "missing"), 1)])
    assert sorts(table.query("w", "p")) == ["old"]


def test_an_empty_commit_does_nothing(table):
    table.commit([])
    assert table.query("w", "p") == []


def test_an_expired_item_is_still_returned(table):
    store(table, item(expires_at=1))
    assert table.get(KEY).expires_at == 1


@pytest.mark.parametrize("reverse", [False, True])
def test_a_query_honours_every_prefix_start_and_limit(table, reverse):
    keys = ["a", "b", "b1", "b3", "c"]
    store(table, *map(item, keys))
    for prefix in ("", "b", "b1", "x"):
        for after in (None, "", "a", "b", "b1", "b2", "b9", "c", "z"):
            wanted = [key for key in sorted(keys, reverse=reverse) if key.startswith(prefix)]
            if after is not None:
                wanted = [key for key in wanted if (key < after if reverse else key > after)]
            for limit in (None, 0, 2):
                found = table.query("w", "p", prefix, after=after, limit=limit, reverse=reverse)
                assert sorts(found) == wanted[:limit], (prefix, after, limit)


def test_odd_sort_keys_order_by_their_bytes_and_match_only_their_own_prefix(table):
    store(table, *map(item, ODD))
    for prefix in ["", "a\0", *ODD]:
        wanted = sorted((key for key in ODD if key.startswith(prefix)), key=str.encode)
        assert sorts(table.query("w", "p", prefix)) == wanted


def test_odd_workspaces_and_partitions_never_mix(table):
    places = [(odd, "p") for odd in ODD] + [("w", odd) for odd in ODD]
    places += [("a", "b#p"), ("a%23b", "p"), ("a", "b\0p"), ("a", "#p"), ("a#", "p")]
    keys = [Key(*place, "s") for place in places]
    store(table, *(item(key, due_at=1) for key in keys))
    for key in keys:
        assert [found.key for found in table.query(key.workspace, key.partition)] == [key]
    assert sorted(due.key for due in table.due(1)) == sorted(keys)


def test_a_query_reads_on_past_a_megabyte(table):
    store(table, *(item(key, "x" * 390_000) for key in "abcdef"))
    assert sorts(table.query("w", "p")) == list("abcdef")
    assert sorts(table.query("w", "p", limit=5, reverse=True)) == list("fedcb")


def test_due_lists_what_is_due_by_now_oldest_first(table):
    store(table, item("now", due_at=10), item("later", due_at=10.001), item("never"))
    store(table, item(Key("other", "q", "old"), due_at=9), item("zero", due_at=0))
    assert list(table.due(10)) == [
        Due(Key("w", "p", "zero"), "note", 0),
        Due(Key("other", "q", "old"), "note", 9),
        Due(Key("w", "p", "now"), "note", 10),
    ]


def test_whatever_has_a_time_is_due_at_infinity(table):
    store(table, item("far", due_at=1e18), item("never"))
    assert sorts(table.due(math.inf)) == ["far"]


@pytest.mark.parametrize("time", [1_800_000_000.1234567, 0.1 + 0.2, 1e-7, 1e22, -1.5])
def test_a_time_is_kept_to_the_last_bit(table, time):
    store(table, item(due_at=time))
    assert table.get(KEY).due_at == time
    assert [due.due_at for due in table.due(time)] == [time]
    assert list(table.due(math.nextafter(time, -math.inf))) == []


def test_an_item_leaves_the_index_with_its_due_at(table):
    store(table, item(due_at=1), item(version=1))
    assert list(table.due(2)) == []


@pytest.mark.parametrize("work", ["nothing", "delete", "postpone"])
def test_due_reaches_each_item_once_across_pages_while_the_caller_commits(table, monkeypatch, work):
    monkeypatch.setattr("heeler.store.sqlite.table.DUE_PAGE", 2)
    monkeypatch.setattr("heeler.store.aws.dynamo_table.DUE_PAGE", 2)
    items = [item(f"{number:02}", due_at=number % 3) for number in range(30)]
    store(table, *items)
    seen = []
    for due in table.due(5):
        seen.append(due)
        if work == "delete":
            table.commit([Delete(due.key, 1)])
        elif work == "postpone":
            store(table, item(due.key, version=1, due_at=6))
    assert sorted(sorts(seen)) == sorts(items)
    assert [due.due_at for due in seen] == sorted(one.due_at for one in items)


def test_the_longest_key_and_the_longest_commit_are_taken(table):
    longest = Key("w", "p" * (MAX_PARTITION_BYTES - 2), "é" * (MAX_SORT_BYTES // 2))
    table.commit([Put(item(longest)), *(Put(item(str(n))) for n in range(MAX_COMMIT_WRITES - 1))])
    assert table.get(longest).version == 1
    assert len(table.query("w", "p")) == MAX_COMMIT_WRITES - 1


REFUSED = {
    "an item one byte too large": (
        [Put(item(data="x" * (MAX_ITEM_BYTES - item_size(item(data="")) + 1)))],
        "blob store",
    ),
    "an item too large in bytes only": ([Put(item(data="é" * (MAX_ITEM_BYTES // 2)))], "blob store"),
    "too many writes": ([Put(item(str(n))) for n in range(MAX_COMMIT_WRITES)], "101 writes"),
    "too many bytes": ([Put(item(str(n), "x" * 390_000)) for n in range(11)], "A commit takes"),
    "a key twice": ([Put(item()), Check(KEY, ABSENT)], "twice"),
    "NaN": ([Put(item(due_at=math.nan))], "due_at is nan"),
    "infinity": ([Put(item(expires_at=math.inf))], "expires_at is inf"),
    "a time too near zero": ([Put(item(due_at=1e-200))], "due_at is 1e-200"),
    "half a surrogate pair": ([Put(item(data="\ud83d"))], "surrogate"),
}


@pytest.mark.parametrize(("writes", "message"), REFUSED.values(), ids=REFUSED)
def test_a_commit_that_dynamodb_would_refuse_writes_nothing(table, writes, message):
    with pytest.raises(LimitExceeded, match=message):
        table.commit([Put(item("good")), *writes])
    assert table.query("w", "p") == []


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (Key("", "p", "s"), "workspace is empty"),
        (Key("w", "", "s"), "partition is empty"),
        (Key("w", "p", ""), "sort key is empty"),
        (Key("w", "p" * (MAX_PARTITION_BYTES - 1), "s"), "2049 bytes"),
        (Key("#" * 682, "pp", "s"), "2049 bytes"),
        (Key("w", "p", "é" * (MAX_SORT_BYTES // 2) + "s"), "1025 bytes"),
        (Key("\ud83d", "p", "s"), "surrogate"),
    ],
)
def test_a_bad_key_is_refused_by_reads_and_writes(table, key, message):
    with pytest.raises(LimitExceeded, match=message):
        table.get(key)
    with pytest.raises(LimitExceeded, match=message):
        table.commit([Delete(key, 1)])
    if key.sort:
        with pytest.raises(LimitExceeded, match=message):
            table.query(*key)
