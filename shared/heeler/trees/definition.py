"""A tree, checked and ready to tick. It is stored as JSON, and comes back without Lua."""

import json
from dataclasses import dataclass, field

from heeler.core import values
from heeler.core.values import Json
from heeler.trees.builder import build
from heeler.trees.errors import TreeError
from heeler.trees.nodes.base import Node
from heeler.trees.nodes.waiting import Wait

FORMAT = 1
"""Covers the JSON's shape and the way that node ids are derived from it, since runs remember those ids."""


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    standing: bool
    origin: str
    digest: str
    root: Node = field(repr=False, compare=False)
    signals: frozenset[str] = field(repr=False)
    """The names that its `wait` nodes listen for."""
    _text: str = field(repr=False)

    def to_json(self) -> Json:
        return json.loads(self._text)

    @classmethod
    def from_json(cls, data: Json) -> "Definition":
        try:
            if data["format"] > FORMAT:
                raise TreeError(
                    f"This tree is stored in format {data['format']}, and this version of Heeler "
                    f"reads up to format {FORMAT}. Upgrade Heeler."
                )
            text = values.canonical(data)
            tree = build(json.loads(text)["tree"], data["origin"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise TreeError(
                "This is not a stored tree, or it is damaged. Load its Lua file again."
            ) from error
        signals = frozenset(node.signal for node in tree.walk() if isinstance(node, Wait) and node.signal)
        return cls(tree.name, tree.standing, data["origin"], values.digest(data), tree.child, signals, text)
