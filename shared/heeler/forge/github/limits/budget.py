"""Tracks a token's budget of GitHub requests: what is spent, and whether a repository may spend more."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import ClassVar, Self

from pydantic import Field

from heeler.core.clock import as_datetime
from heeler.core.durations import format_duration
from heeler.core.upgrades import unchanged
from heeler.forge.errors import HeldBack
from heeler.store.records import Address, Record, Save
from heeler.store.workspace import Workspace

HOUR = 3_600
USUAL_LIMIT = 5_000
PERCENT = 48
"""Heeler may spend this percentage of GitHub's limit.

The gap up to 50% leaves room for spending that other processes have not stored yet.
"""
SLACK = 5
"""Two readings of one reset time may differ by this many seconds, due to rounding and network delay."""

_PARTITION = "github-budgets"
_KEPT_FOR = 86_400


class Budget(Record):
    """A token's spending in one of GitHub's hourly windows. Times are on the workspace's clock."""

    KIND: ClassVar[str] = "github-budget"
    FORMAT = 2
    UPGRADES = (unchanged,)

    token_id: str
    """This is a digest of the API's address and the token, or the installation (its tokens share a limit)."""
    limit: int = USUAL_LIMIT
    """This is GitHub's limit. Heeler's part of it is `allowance`."""
    spent_by_repo: dict[str, int] = Field(default_factory=dict)
    """The keys are repository names in lower case."""
    resets_at: float | None = None
    blocked_until: float | None = None
    """This is set while GitHub itself refuses the token."""
    writes_by_minute: dict[int, int] = Field(default_factory=dict)
    """The writes of the last hour. GitHub does not say when its window for them begins."""

    @property
    def address(self) -> Address:
        return Address(_PARTITION, self.token_id)

    @property
    def allowance(self) -> int:
        return max(1, self.limit * PERCENT // 100)

    @property
    def overdraft(self) -> int:
        """Return how far writes and conditional requests, which are mostly free, may go over the allowance.

        They may go up to half of GitHub's limit, minus a margin for requests that are in flight.
        """
        return max(0, self.limit // 2 - self.limit // 125 - self.allowance)

    @property
    def spent(self) -> int:
        return sum(self.spent_by_repo.values())

    def as_of(self, now: float) -> Self:
        """Return the budget at `now`, without any window or block that has ended."""
        budget = self
        if self.resets_at is not None and self.resets_at <= now:
            budget = budget.but(spent_by_repo={}, resets_at=None)
        if self.blocked_until is not None and self.blocked_until <= now:
            budget = budget.but(blocked_until=None)
        if self.writes_by_minute and _forgotten_at(min(self.writes_by_minute)) <= now:
            recent = {minute: n for minute, n in self.writes_by_minute.items() if _forgotten_at(minute) > now}
            budget = budget.but(writes_by_minute=recent)
        return budget

    def plus(self, more: "Budget", now: float) -> Self:
        """Add the spending and the block of `more`. A window keeps the end time that it was first given."""
        ours, more = self.as_of(now), more.as_of(now)
        blocked_until = max(ours.blocked_until or 0, more.blocked_until or 0) or None
        current = [one for one, other in ((ours, more), (more, ours)) if not one._gives_way_to(other, now)]
        spent = Counter[str]()
        for one in current:
            spent.update(one.spent_by_repo)
        return ours.but(
            spent_by_repo=dict(spent),
            resets_at=next((one.resets_at for one in current if one.resets_at is not None), None),
            blocked_until=blocked_until,
            writes_by_minute=dict(Counter(ours.writes_by_minute) + Counter(more.writes_by_minute)),
        )

    def to_store(self, now: float) -> Self:
        """Return the record to store. If the server gave no reset time, the window lasts an hour."""
        resets_at = self.resets_at or now + HOUR
        return self.but(resets_at=resets_at, expires_at=max(resets_at, self.blocked_until or 0) + _KEPT_FOR)

    def refusal(self, repo: str, watched: Callable[[], int], now: float, extra: int = 0) -> HeldBack | None:
        """Say why `repo` may not make a request now, if it may go `extra` requests past the allowance."""
        resets_at = self.resets_at or now + HOUR
        if self.blocked_until is not None:
            return _wait("GitHub's rate limit has stopped this token.", self.blocked_until, now)
        if self.spent >= self.allowance + extra:
            spent = "spent" if self.spent >= self.allowance else "nearly spent"
            why = (
                f"Heeler has {spent} its part of GitHub's rate limit: {self.allowance} of the token's "
                f"{self.limit} requests an hour."
            )
            return _wait(why, resets_at, now)
        # The common pool is at least half of the allowance. Until that much is spent, there is no need to
        # count the repositories.
        if self.spent >= self.allowance // 2 and not self._has_room_for(repo, max(1, watched()), extra):
            why = (
                f"{repo} has spent its share of GitHub's rate limit; "
                "what is left is kept for the other repositories."
            )
            return _wait(why, resets_at, now)
        return None

    def refusal_to_write(self, most: int, now: float) -> HeldBack | None:
        if sum(self.writes_by_minute.values()) < most:
            return None
        why = f"Heeler keeps to {most} writes an hour, to stay within GitHub's rate limit."
        return _wait(why, _forgotten_at(min(self.writes_by_minute)), now)

    def spent_as_seen_by(self, repo: str, watched: Callable[[], int]) -> int:
        """Return the spending, or more if `repo` depends on the common pool and that is emptying faster."""
        if not self.spent_by_repo.get(repo):
            return self.spent
        guaranteed, pool, drawn = self._shares(max(1, watched()))
        if self.spent_by_repo[repo] < guaranteed:
            return self.spent
        return max(self.spent, drawn * self.allowance // pool)

    def _has_room_for(self, repo: str, repositories: int, extra: int) -> bool:
        guaranteed, pool, drawn = self._shares(repositories)
        return self.spent_by_repo.get(repo, 0) < guaranteed or drawn < pool + extra

    def _shares(self, repositories: int) -> tuple[int, int, int]:
        """Return what each repository is guaranteed, the common pool beyond that, and what has left the pool.

        The guarantee is half of an equal share.
        """
        guaranteed = self.allowance // (2 * repositories)
        drawn = sum(max(0, spent - guaranteed) for spent in self.spent_by_repo.values())
        return guaranteed, self.allowance - guaranteed * repositories, drawn

    def _gives_way_to(self, other: "Budget", now: float) -> bool:
        """GitHub may open its next window a moment before our clock has closed this one."""
        if self.resets_at is None or other.resets_at is None:
            return False
        return self.resets_at <= now + SLACK and other.resets_at > self.resets_at + SLACK


def minute_of(time: float) -> int:
    return int(time // 60)


def _forgotten_at(minute: int) -> float:
    return (minute + 1) * 60 + HOUR


def load(workspace: Workspace, token_id: str) -> Budget:
    unspent = Budget(token_id=token_id)
    return workspace.get(Budget, unspent.address) or unspent


def usage(workspace: Workspace) -> list[Budget]:
    """Return the current budgets of the tokens that were used in about the last day, newest first."""
    now = workspace.now()
    stored = sorted(workspace.query(Budget, _PARTITION), key=lambda budget: -(budget.expires_at or 0))
    return [budget.as_of(now) for budget in stored if (budget.expires_at or 0) > now]


def lift_blocks(workspace: Workspace) -> None:
    for budget in usage(workspace):
        if budget.blocked_until is not None:
            _lift_block(workspace, budget.token_id)


def _lift_block(workspace: Workspace, token_id: str) -> None:
    workspace.transact(lambda: [Save(load(workspace, token_id).but(blocked_until=None))])


def _wait(why: str, until: float, now: float) -> HeldBack:
    left = format_duration(timedelta(seconds=until - now))
    return HeldBack(f"{why} It resets in {left}, at {as_datetime(until):%H:%M:%S} UTC.", until - now)
