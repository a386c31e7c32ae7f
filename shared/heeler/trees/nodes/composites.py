"""Nodes that run their children in order, and remember their place."""

from typing import ClassVar

from heeler.trees.messages import Status
from heeler.trees.nodes.base import Children, Name, Node
from heeler.trees.turn import Turn


class _InOrder(Node):
    takes = Children.MANY
    goes_on_after: ClassVar[Status]

    def tick(self, turn: Turn) -> Status:
        memory, children, goes_on_after = turn.progress.memory, self.children, self.goes_on_after
        for place in range(memory.pop(self.id, 0), len(children)):
            status = children[place].tick(turn)
            if status is not goes_on_after:
                if status is Status.RUNNING:
                    memory[self.id] = place
                return status
        return goes_on_after


class Sequence(_InOrder):
    goes_on_after = Status.SUCCESS


class Selector(_InOrder):
    goes_on_after = Status.FAILURE


class Tree(Node):
    takes = Children.ONE

    name: Name
    standing: bool = False

    @property
    def child(self) -> Node:
        return self.children[0]

    def tick(self, turn: Turn) -> Status:
        return self.child.tick(turn)
