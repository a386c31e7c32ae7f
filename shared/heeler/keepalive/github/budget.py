"""A token's budget of GitHub requests: what is spent, and whether a repository may spend more."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import ClassVar, Self

from pydantic import Field

from heeler.core.clock import as_datetime
from heeler.core.durations import format_duration
from heeler.core.errors import RetryLater
from heeler.store.records import Address, Record, Save
from heeler.store.workspace import Workspace

HOUR = 3_600
USUAL_LIMIT = 5_000
PERCENT = 48
"""Of GitHub's limit. The rest of the half is room for what other processes have not stored yet."""
SLACK = 5
"""Seconds by which two readings of one reset may differ: GitHub's times are whole, and replies travel."""

_PARTITION = "github-budgets"
_KEPT_FOR = 86_400


class Budget(Record):
    """One of GitHub's hourly windows. Times are on the workspace's clock."""

    KIND: ClassVar[str] = "github-budget"

    token_id: str
    """A digest of the API's address and the token, or of the installation, whose tokens share a limit."""
    limit: int = USUAL_LIMIT
    """GitHub's, of which `allowance` is Heeler's."""
    spent_by_repo: dict[str, int] = Field(default_factory=dict)
    """By lower-case name."""
    resets_at: float | None = None
    blocked_until: float | None = None
    """Set while GitHub itself refuses the token."""

    @property
    def address(self) -> Address:
        return Address(_PARTITION, self.token_id)

    @property
    def allowance(self) -> int:
        return max(1, self.limit * PERCENT // 100)

    @property
    def overdraft(self) -> int:
        """For conditional requests, which are mostly free: up to the half, less those in flight."""
        return max(0, self.limit // 2 - self.limit // 125 - self.allowance)

    @property
    def spent(self) -> int:
        return sum(self.spent_by_repo.values())

    def as_of(self, now: float) -> Self:
        """Without a window or a block that has ended."""
        budget = self
        if self.resets_at is not None and self.resets_at <= now:
            budget = budget.but(spent_by_repo={}, resets_at=None)
        if self.blocked_until is not None and self.blocked_until <= now:
            budget = budget.but(blocked_until=None)
        return budget

    def plus(self, more: "Budget", now: float) -> Self:
        """With the spending and the block of `more`. A window keeps the end that it was first given."""
        ours, more = self.as_of(now), more.as_of(now)
        blocked_until = max(ours.blocked_until or 0, more.blocked_until or 0) or None
        current = [one for one, other in ((ours, more), (more, ours)) if not one._gives_way_to(other, now)]
        return ours.but(
            spent_by_repo=dict(sum((Counter(one.spent_by_repo) for one in current), Counter[str]())),
            resets_at=next((one.resets_at for one in current if one.resets_at is not None), None),
            blocked_until=blocked_until,
        )

    def to_store(self, now: float) -> Self:
        """A server that names no reset gets windows of an hour."""
        resets_at = self.resets_at or now + HOUR
        return self.but(resets_at=resets_at, expires_at=max(resets_at, self.blocked_until or 0) + _KEPT_FOR)

    def refusal(
        self, repo: str, watched: Callable[[], int], now: float, conditional: bool = False
    ) -> RetryLater | None:
        """Why `repo` may not make a request now, if it may not."""
        resets_at = self.resets_at or now + HOUR
        if self.blocked_until is not None:
            return _wait("GitHub's rate limit has stopped this token.", self.blocked_until, now)
        extra = self.overdraft if conditional else 0
        if self.spent >= self.allowance + extra:
            why = (
                f"Heeler has spent its part of GitHub's rate limit: {self.allowance} of the token's "
                f"{self.limit} requests an hour."
            )
            return _wait(why, resets_at, now)
        # The pool is at least half of the allowance, so until then the repositories need no counting.
        if self.spent >= self.allowance // 2 and not self._has_room_for(repo, max(1, watched()), extra):
            why = (
                f"{repo} has spent its share of GitHub's rate limit; "
                "what is left is kept for the other repositories."
            )
            return _wait(why, resets_at, now)
        return None

    def _has_room_for(self, repo: str, repositories: int, extra: int) -> bool:
        """Each repository is sure of half of its equal share. Beyond that it draws on a common pool."""
        guaranteed = self.allowance // (2 * repositories)
        pool = self.allowance - guaranteed * repositories
        drawn = sum(max(0, spent - guaranteed) for spent in self.spent_by_repo.values())
        return self.spent_by_repo.get(repo, 0) < guaranteed or drawn < pool + extra

    def _gives_way_to(self, other: "Budget", now: float) -> bool:
        """GitHub may open its next window a moment before our clock has closed this one."""
        if self.resets_at is None or other.resets_at is None:
            return False
        return self.resets_at <= now + SLACK and other.resets_at > self.resets_at + SLACK


def load(workspace: Workspace, token_id: str) -> Budget:
    unspent = Budget(token_id=token_id)
    return workspace.get(Budget, unspent.address) or unspent


def usage(workspace: Workspace) -> list[Budget]:
    """The budgets of the tokens that spent anything in the last day or so, as they stand. Newest first."""
    now = workspace.now()
    stored = sorted(workspace.query(Budget, _PARTITION), key=lambda budget: -(budget.expires_at or 0))
    return [budget.as_of(now) for budget in stored if (budget.expires_at or 0) > now]


def lift_blocks(workspace: Workspace) -> None:
    for budget in usage(workspace):
        if budget.blocked_until is not None:
            _lift_block(workspace, budget.token_id)


def _lift_block(workspace: Workspace, token_id: str) -> None:
    workspace.transact(lambda: [Save(load(workspace, token_id).but(blocked_until=None))])


def _wait(why: str, until: float, now: float) -> RetryLater:
    left = format_duration(timedelta(seconds=until - now))
    return RetryLater(f"{why} It resets in {left}, at {as_datetime(until):%H:%M:%S} UTC.", until - now)
