"""Data of an older format is upgraded when it is read, and data of a newer one is refused."""

import sqlite3
from contextlib import closing

import pytest

from heeler.core.values import digest
from heeler.engine.actions.records import AuditEntry
from heeler.engine.trees import definition
from heeler.engine.trees.loader import load_tree
from heeler.store.backup import file as backup_file
from heeler.store.backup.export import export
from heeler.store.backup.restore import restore
from heeler.store.encoding import UnreadableRecord
from heeler.store.records import Address, Indexed, Record, Save
from heeler.store.sqlite import schema
from heeler.store.sqlite.database import Database
from heeler.store.sqlite.table import SqliteTable
from heeler.store.table import Item, Key, Put, StoreError
from heeler.store.workspace import Workspace
from tests.store.opened import (
    backends,  # noqa: F401
    on_every_backend,
)
from tests.store.writers import count


class FirstBookmark(Record):
    KIND = "bookmark"

    pull: str
    note: str

    @property
    def address(self):
        return Address("bookmarks", self.pull)


def split_pull(old):
    repo, number = old.pop("pull").split("#")
    return {**old, "repo": repo, "number": int(number)}


def allow_many_notes(old):
    return {"notes": [old.pop("note")], **old}


class Bookmark(Record):
    KIND = "bookmark"
    FORMAT = 3
    UPGRADES = (split_pull, allow_many_notes)

    repo: str
    number: int
    notes: tuple[str, ...]

    @property
    def address(self):
        return Address("bookmarks", f"{self.repo}#{self.number}")


OLD = FirstBookmark(pull="a/b#7", note="Look")
NEW = Bookmark(repo="a/b", number=7, notes=("Look",))


@pytest.fixture
def store(backends):  # noqa: F811
    return backends


@pytest.fixture
def workspace(store):
    return Workspace(store)


def exported(store, folder):
    with (folder / "out").open("wb") as file:
        export(store, file, scan_is_snapshot=True, needs=lambda _: ())
    return folder / "out"


@on_every_backend
@pytest.mark.parametrize("note", ["cut \ud83d", "é" * 70_000], ids=["inline", "blob"])
def test_an_old_record_is_upgraded_when_read_and_rewritten_only_when_saved(workspace, note):
    workspace.commit([Save(OLD.but(note=note))])
    before = workspace.item(OLD.address)
    assert before.data.startswith("blob:") == (len(note) > 100)
    read = workspace.get(Bookmark, OLD.address)
    assert [read] == workspace.query(Bookmark, "bookmarks") == [NEW.but(notes=(note,), version=1)]
    assert workspace.item(OLD.address) == before
    workspace.commit([Save(read)])
    assert workspace.item(OLD.address).format == 3
    assert workspace.get(Bookmark, OLD.address) == read.saved()
    with pytest.raises(UnreadableRecord, match=r"format 3.* up to 1.*upgrade this one"):
        workspace.get(FirstBookmark, OLD.address)


def test_only_the_steps_from_the_stored_format_on_are_taken(workspace, store):
    data = '{"repo": "a/b", "number": 7, "note": "Look"}'
    store.table.commit([Put(Item(Key("default", *OLD.address), "bookmark", 2, data))])
    assert workspace.get(Bookmark, OLD.address) == NEW.saved()


def test_a_record_that_a_step_cannot_take_is_named_and_not_quoted(workspace):
    workspace.commit([Save(FirstBookmark(pull="a/b#seven", note="private"))])
    with pytest.raises(UnreadableRecord, match=r"bookmarks/a/b#seven .* from format 1 .* ValueError\.$"):
        workspace.query(Bookmark, "bookmarks")


@pytest.mark.parametrize("format", [2, 4])
def test_a_format_without_its_step_fails_when_the_class_is_made(format):
    with pytest.raises(TypeError, match=f"Hasty has FORMAT {format}, so its UPGRADES needs"):

        class Hasty(Bookmark):
            FORMAT = format


class FirstShelf(Indexed):
    KIND = "shelf"

    note: str = "Look"

    @property
    def address(self):
        return Address("shelf", "shelf")

    def entries(self):
        return [OLD.but(note=self.note)]


