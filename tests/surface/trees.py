"""The Lua API, and all that a tree may name."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from lupa.lua54 import LuaRuntime, lua_type

from heeler.trees.catalogue import keys_of, node_types
from heeler.trees.luals import definitions
from tests.e2e.world import World
from tests.surface.schemas import need, takes
from tests.surface.source import PACKAGE


def facts():
    yield from nodes()
    yield from _library()
    with TemporaryDirectory() as folder, World(Path(folder)) as world:
        yield from _named(world.app)


def nodes():
    for name, node in node_types().items():
        subject, schema = f"BT.{name}", node.model_json_schema()
        yield f"{subject}: has children ({node.takes.name.lower()})"
        yield f"{subject}: takes a bare string as {node.first_argument}"
        if node.number_argument:
            yield f"{subject}: takes a bare number as {node.number_argument}"
        for key in keys_of(node):
            yield need(
                f"{subject} > {key}", key != "id" and key in schema["required"]
            )  # the loader gives ids
            yield from takes(f"{subject} > {key}", schema["properties"][key], schema)
        yield from (f"{subject} > {alias}: stands for {key}" for alias, key in node.aliases.items())
        yield from (f"{subject} > {key}: is a shorthand" for key in node.shorthands)


def _library():
    """The standard names that the sandbox has, and what Heeler adds to them beside the nodes."""
    names = LuaRuntime().execute((PACKAGE / "trees/lua/library.lua").read_text())
    for name, value in names.items():
        members = [f"{name}.{member}" for member in value] if lua_type(value) == "table" else [name]
        yield from (f"Lua {member}: exists" for member in members)
    added = definitions().partition("---@class BT.tree")[0]
    yield from (
        f"Lua {name}: exists" for name in re.findall(r"^(?:function )?([\w.]+)(?: =|\()", added, re.M)
    )
    for name, signature in re.findall(r"@field (\w+) (fun.*)", added):
        yield f"Lua blackboard.{name}: is {signature}"
    for name in re.findall(r"(\w+)\??:", re.search(r"@type (\{.*)\ncontext", added)[1]):
        yield f"Lua context: has {name}"


def _named(app):
    engine = app.engine
    yield from (f"tree {name}: is built in" for name in engine.runs.catalogue.names(app.workspace))
    yield from (f"leaf {name}: is built in" for name in engine.leaves)
    yield from (f"effect {name}: is built in" for name in engine.effects.names)
    yield from (f"action {kind.name}: has {kind.risk} risk" for kind in engine.conveyor.proposals.kinds)
    for tool in engine.tools.all():
        yield f"tool {tool.name}: is a {tool.risk}"
        yield from takes(f"tool {tool.name}", tool.arguments.model_json_schema())
