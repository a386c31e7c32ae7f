"""The plain records that make up a repository's state. Times are whole seconds since the epoch."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass
class Comment:
    id: int
    author: str | None
    """None once the account is deleted."""
    body: str
    created_at: int
    updated_at: int


@dataclass(frozen=True)
class IssueEvent:
    id: int
    event: str
    actor: str | None
    created_at: int
    label: str | None = None
    commit: str | None = None


@dataclass
class CheckRun:
    id: int
    name: str
    started_at: int
    conclusion: str | None = None
    completed_at: int | None = None


@dataclass(frozen=True)
class Status:
    id: int
    context: str
    state: str
    created_at: int


@dataclass
class WorkflowRun:
    id: int
    name: str
    suite_id: int
    branch: str
    actor: str
    created_at: int
    started_at: int
    updated_at: int
    status: str = "queued"
    conclusion: str | None = None
    attempt: int = 1


@dataclass
class Commit:
    sha: str
    message: str
    author: str | None
    """None when the commit's address belongs to no account."""
    parents: tuple[str, ...]
    at: int
    files: Mapping[str, bytes]
    suite_id: int
    """The one check suite that holds its check runs."""
    checks: list[CheckRun] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    runs: list[WorkflowRun] = field(default_factory=list)

    def latest_checks(self) -> list[CheckRun]:
        return list({check.name: check for check in self.checks}.values())

    def latest_statuses(self) -> list[Status]:
        return list({status.context.lower(): status for status in self.statuses}.values())
