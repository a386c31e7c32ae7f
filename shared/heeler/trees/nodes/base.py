"""What all nodes share: their settings' types, their life cycle, and how they report."""

from abc import abstractmethod
from collections.abc import Iterator
from enum import Enum, auto
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from heeler.trees.errors import TreeError
from heeler.trees.messages import Cancellation, Status
from heeler.trees.turn import Progress, Turn

_MAX_CAUSE = 500


def _without_dots(key: str) -> str:
    if "." in key:
        raise ValueError("is written to, so it should be a plain key, without dots")
    return key


def _without_gaps(path: str) -> str:
    if not all(path.split(".")):
        raise ValueError('should be a key or a dotted path, such as "plan.writes"')
    return path


Name = Annotated[str, Field(min_length=1, max_length=200)]
Key = Annotated[Name, AfterValidator(_without_dots)]
Path = Annotated[Name, AfterValidator(_without_gaps)]


class Children(Enum):
    NONE = auto()
    ONE = auto()
    """Several are put in a sequence."""
    MANY = auto()


class Node(BaseModel):
    """Holds nothing of any run. While it is running, what it must remember is in the turn's progress."""

    model_config = ConfigDict(frozen=True, strict=True, defer_build=True)

    takes: ClassVar[Children] = Children.NONE
    first_argument: ClassVar[str] = "name"
    """The key that may be given without its name, as in BT.wait("rest", ...)."""

    id: Annotated[str, Field(min_length=1)]
    line: int
    children: tuple["Node", ...]
    name: Name | None = None
    description: str | None = None

    @abstractmethod
    def tick(self, turn: Turn) -> Status:
        """Leaves no memory of itself or its children, unless it returns RUNNING."""

    def halt(self, progress: Progress) -> list[Cancellation]:
        """Forgets its place, and returns the requests that it and its children were waiting on."""
        progress.memory.pop(self.id, None)
        return [request for child in self.children for request in child.halt(progress)]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def fail(self, turn: Turn, cause: str, *, fault: bool = False) -> Status:
        """A fault is a mistake in the tree or its code, as opposed to an answer of no."""
        at, cause = f"{turn.origin}:{self.line}", cause[:_MAX_CAUSE]
        turn.events.append({"type": "node.failed", "node": self.id, "at": at, "cause": cause, "fault": fault})
        turn.last_failure = f'{at}: "{self.name or self.id}" failed: {cause}'
        return Status.FAILURE

    def _one_of(self, first: str, second: str, *, required: bool) -> None:
        given = [key for key in (first, second) if key in self.model_fields_set]
        if len(given) == 2:
            raise ValueError(f'takes "{first}" or "{second}", not both')
        if required and not given:
            raise ValueError(f'needs "{first}" or "{second}"')


class LeafNode(Node):
    name: Name

    @abstractmethod
    def run(self, turn: Turn) -> Status:
        """Fails by returning `self.fail(...)`, or by raising TreeError."""

    def tick(self, turn: Turn) -> Status:
        memory = turn.progress.memory
        was_running = self.id in memory
        turn.work += 1
        try:
            status = self.run(turn)
        except TreeError as error:
            turn.blackboard.raise_store_error()
            status = self.fail(turn, str(error), fault=True)
        if status is Status.RUNNING:
            if not was_running and self.id in memory:
                turn.events.append({"type": "node.started", "node": self.id})
            return status
        memory.pop(self.id, None)
        if status is Status.SUCCESS:
            turn.events.append({"type": "node.succeeded", "node": self.id})
        return status
