"""The reasons that the keepalive can give, and what each leads to."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Verdict(StrEnum):
    ROUND = "round"
    WAIT = "wait"
    STOP = "stop"
    DONE = "done"


class Reason(StrEnum):
    CLOSED = "closed"
    NOT_OPTED_IN = "not-opted-in"
    PAUSED = "paused"
    NEEDS_HUMAN = "needs-human"
    BAD_CONFIG = "bad-config"
    UNTRUSTED_AUTHOR = "untrusted-author"
    NO_CHECKLIST = "no-checklist"
    AGENT_WORKING = "agent-working"
    CI_NEEDS_APPROVAL = "ci-needs-approval"
    CI_STALLED = "ci-stalled"
    CI_PENDING = "ci-pending"
    CHECKLIST_UNCLEAR = "checklist-unclear"
    CI_MISSING = "ci-missing"
    DONE = "done"
    ROUND_CAP = "round-cap"
    NO_PROGRESS = "no-progress"
    RESOLVE_CONFLICT = "resolve-conflict"
    FIX_CI = "fix-ci"
    NEXT_TASKS = "next-tasks"

    @property
    def verdict(self) -> Verdict:
        if self in (Reason.RESOLVE_CONFLICT, Reason.FIX_CI, Reason.NEXT_TASKS):
            return Verdict.ROUND
        if self in (Reason.AGENT_WORKING, Reason.CI_NEEDS_APPROVAL, Reason.CI_PENDING):
            return Verdict.WAIT
        return Verdict.DONE if self is Reason.DONE else Verdict.STOP

    @property
    def ends_run(self) -> bool:
        return self in (Reason.CLOSED, Reason.NOT_OPTED_IN)

    @property
    def escalates(self) -> bool:
        return self in (Reason.ROUND_CAP, Reason.NO_PROGRESS)


@dataclass(frozen=True)
class Decision:
    reason: Reason
    message: str
    """Why. It holds nothing that changes by the minute, since the status comment repeats it."""
    advice: str = ""
    """How a person gets it going again."""
    tell: bool = False
    """Whether it deserves a status comment even before the first round."""
    look_again: datetime | None = None
    """By GitHub's clock. Every wait has one."""

    @property
    def verdict(self) -> Verdict:
        return self.reason.verdict
