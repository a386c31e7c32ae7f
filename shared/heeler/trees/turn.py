"""The working state of one tick: all that a node may read, remember or ask for."""

from collections.abc import Container
from dataclasses import dataclass, field

from heeler.core.values import Json
from heeler.trees.blackboard import Blackboard
from heeler.trees.leaves import Leaves
from heeler.trees.lua.host import LUA_SECONDS
from heeler.trees.messages import Cancellation, Request, Result, Signal

MAX_REQUESTS = 25
MAX_REQUEST_ID_BYTES = 200
MAX_UNHEARD_SIGNALS = 100


@dataclass(slots=True)
class Progress:
    """What lasts from one tick to the next."""

    memory: dict[str, Json] = field(default_factory=dict)
    """By node id, for running nodes only. A node replaces its entry and never changes it in place."""
    inbox: list[Signal] = field(default_factory=list)
    activations: int = 0
    """Counted over the whole run, so that request ids stay unique when the tree is replaced."""

    @classmethod
    def from_json(cls, state: Json | None) -> "Progress":
        if state is None:
            return cls()
        return cls(dict(state["nodes"]), [Signal(*entry) for entry in state["inbox"]], state["activations"])

    def to_json(self) -> Json:
        inbox = [[signal.name, signal.payload] for signal in self.inbox]
        return {"nodes": self.memory, "inbox": inbox, "activations": self.activations}


@dataclass(slots=True)
class Turn:
    origin: str
    progress: Progress
    blackboard: Blackboard
    now: float
    leaves: Leaves
    results: dict[str, Result] = field(default_factory=dict)
    lua_seconds: float = LUA_SECONDS

    requests: list[Request] = field(default_factory=list)
    events: list[Json] = field(default_factory=list)
    cancelled: list[Cancellation] = field(default_factory=list)
    wake_at: float | None = None
    last_failure: str | None = None
    work: int = 0
    """Leaves ticked and items begun so far."""

    def wake(self, at: float) -> None:
        self.wake_at = at if self.wake_at is None else min(self.wake_at, at)

    def request(self, node_id: str, kind: str, args: Json) -> str | None:
        """The new request's id, or None if this tick has made its share and the node must ask again."""
        if len(self.requests) >= MAX_REQUESTS:
            self.wake(self.now)
            return None
        self.progress.activations += 1
        # The count alone makes it unique, so a long path can lose its start.
        whole = f"{node_id}:{self.progress.activations}".encode()
        request_id = whole[-MAX_REQUEST_ID_BYTES:].decode(errors="ignore")
        self.requests.append(Request(request_id, kind, args))
        return request_id

    def receive(self, signal: Signal, heard: Container[str]) -> None:
        """`heard` names the signals that this tree can wait for. Others would pile up for ever."""
        inbox = self.progress.inbox
        if signal.payload is None and signal in inbox:
            return
        inbox.append(signal)
        if signal.name in heard:
            return
        unheard = [place for place, kept in enumerate(inbox) if kept.name not in heard]
        if len(unheard) > MAX_UNHEARD_SIGNALS:
            self.events.append({"type": "signal.dropped", "signal": inbox.pop(unheard[0]).name})

    def take_signal(self, name: str) -> Signal | None:
        for place, signal in enumerate(self.progress.inbox):
            if signal.name == name:
                return self.progress.inbox.pop(place)
        return None
