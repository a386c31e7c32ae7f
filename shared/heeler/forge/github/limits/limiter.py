"""Keeps one token's requests within all of GitHub's rate limits. Nothing else in Heeler paces them.

The minute's limits are counted in this process. The hour's are counted in the stored budget, in batches.
"""

import logging
import threading
from collections.abc import Callable
from math import inf

from heeler.forge.errors import HeldBack, TooFast
from heeler.forge.github.limits import levels
from heeler.forge.github.limits.budget import HOUR, SLACK, Budget, load, minute_of
from heeler.forge.github.limits.levels import Level
from heeler.forge.github.limits.window import MINUTE, Window
from heeler.forge.github.rest.ports import Usage
from heeler.forge.limits import Headroom, Sleep
from heeler.store.records import Save
from heeler.store.table import StoreError
from heeler.store.workspace import Workspace

log = logging.getLogger(__name__)

BATCH = 20
"""A process counts at most this many charged requests before it stores them."""
READ_EVERY = 10
"""Another process's spending, or a block that it met, may go unseen for this many seconds."""
COUNT_EVERY = 60
"""The number of watched repositories is cached for this many seconds."""
_SAME_WAIT = 120
"""A wait that begins within this many seconds of the end of the last one is not logged again."""
_COMES_BACK = 2
"""Work that was held back is due again within this many seconds of the end of its wait."""


