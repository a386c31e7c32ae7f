"""Leaves that are RUNNING until something comes from outside: a result, a signal or a time."""

from abc import abstractmethod
from typing import ClassVar, Self

from pydantic import Field, model_validator

from heeler.core.values import Json
from heeler.trees.errors import TreeError
from heeler.trees.messages import Cancellation, Result, Status
from heeler.trees.nodes.base import Key, LeafNode, Name, Path
from heeler.trees.plain import kind_of, plain_copy
from heeler.trees.turn import Progress, Turn

MAX_WAIT_SECONDS = 3_650 * 86_400


class _Requester(LeafNode):
    """Makes its request once, and remembers the request's id."""

    request_kind: ClassVar[str]

    args: Json = Field(default_factory=dict)
    args_key: Path = ""
    output_key: Key = ""
    error_key: Key = ""

    @model_validator(mode="after")
    def _has_one_source_of_args(self) -> Self:
        self._one_of("args", "args_key", required=False)
        return self

    @abstractmethod
    def _kind(self, turn: Turn) -> str: ...

    def run(self, turn: Turn) -> Status:
        memory = turn.progress.memory
        if self.id in memory:
            result = turn.results.get(memory[self.id])
            return Status.RUNNING if result is None else self._finish(turn, result)
        args = turn.blackboard.get(self.args_key) if self.args_key else plain_copy(self.args, '"args"')
        if request_id := turn.request(self.id, self.request_kind, {"kind": self._kind(turn), "args": args}):
            memory[self.id] = request_id
        return Status.RUNNING

    def halt(self, progress: Progress) -> list[Cancellation]:
        request_id = progress.memory.pop(self.id, None)
        return [Cancellation(request_id, self.request_kind)] if request_id else []

    def _finish(self, turn: Turn, result: Result) -> Status:
        if self.error_key:
            turn.blackboard.set(self.error_key, result.error)
        if result.error is not None:
            return self.fail(turn, result.error)
        if self.output_key:
            turn.blackboard.set(self.output_key, result.value)
        return Status.SUCCESS


class Effect(_Requester):
    request_kind = "effect"

    kind: Name

    def _kind(self, turn: Turn) -> str:
        return self.kind


class Propose(_Requester):
    request_kind = "action"

    kind: Name = ""
    kind_key: Path = ""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        self._one_of("kind", "kind_key", required=True)
        return self

    def _kind(self, turn: Turn) -> str:
        kind = self.kind or turn.blackboard.get(self.kind_key)
        if not isinstance(kind, str):
            raise TreeError(f'"{self.kind_key}" is {kind_of(kind)}, and should name a kind of action.')
        return kind


class Wait(LeafNode):
    """Remembers when its time is up, or null if never."""

    signal: Name = ""
    seconds: float | None = Field(default=None, ge=0, le=MAX_WAIT_SECONDS)
    seconds_key: Path = ""
    output_key: Key = ""

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        self._one_of("seconds", "seconds_key", required=False)
        if not self.signal and self.seconds is None and not self.seconds_key:
            raise ValueError('needs "signal", "seconds" or "seconds_key"')
        return self

    def run(self, turn: Turn) -> Status:
        memory = turn.progress.memory
        until = memory[self.id] if self.id in memory else self._deadline(turn)
        signal = turn.take_signal(self.signal) if self.signal else None
        if signal is None and (until is None or turn.now < until):
            memory[self.id] = until
            if until is not None:
                turn.wake(until)
            return Status.RUNNING
        if self.output_key:
            turn.blackboard.set(self.output_key, signal.payload if signal else None)
        return Status.SUCCESS

    def _deadline(self, turn: Turn) -> float | None:
        seconds = turn.blackboard.get(self.seconds_key) if self.seconds_key else self.seconds
        if seconds is None:
            return None
        if isinstance(seconds, bool) or not isinstance(seconds, int | float):
            raise TreeError(f'"{self.seconds_key}" is {kind_of(seconds)}, and should be seconds or null.')
        if seconds > MAX_WAIT_SECONDS:
            raise TreeError(f'"{self.seconds_key}" is more than ten years. Use null to wait without a limit.')
        return turn.now + max(seconds, 0)