class Shelf(FirstShelf):
    FORMAT = 2
    UPGRADES = (dict,)

    def entries(self):
        return [NEW, NEW.but(number=8)]


def test_saving_an_upgraded_record_writes_the_index_entries_that_its_old_format_lacked(workspace):
    workspace.commit([Save(FirstShelf())])
    assert workspace.query(Bookmark, "bookmarks") == [NEW.saved()]
    workspace.commit([Save(workspace.get(Shelf, Shelf().address))])
    assert [item.format for item in workspace.items("bookmarks", "", 9)] == [3, 3]


def test_an_index_entry_of_a_newer_format_is_not_overwritten(workspace):
    workspace.commit([Save(NEW)])
    with pytest.raises(UnreadableRecord, match="A newer Heeler"):
        workspace.commit([Save(FirstShelf())])
    assert workspace.get(Bookmark, NEW.address) == NEW.saved()


@on_every_backend
def test_an_import_takes_older_records_and_refuses_newer_ones(workspace, store, tmp_path):
    workspace.commit([Save(OLD)])
    restore(store, exported(store, tmp_path), {"bookmark": Bookmark}, overwrite=True)
    workspace.commit([Save(workspace.get(Bookmark, OLD.address))])
    newer = exported(store, tmp_path)
    workspace.commit([Save(NEW.but(number=8))])
    with pytest.raises(backup_file.BadBackup, match='"bookmark" records in format 3'):
        restore(store, newer, {"bookmark": FirstBookmark}, overwrite=True)
    assert [one.number for one in workspace.query(Bookmark, "bookmarks")] == [7, 8]


def test_an_older_export_file_goes_through_the_steps(workspace, store, tmp_path, monkeypatch):
    workspace.commit([Save(OLD)])
    older = exported(store, tmp_path)
    monkeypatch.setattr(backup_file, "FORMAT", 2)
    monkeypatch.setattr(backup_file, "UPGRADES", [lambda line: {"item": {**line["item"], "failures": 5}}])
    assert [item.failures for item in backup_file.read_backup(older)] == [5]
    assert [item.failures for item in backup_file.read_backup(exported(store, tmp_path))] == [0]


def test_an_older_definition_is_built_upgraded_and_keeps_the_digest_that_runs_name(monkeypatch):
    stored = load_tree('return BT.tree("old", { BT.always_succeed() })', origin="t").to_json()
    stored["outline"] = stored.pop("tree")
    monkeypatch.setattr(definition, "FORMAT", 2)
    monkeypatch.setattr(definition, "UPGRADES", [lambda old: {"tree": old.pop("outline"), **old}])
    read = definition.Definition.from_json(stored)
    assert (read.name, read.digest, read.to_json()) == ("old", digest(stored), stored)


def test_an_audit_entry_keeps_its_hash_when_a_field_is_added_and_the_field_is_covered():
    class Later(AuditEntry):
        device: str = ""

    fields = dict.fromkeys(AuditEntry.model_fields, "") | {"number": 1, "at": 1.0, "erased": None}
    assert Later(**fields).hash == AuditEntry(**fields).hash != Later(**fields, device="phone").hash


def schema_of(path):
    with closing(sqlite3.connect(path)) as connection:
        [(version,)] = connection.execute("PRAGMA user_version")
        return version, {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}


def test_an_older_database_takes_every_later_step_or_none(tmp_path, monkeypatch):
    path, released = tmp_path / "heeler.db", schema.STEPS
    with closing(Database(path, synchronous="OFF")) as database:
        count(SqliteTable(database))
    version, names = schema_of(path)
    first = ("CREATE TABLE extra (a)",)
    monkeypatch.setattr(schema, "STEPS", (*released, first, ("DROP TABLE missing",)))
    with pytest.raises(StoreError, match="missing"):
        Database(path)
    assert schema_of(path) == (version, names)
    monkeypatch.setattr(schema, "STEPS", (*released, first, ("CREATE INDEX by_a ON extra (a)",)))
    with closing(Database(path, synchronous="OFF")) as database:
        assert count(SqliteTable(database)) == 2
    assert schema_of(path) == (version + 2, names | {"extra", "by_a"})
