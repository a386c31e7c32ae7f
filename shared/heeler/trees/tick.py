"""The pure tick: from a run's state and what has arrived, to its next state and what it wants done."""

from collections.abc import Sequence
from dataclasses import dataclass

from heeler.core.values import Json
from heeler.trees.blackboard import Blackboard
from heeler.trees.definition import Definition
from heeler.trees.leaves import Leaves
from heeler.trees.lua.host import LUA_SECONDS
from heeler.trees.messages import Cancellation, Request, Result, Signal, Status
from heeler.trees.nodes.loops import Repeater
from heeler.trees.turn import Progress, Turn


@dataclass(frozen=True, slots=True)
class Tick:
    status: Status
    state: Json
    requests: list[Request]
    cancelled: list[Cancellation]
    wake_at: float | None
    """When to tick again, if no result or signal comes first."""
    events: list[Json]
    error: str | None
    """Why the tree failed, if it did."""
    at_boundary: bool
    """The root is a repeater between two iterations, so another definition can take over."""


def tick(
    definition: Definition,
    state: Json | None,
    blackboard: Blackboard,
    *,
    now: float,
    leaves: Leaves,
    results: Sequence[Result] = (),
    signals: Sequence[Signal] = (),
    lua_seconds: float = LUA_SECONDS,
) -> Tick:
    """`state` is None at the start, and is left as it was. Only `blackboard` is changed."""
    first_results = {result.request_id: result for result in reversed(results)}
    turn = Turn(
        definition.origin, Progress.from_json(state), blackboard, now, leaves, first_results, lua_seconds
    )
    for signal in signals:
        turn.receive(signal, definition.signals)
    root = definition.root
    status = root.tick(turn)
    return Tick(
        status=status,
        state=turn.progress.to_json(),
        requests=turn.requests,
        cancelled=turn.cancelled,
        wake_at=turn.wake_at,
        events=turn.events,
        error=turn.last_failure if status is Status.FAILURE else None,
        at_boundary=isinstance(root, Repeater) and root.is_between_iterations(turn.progress),
    )


def halt(definition: Definition, state: Json | None) -> list[Cancellation]:
    """The requests to cancel when a run is stopped in this state."""
    return definition.root.halt(Progress.from_json(state))


def carry_over(state: Json | None) -> Json:
    """The state in which another definition starts, keeping the inbox and reusing no request id."""
    progress = Progress.from_json(state)
    progress.memory.clear()
    return progress.to_json()
