import sqlite3
from contextlib import closing

import pytest

from heeler.engine.runs.work import SetAside
from heeler.store.encoding import UnreadableRecord
from heeler.store.packing import pack, unpack
from heeler.store.records import Address, Save
from tests.support.world import World

TEXT = '{"run":"octo/repo#1/1","events":[' + '{"type":"tree.tick.start"},' * 10 + '"✅"]}'
STORED = bytes.fromhex("78bb5ab3a87e8365f67c60e2d407252a65437d43257202744448293d9ad30accaa0046ed6d1e")


def test_what_was_once_packed_can_always_be_read():
    """This fails if the dictionary is changed."""
    assert unpack(STORED) == TEXT


@pytest.mark.parametrize("text", ["", "short", "\0" * 300, "✅é" * 300, TEXT, TEXT * 100])
def test_text_comes_back_as_it_was_and_never_takes_more_room(text):
    packed = pack(text)
    assert unpack(packed) == text
    assert packed == text or len(packed) < len(text.encode())


@pytest.mark.parametrize("damage", [STORED[:-1], STORED[:-1] + b"\0", b"", b"junk"])
def test_damaged_bytes_make_only_their_own_record_unreadable(tmp_path, damage):
    with World(tmp_path) as world:
        workspace = world.app.workspace
        bad, good = (SetAside(target=Address(name, "s"), error="long " * 100) for name in "ab")
        workspace.commit([Save(bad), Save(good)])
        with closing(sqlite3.connect(tmp_path / "heeler.db")) as file, file:
            assert file.execute("SELECT DISTINCT typeof(data) FROM items").fetchall() == [("blob",)]
            file.execute("UPDATE items SET data = ? WHERE sort_key = ?", (damage, bad.address.sort))

        assert len(workspace.items("set-aside", "", 10)) == 2
        assert workspace.get(SetAside, good.address) == good.saved()
        with pytest.raises(UnreadableRecord, match="is damaged"):
            workspace.get(SetAside, bad.address)
