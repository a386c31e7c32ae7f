"""An action and its life: proposed, then approved or ended; then executing; then its outcome."""

from enum import StrEnum

from heeler.core.values import Json, digest
from heeler.runs.records import RunRef
from heeler.store.queue import Lane
from heeler.store.records import Address, Part, Work


class State(StrEnum):
    PROPOSED = "proposed"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    EXECUTING = "executing"
    EXECUTED = "executed"
    FAILED = "failed"
    UNKNOWN = "unknown"


NEXT = {
    State.PROPOSED: {State.APPROVED, State.REJECTED, State.EXPIRED, State.CANCELLED},
    State.APPROVED: {State.EXECUTING, State.EXPIRED, State.CANCELLED},
    State.EXECUTING: {State.EXECUTED, State.FAILED, State.UNKNOWN},
}
"""A state that is not a key here is final."""


class Proposer(StrEnum):
    TREE = "tree"
    MODEL = "model"


class Card(Part):
    """What the owner is shown. Code makes it from the validated arguments."""

    title: str
    body: str = ""
    subject: str = ""
    """What it is about, such as "owner/repo#41"."""
    trace: str = ""


class Approval(Part):
    args_hash: str
    expires_at: float
    grant: str


class Waiter(Part):
    """The request that hears of the outcome."""

    run: RunRef
    request: str


class AuditEntry(Part):
    """One thing that happened to an action. Each names the hash of the one before it."""

    action: str
    number: int
    at: float
    event: str
    actor: str
    detail: str
    kind: str
    place: str
    subject: str
    trace: str
    args_hash: str
    previous: str

    @property
    def hash(self) -> str:
        return digest(self.model_dump(mode="json"))


class Action(Work):
    KIND = "action"
    LANE = Lane.EXECUTOR

    id: str
    kind: str
    args: Json
    title: str
    subject: str
    trace: str
    proposer: Proposer
    waiter: Waiter | None
    state: State = State.PROPOSED
    approval: Approval | None = None
    lease_ends: float | None = None
    result: Json = None
    error: str | None = None
    entries: int = 0
    last_entry: str = ""
    """The hash of its latest audit entry."""

    @staticmethod
    def id_for(key: str) -> str:
        """The idempotency key names the action, so a second proposal meets the first."""
        return digest(key)[:24]

    @staticmethod
    def at(id: str) -> Address:
        return Address(f"action#{id}", "action")

    @property
    def address(self) -> Address:
        return self.at(self.id)

    @property
    def args_hash(self) -> str:
        return digest([self.kind, self.place, self.args])
