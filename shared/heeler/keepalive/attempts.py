"""An attempt: one instruction, what the agent signalled in answer, and what came of it."""

from datetime import datetime
from enum import StrEnum

from heeler.keepalive.reasons import Reason
from heeler.store.records import Part


class Outcome(StrEnum):
    PROGRESS = "progress"
    NO_PROGRESS = "no-progress"
    UNANSWERED = "unanswered"
    REFUSED = "refused"
    """The agent was out of quota, or not set up. It spends no round, and is no failure."""
    UNKNOWN = "unknown"
    """Another supervisor's round, with too little left to judge it by."""


class Dispatch(StrEnum):
    """How far the dispatch that follows an instruction has come."""

    NONE = "none"
    OWED = "owed"
    SENDING = "sending"
    SENT = "sent"
    UNKNOWN = "unknown"


class Sign(StrEnum):
    """What a comment, reaction or event says of an agent."""

    SUMMONED = "summoned"
    STARTED = "started"
    REPLIED = "replied"
    FINISHED = "finished"
    FAILED = "failed"
    QUOTA = "quota"
    SETUP = "setup"

    @property
    def refuses(self) -> bool:
        return self in (Sign.QUOTA, Sign.SETUP)

    @property
    def ends(self) -> bool:
        return self in (Sign.FINISHED, Sign.FAILED) or self.refuses


class Start(Part):
    agent: str
    at: datetime
    id: int
    is_event: bool


class Refusal(Part):
    agent: str
    sign: Sign
    at: datetime
    retry_at: datetime
    """The time that the agent named, or else `at`."""


class Attempt(Part):
    """One instruction. It is reserved before it is posted, and has no comment until then."""

    round: int
    attempt: int
    trace: str
    head: str | None
    ticks: int | None
    """With `head`, how things stood at its start."""
    agent: str = ""
    reason: Reason | None = None
    comment_id: int | None = None
    comment_url: str = ""
    posted_at: datetime | None = None
    dispatch: Dispatch = Dispatch.NONE
    numbered: bool = True
    """False where its task numbers may not be this ledger's. Then only reports by text count."""
    answered: bool = False
    commit: str | None = None
    """The latest commit that it brought, merges aside."""
    reported: tuple[int, ...] = ()
    """The tasks that it was credited with. Each counts once, so that a person can reopen the task."""
    outcome: Outcome | None = None
    """None while it is open. A late answer can still better it, until the next instruction."""
    ended_at: datetime | None = None
    reviews: tuple[int, ...] = ()
    """The ids of those that it asked the agent to address."""
    reserved_at: datetime | None = None
    last_event: int | None = None
    """The newest event before it. Times are in whole seconds, and cannot tell that."""
    status_id: int | None = None
    """The status comment, as the look that reserved it found it."""
    moved: bool = False
    """Whether the head has moved, other than by someone else's merge of the base."""
    said: Sign | None = None
    said_at: datetime | None = None
    """With `said`, the agent's signal that its work is over."""
    claims_work: bool = False
    link: str = ""
    """To the agent's task or job."""

    def covers(self, start: Start) -> bool:
        """Whether the agent began this after it was posted."""
        return self.precedes(start.at, start.id, start.is_event)

    def precedes(self, at: datetime, id: int, is_event: bool) -> bool:
        if self.posted_at is None or at != self.posted_at:
            return self.posted_at is not None and at > self.posted_at
        return id > (self.last_event or 0) if is_event else id >= (self.comment_id or 0)

    @property
    def under_way(self) -> str:
        again = f", as attempt {self.attempt}" if self.attempt > 1 else ""
        state = "is with the agent" if self.posted_at else "was sent, but is not known to be posted"
        return f"Round {self.round} {state}{again}."
