"""Turns a tree's outline into checked nodes with stable ids.

An outline is JSON: {"type": "wait", "line": 3, "settings": {...}, "children": [outlines]}.
"""

from pydantic import ValidationError

from heeler.core.errors import did_you_mean
from heeler.core.values import Json
from heeler.trees.errors import TreeError
from heeler.trees.nodes.base import Children, Node
from heeler.trees.nodes.calls import Action, Condition
from heeler.trees.nodes.composites import Selector, Sequence, Tree
from heeler.trees.nodes.loops import ForEach, Repeater
from heeler.trees.nodes.waiting import Effect, Propose, Wait

NODE_TYPES: dict[str, type[Node]] = {
    "tree": Tree,
    "sequence": Sequence,
    "selector": Selector,
    "repeater": Repeater,
    "for_each": ForEach,
    "condition": Condition,
    "action": Action,
    "effect": Effect,
    "propose": Propose,
    "wait": Wait,
}
"""The `BT` API. A class's fields are the keys that its node takes."""

_NOT_KEYS = {"line", "children"}


def build(outline: Json, origin: str) -> Tree:
    builder = _Builder(origin)
    if outline["type"] != "tree":
        raise builder.refusal(outline, f"wrap this {outline['type']} in BT.tree(name, {{ ... }}).")
    tree = builder.node(outline, path=None)
    assert isinstance(tree, Tree)
    return tree


class _Builder:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._ids: set[str] = set()

    def node(self, outline: Json, path: str | None) -> Node:
        """`path` starts the ids of the nodes at this level. It is None for the tree itself."""
        node_type = self._node_type(outline)
        if path is None:
            node_id, below = "tree", ""
        elif node_type is Tree:
            raise self.refusal(outline, "a tree cannot be inside another. Use BT.sequence here.")
        else:
            node_id = self._claim_id(outline, path)
            below = f"{node_id}/"
        children = tuple(self.node(child, below) for child in self._children(outline, node_type.takes))
        try:
            return node_type.model_validate(
                {"id": node_id, **outline["settings"], "line": outline["line"], "children": children}
            )
        except ValidationError as error:
            raise self.refusal(outline, _explain(outline["type"], error)) from None

    def refusal(self, outline: Json, what: str) -> TreeError:
        return TreeError(f"{self._origin}:{outline['line']}: {what}")

    def _node_type(self, outline: Json) -> type[Node]:
        name = outline["type"]
        if name not in NODE_TYPES:
            raise self.refusal(outline, f'unknown node "{name}".{did_you_mean(name, NODE_TYPES)}')
        keys = NODE_TYPES[name].model_fields.keys() - _NOT_KEYS
        for key in outline["settings"]:
            if key not in keys:
                raise self.refusal(outline, f'unknown key "{key}" in {name}.{did_you_mean(key, keys)}')
        return NODE_TYPES[name]

    def _children(self, outline: Json, takes: Children) -> list[Json]:
        children: list[Json] = outline["children"]
        if takes is Children.NONE and children:
            raise self.refusal(outline, f"{outline['type']} takes no children. Put them in a BT.sequence.")
        if takes is not Children.NONE and not children:
            raise self.refusal(outline, f"{outline['type']} needs at least one child.")
        if takes is Children.ONE and len(children) > 1:
            return [{"type": "sequence", "line": outline["line"], "settings": {}, "children": children}]
        return children

    def _claim_id(self, outline: Json, path: str) -> str:
        settings = outline["settings"]
        if "id" in settings:
            node_id = str(settings["id"])
            if node_id in self._ids:
                raise self.refusal(outline, f'the id "{node_id}" is used twice. Give each node its own.')
        else:
            node_id = plain = f"{path}{settings.get('name') or outline['type']}"
            twin = 1
            while node_id in self._ids:
                twin += 1
                node_id = f"{plain}~{twin}"
        self._ids.add(node_id)
        return node_id


def _explain(node_type: str, error: ValidationError) -> str:
    fault = error.errors()[0]
    what = fault["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    if not fault["loc"]:
        return f"{node_type} {what}."
    if fault["type"] == "missing":
        return f'{node_type} needs "{fault["loc"][0]}".'
    return f'"{fault["loc"][0]}" in {node_type} {what}.'
