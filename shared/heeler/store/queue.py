"""The queue's interface. A message is only a hint: it may be lost, late or doubled."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

MAX_DELAY = 900
MAX_RECEIVE = 10


class Lane(StrEnum):
    """One queue for each function that does work."""

    TICK = "tick"
    EFFECTS = "effects"
    EXECUTOR = "executor"


class Message(NamedTuple):
    body: str
    delay: float = 0
    """Seconds, at most MAX_DELAY. The message never arrives sooner."""


class Received(NamedTuple):
    body: str
    receipt: str


class Queue(Protocol):
    def send(self, lane: Lane, messages: Sequence[Message]) -> None:
        """Takes any number. Raises StoreError if one could not be sent."""

    def receive(self, lane: Lane, limit: int = MAX_RECEIVE, hide_for: int = 60) -> list[Received]:
        """Never waits. A message that is not acknowledged comes back after `hide_for` seconds."""

    def acknowledge(self, lane: Lane, receipts: Sequence[str]) -> None: ...
