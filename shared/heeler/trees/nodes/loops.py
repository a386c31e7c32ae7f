"""Nodes that run their child again and again. Both give way, so that a tick always ends."""

from typing import Self

from pydantic import NonNegativeInt, model_validator

from heeler.trees.errors import TreeError
from heeler.trees.messages import Status
from heeler.trees.nodes.base import Children, Key, Node, Path
from heeler.trees.plain import kind_of
from heeler.trees.turn import Progress, Turn

MAX_WORK = 200
"""After this many leaves and items in one tick, a for_each leaves its next item to the next tick."""


class Repeater(Node):
    """Remembers [iterations done, whether one is under way]."""

    takes = Children.ONE

    times: NonNegativeInt | None = None
    until_fail: bool = False

    def tick(self, turn: Turn) -> Status:
        if self.times == 0:
            return Status.SUCCESS
        memory = turn.progress.memory
        done, _ = memory.pop(self.id, (0, False))
        status = self.children[0].tick(turn)
        if status is Status.FAILURE:
            return Status.SUCCESS if self.until_fail else status
        if status is Status.SUCCESS:
            if self.times is not None:
                done += 1
            if done == self.times:
                return status
            turn.wake(turn.now)
        memory[self.id] = [done, status is Status.RUNNING]
        return Status.RUNNING

    def is_between_iterations(self, progress: Progress) -> bool:
        return self.id in progress.memory and not progress.memory[self.id][1]


class ForEach(Node):
    """Remembers [the item's place, whether it is under way]. The list stays on the blackboard."""

    takes = Children.ONE
    first_argument = "key"

    key: Path
    item_key: Key = "item"

    @model_validator(mode="after")
    def _keeps_its_list(self) -> Self:
        if self.key.split(".")[0] == self.item_key:
            raise ValueError(f'would overwrite "{self.key}" with its own items. Choose another "item_key"')
        return self

    def tick(self, turn: Turn) -> Status:
        memory = turn.progress.memory
        place, under_way = memory.pop(self.id, (0, False))
        while True:
            if not under_way and (status := self._begin(turn, place)) is not None:
                break
            status = self.children[0].tick(turn)
            under_way = status is Status.RUNNING
            if status is not Status.SUCCESS:
                break
            place += 1
        if status is Status.RUNNING:
            memory[self.id] = [place, under_way]
        return status

    def _begin(self, turn: Turn, place: int) -> Status | None:
        """Puts the item on the blackboard, or else gives the status with which to stop."""
        try:
            items = turn.blackboard.peek(self.key)
            if not isinstance(items, list):
                raise TreeError(f'"{self.key}" is {kind_of(items)}, and for_each needs a list.')
            if place >= len(items):
                return Status.SUCCESS
            if turn.work >= MAX_WORK:
                turn.wake(turn.now)
                return Status.RUNNING
            turn.work += 1
            turn.blackboard.set(self.item_key, items[place])
        except TreeError as error:
            turn.blackboard.raise_store_error()
            return self.fail(turn, str(error), fault=True)
        return None