class Limiter:
    """A token's budget as this process knows it: the stored record plus the spending not yet stored."""

    def __init__(self, workspace: Workspace, token_id: str, watched: Callable[[Workspace], int]) -> None:
        self._workspace = workspace
        self._token_id = token_id
        self._watched = watched
        self._lock = threading.Lock()
        self._stored = self._unstored = Budget(token_id=token_id)
        self._seen = self._stored
        """This is the sum of both at the last change. Time only adds room, so it is safe to admit by it."""
        self._limit: int | None = None
        self._repositories = 1
        self._read_at = self._counted_at = -inf
        self.used_at = workspace.now()
        self._points, self._writes = Window(), Window()
        self._sleeping = threading.Lock()
        self._logged_until: dict[str, float] = {}
        self.held_until = -inf
        """By this time, all the work that a minute's limit has held back is due again."""

    def admit(
        self,
        repo: str,
        level: Level,
        *,
        points: int = 1,
        conditional: bool = False,
        sleep: Sleep | None = None,
    ) -> None:
        """Count a request, or raise HeldBack. With `sleep`, a minute's limit is waited out."""
        while True:
            with self._lock:
                now = self._workspace.now()
                if refusal := self._hours_refusal(repo, level, conditional, now):
                    self._log_once("hour" if self._seen.blocked_until is None else "block", refusal, now)
                    raise refusal
                if not (seconds := self._minutes_wait(level, points, now)):
                    return self._count_request(level, points, now)
                wait = TooFast(
                    "Some work waits for up to a minute, to stay within GitHub's rate limit.", seconds
                )
                self._log_once("minute", wait, now)
                if sleep is None:
                    if level is not levels.POLL:
                        self.held_until = max(self.held_until, now + seconds + _COMES_BACK)
                    raise wait
            self._sleep_through(level, points, sleep)

    def headroom(self, repo: str) -> Headroom:
        with self._lock:
            now = self._workspace.now()
            if not 0 <= now - self._read_at < READ_EVERY:
                self._read(now)
            budget = self._seen.as_of(now)
            refusal = self._refusal(repo, levels.POLL, True, now)
            per_hour = budget.allowance * levels.POLLS_PERCENT // 100
            return Headroom(
                this_minute=max(0, self._most_points(levels.POLL, now) - self._points.used(now)),
                this_hour=max(0, per_hour - budget.spent_as_seen_by(repo, self._count)),
                resets_in=(budget.resets_at or now + HOUR) - now,
                wait=max(self._minutes_wait(levels.POLL, 1, now), refusal.seconds if refusal else 0),
                per_minute=levels.POLL.points,
                per_hour=per_hour,
            )

    def record(self, repo: str, usage: Usage) -> None:
        with self._lock:
            now = self._workspace.now()
            self._limit = usage.limit or self._limit
            if not usage.charged and usage.blocked_for is None:
                if self._limit not in (None, self._seen.limit):
                    self._seen = self._view(now)
                return
            self._unstored = self._unstored.plus(self._cost(repo, usage, now), now)
            if usage.blocked_for is not None and (block := self._view(now).refusal(repo, self._count, now)):
                self._log_once("block", block, now)
            # With a small limit, a whole batch would not fit between the allowance and half of the limit.
            view = self._seen = self._view(now)
            batch = 1 if view.spent > view.allowance else min(BATCH, view.limit // 50)
            if usage.blocked_for is not None or self._unstored.spent >= batch:
                self._try_to_store(now)

    def flush(self) -> None:
        with self._lock:
            self._store(self._workspace.now())

    def forget_block(self) -> None:
        """Forget a block that could not be stored. A stored block is read again before each refusal."""
        with self._lock:
            self._unstored = self._unstored.but(blocked_until=None)

    def _hours_refusal(self, repo: str, level: Level, conditional: bool, now: float) -> HeldBack | None:
        # A refusal is checked against the table, since another process may have lifted the block.
        if 0 <= now - self._read_at < READ_EVERY and not self._refusal(repo, level, conditional, now):
            return None
        self._read(now)
        if refusal := self._refusal(repo, level, conditional, now):
            self._try_to_store(now)
        return refusal

    def _refusal(self, repo: str, level: Level, conditional: bool, now: float) -> HeldBack | None:
        budget = self._seen.as_of(now)
        extra = int(budget.overdraft * (level.if_conditional if conditional else level.past_allowance))
        refusal = budget.refusal(repo, self._count, now, extra)
        return refusal or (budget.refusal_to_write(level.writes.an_hour, now) if level.writes else None)

    def _minutes_wait(self, level: Level, points: int, now: float) -> float:
        for_writes = self._writes.wait(now, level.writes.a_minute) if level.writes else 0.0
        return max(for_writes, self._points.wait(now, self._most_points(level, now), max(points, 1)))

    def _most_points(self, level: Level, now: float) -> int:
        yields = level is levels.POLL and now < self.held_until <= now + MINUTE + _COMES_BACK
        return levels.YIELDING_POLL_POINTS if yields else level.points

    def _count_request(self, level: Level, points: int, now: float) -> None:
        if not points:
            return
        self._points.add(now, points)
        if level.writes:
            self._writes.add(now)
            write = Budget(token_id=self._token_id, writes_by_minute={minute_of(now): 1})
            self._unstored = self._unstored.plus(write, now)
            self._seen = self._view(now)

    def _sleep_through(self, level: Level, points: int, sleep: Sleep) -> None:
        """One thread sleeps for all. The others find that the wait is over."""
        with self._sleeping:
            with self._lock:
                seconds = self._minutes_wait(level, points, self._workspace.now())
            if seconds:
                sleep(seconds)

    def _log_once(self, cause: str, wait: HeldBack, now: float) -> None:
        """Heeler's own limits are routine. Only a refusal by GitHub is worth a warning."""
        if now > self._logged_until.get(cause, -inf):
            log.log(logging.WARNING if cause == "block" else logging.INFO, "%s", wait)
        self._logged_until[cause] = now + wait.seconds + _SAME_WAIT

    def _read(self, now: float) -> None:
        self._stored, self._read_at = load(self._workspace, self._token_id), now
        self._seen = self._view(now)

    def _cost(self, repo: str, usage: Usage, now: float) -> Budget:
        # Ignore a reset time that is past or more than a window away. It would clear the spending at once, or
        # keep it for too long.
        resets_in = usage.resets_in if usage.resets_in and usage.resets_in <= HOUR + SLACK else None
        return Budget(
            token_id=self._token_id,
            spent_by_repo={repo: 1} if usage.blocked_for is None else {},
            resets_at=None if resets_in is None else now + resets_in,
            blocked_until=None if usage.blocked_for is None else now + usage.blocked_for,
        )

    def _view(self, now: float) -> Budget:
        return self._stored.plus(self._unstored, now).but(limit=self._limit or self._stored.limit)

    def _count(self) -> int:
        now = self._workspace.now()
        if not 0 <= now - self._counted_at < COUNT_EVERY:
            self._repositories, self._counted_at = self._watched(self._workspace), now
        return self._repositories

    def _store(self, now: float) -> None:
        unstored = self._unstored.as_of(now)
        if not unstored.spent and not unstored.writes_by_minute and unstored.blocked_until is None:
            return

        def plan() -> list[Save]:
            self._stored = load(self._workspace, self._token_id)
            return [Save(self._view(now).to_store(now))]

        self._workspace.transact(plan)
        self._stored = self._seen = self._view(now).to_store(now).saved()
        self._read_at = now
        self._unstored = Budget(token_id=self._token_id)

    def _try_to_store(self, now: float) -> None:
        """Store the spending, but only log a failure. The caller still needs its reply or its wait time."""
        try:
            self._store(now)
        except StoreError as error:
            log.warning("GitHub requests are counted in memory until they can be stored: %s", error)
