"""The Python functions that a tree names with `fn`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from heeler.core.values import Json
from heeler.trees.blackboard import Blackboard
from heeler.trees.messages import Status


@dataclass(slots=True)
class LeafContext:
    blackboard: Blackboard
    now: float
    args: Json


Leaf: TypeAlias = Callable[[LeafContext], Status | bool]
"""Pure: it reads and writes only its context, since a step that loses a race is ticked again."""

Leaves: TypeAlias = Mapping[str, Leaf]
