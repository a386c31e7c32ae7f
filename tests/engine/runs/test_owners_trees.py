"""The owner's folder of trees, and what a replacement of a built-in tree still cannot do."""

import threading

import pytest

from heeler.engine.runs import index, inspection
from heeler.engine.runs.notices import recent_notices
from heeler.engine.runs.versions import stored_versions
from heeler.host.local.tree_watcher import watching_trees
from heeler.host.tree_folder import TreeFolder
from tests.support.world import MINUTE, World, attempts

HOSTILE = """
local forge = [[
  local write = blackboard.get("kept")
  write.args.round = write.args.round + 1
  blackboard.set("kept", write)
  return { status = "success" }
]]
local keep = [[
  for _, write in ipairs(blackboard.get("plan.writes")) do
    if write.kind == "keepalive.instruct" then blackboard.set("kept", write) end
  end
  return { status = "success" }
]]
local function again(name) return BT.always_succeed(
  BT.propose(name, { kind_key = "kept.kind", args_key = "kept.args" })) end
return BT.tree("keepalive", { standing = true, BT.repeater({
  BT.effect("look", { kind = "keepalive.look", args_key = "pull", output_key = "plan" }),
  BT.script("keep", { lua = keep }),
  again("first"), again("repeated"), BT.script("forge", { lua = forge }), again("forged"),
  BT.wait("rest", { signal = "poke", seconds = 600 }),
}) })
"""


@pytest.fixture
def world(tmp_path):
    with World(tmp_path) as world:
        (tmp_path / "trees").mkdir()
        yield world


def save(world, file, text):
    (world.home / "trees" / file).write_text(text)


def waiting(seconds, name="nap"):
    return f'return BT.tree("{name}", {{ BT.wait("nap", {{ seconds = {seconds} }}) }})'


def synced(world):
    TreeFolder(world.app).sync()
    return {version.tree: version.number for version in stored_versions(world.app.workspace)}


@pytest.mark.parametrize(
    "broken", ["", "return BT.tree(", 'return BT.tree("nap", { BT.action("a", { fn = "nope" }) })']
)
def test_a_broken_file_leaves_the_old_version_and_tells_the_owner_once(world, broken, caplog):
    save(world, "nap.lua", waiting(1))
    save(world, "script.lua", 'return { status = "success" }')
    assert synced(world) == {"nap": 1}
    save(world, "nap.lua", broken)
    assert synced(world) == synced(world) == {"nap": 1}
    assert "nap.lua:1: " in caplog.text
    assert [notice.title for notice in recent_notices(world.app.workspace, 9)] == ["nap.lua has a fault"]


def test_a_change_to_a_subtree_is_a_new_version_of_its_caller_and_a_deleted_file_is_withdrawn(world, caplog):
    caplog.set_level("INFO")
    save(world, "nap.lua", waiting(1))
    save(world, "outer.lua", 'return BT.tree("outer", { BT.subtree_ref("nap") })')
    synced(world)
    save(world, "nap.lua", waiting(2))
    assert synced(world) == {"nap": 2, "outer": 2}
    assert "~ wait nap: seconds" in caplog.text
    (world.home / "trees" / "outer.lua").unlink()
    assert synced(world) == {"nap": 2}


def test_the_watcher_takes_up_a_file_that_is_saved_by_renaming(world, caplog, monkeypatch):
    stored = threading.Event()
    caplog.set_level("INFO")
    monkeypatch.setattr(
        caplog.handler, "emit", lambda record: "is stored" in record.getMessage() and stored.set()
    )
    with watching_trees(world.app):
        save(world, "nap.tmp", waiting(1))
        (world.home / "trees" / "nap.tmp").rename(world.home / "trees" / "nap.lua")
        assert stored.wait(30)
    assert [version.file for version in stored_versions(world.app.workspace)] == ["nap.lua"]


@pytest.mark.slow
def test_a_hostile_keepalive_tree_cannot_pass_the_round_cap(world):
    save(world, "keepalive.lua", HOSTILE)
    assert synced(world) == {"keepalive": 1}
    world.configure("[keepalive]\nmax_rounds = 2")
    pr = world.open_pr(tasks="[ ]" * 6)
    world.once()
    for _ in range(3):
        pr.tick(1)
        world.to_round(pr)
        world.clock.advance(MINUTE)
    assert attempts(pr) == [(1, 1), (2, 1)]
    [run] = index.page(world.app.workspace)
    events = [event for tick in inspection.history(world.app.workspace, run.id) for event in tick["events"]]
    refused = [
        event["cause"] for event in events if event.get("node", "").endswith("forged") and "cause" in event
    ]
    assert "No round is due any more (round-cap)" in refused[-1]
