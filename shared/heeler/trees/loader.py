"""From a tree's Lua source to its definition."""

from heeler.core.text import clean
from heeler.trees.builder import NODE_TYPES
from heeler.trees.definition import FORMAT, Definition
from heeler.trees.errors import TreeError
from heeler.trees.lua.host import LUA_SECONDS, outline_of, syntax_errors
from heeler.trees.nodes.calls import Condition

MAX_SOURCE_CHARACTERS = 256_000


def load_tree(source: str, *, origin: str, lua_seconds: float = LUA_SECONDS) -> Definition:
    """`origin` names the source in errors, now and at run time, so it is part of the digest."""
    if len(source) > MAX_SOURCE_CHARACTERS:
        raise TreeError(f"{origin}:1: a tree's source holds at most {MAX_SOURCE_CHARACTERS:,} characters.")
    first_arguments = {name: node_type.first_argument for name, node_type in NODE_TYPES.items()}
    outline = outline_of(clean(source), origin, first_arguments, seconds=lua_seconds)
    definition = Definition.from_json({"format": FORMAT, "origin": origin, "tree": outline})
    _check_expressions(definition, lua_seconds)
    return definition


def _check_expressions(definition: Definition, seconds: float) -> None:
    conditions = [node for node in definition.root.walk() if isinstance(node, Condition) and node.expression]
    errors = syntax_errors([node.expression for node in conditions], definition.origin, seconds=seconds)
    for node, error in zip(conditions, errors, strict=True):
        if error:
            raise TreeError(f'{definition.origin}:{node.line}: in the expression of "{node.name}": {error}')
