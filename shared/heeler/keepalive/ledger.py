"""The ledger: what Heeler remembers of one pull request. It outlives runs, and no tree can write it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Self

from heeler.core.values import digest
from heeler.keepalive.attempts import Attempt, Outcome, Refusal, Sign, Start
from heeler.keepalive.body.task_text import task_key
from heeler.keepalive.heads import OnHead
from heeler.keepalive.reasons import Reason
from heeler.keepalive.settings import Rules
from heeler.store.records import Address, Indexed, Part, Record
from heeler.store.workspace import Workspace

MAX_HISTORY = 200


class Task(Part):
    number: int
    """What instructions and reports call it. It never changes, and is never used again."""
    key: str
    text: str
    section: Literal["tasks", "acceptance"]
    pinned: bool
    listed: bool = True
    """False for a pinned task that has vanished from the body, or was waived."""
    ticked: bool = False
    ever_ticked: bool = False
    reported_in: int | None = None
    ticked_in: int | None = None
    """The round that its tick is credited to. 0 for one before the first."""

    @staticmethod
    def key_for(text: str) -> str:
        """Short, since instructions carry it."""
        return digest(task_key(text))[:10]

    @property
    def done(self) -> bool:
        return self.ticked or self.reported_in is not None


class TakenUp(Part):
    """Rounds that the Actions keepalive had counted."""

    rounds: int
    at: datetime


class Standing(Part):
    """A decision, and since when its reason has held."""

    reason: Reason
    message: str
    advice: str
    since: datetime


class Rerun(Part):
    run: int
    at: datetime
    failed: bool = False


class Sync(Part):
    """The latest try to update the branch."""

    at: datetime
    tries: int
    conflict: bool = False
    error: str = ""


class Queued(Part):
    """The latest entry into the merge queue."""

    event: int
    head: str
    """Empty if it had been pushed to again before that was seen."""
    inside: bool


class Moment(Part):
    """How things stood from `at` until the next moment."""

    at: datetime
    reason: Reason
    round: int
    trace: str
    """Of the latest instruction. Empty before the first."""
    agent: str
    tasks_done: int
    tasks_total: int


class Problem(Part):
    """A write to GitHub that keeps failing, or is not approved."""

    kind: str
    error: str
    since: float


class Ledger(Indexed):
    KIND = "keepalive-ledger"

    repo: str
    number: int
    runs: int = 0
    title: str = ""
    url: str = ""
    agent: str = ""

    tasks: tuple[Task, ...] = ()
    numbered: int = 0
    """The highest task number given out. 0 until activation."""
    ticks: int = 0
    """How many boxes were ever seen ticked. Ticking one twice counts once."""
    asked_rounds: int | None = None
    asked_failures: int | None = None

    attempts: tuple[Attempt, ...] = ()
    taken_up: TakenUp | None = None
    forgiven: int = 0
    """This many attempts, from the first, no longer count as failures."""
    granted_after: int = 0
    """The round after which a person last granted more."""
    events_seen: int | None = None
    """The id of the newest label event that was dealt with. None before the first look."""

    head: str = ""
    head_seen_at: datetime | None = None
    active_at: datetime | None = None
    finished_through: datetime | None = None
    """Activity until then belongs to work that the agent has declared over."""
    started: Start | None = None
    summoned_at: datetime | None = None
    refusal: Refusal | None = None
    causes: dict[int, Sign] = {}  # noqa: RUF012 - pydantic copies it
    queued: Queued | None = None
    reruns: tuple[Rerun, ...] = ()
    sync: Sync | None = None
    """With `reruns`, for this head only."""
    tick_tried: str = ""
    """A fingerprint of the edit that was last sent in vain, so that it is not sent again."""

    standing: Standing | None = None
    escalation: Standing | None = None
    problem: Problem | None = None

    history: tuple[Moment, ...] = ()
    """The latest changes of reason, round or task count, oldest first."""
    waited: dict[Reason, float] = {}  # noqa: RUF012 - pydantic copies it
    """Seconds under each reason, of any verdict, up to the last moment in `history`."""
    first_seen_at: datetime | None = None
    done_at: datetime | None = None
    done_after: int | None = None
    """With `done_at`: when it first was done, and after how many rounds."""
    closed_at: datetime | None = None
    """When it was seen to be closed. None again if it is reopened."""
    merged: bool = False

    @staticmethod
    def at(repo: str, number: int) -> Address:
        return Address(f"pulls#{repo.lower()}", f"{number:010d}")

    @property
    def address(self) -> Address:
        return self.at(self.repo, self.number)

    @property
    def name(self) -> str:
        return f"{self.repo}#{self.number}"

    @property
    def is_live(self) -> bool:
        """Whether a run should be looking after it."""
        return self.runs > 0 and not (self.standing and self.standing.reason.ends_run)

    @property
    def latest(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def rounds(self) -> int:
        return max(self.latest.round if self.latest else 0, self.taken_up.rounds if self.taken_up else 0)

    @property
    def upcoming(self) -> tuple[int, int]:
        """The round and attempt of the next instruction."""
        latest = self.latest
        if latest and latest.outcome in (Outcome.UNANSWERED, Outcome.REFUSED) and latest.round == self.rounds:
            return latest.round, latest.attempt + 1
        return self.rounds + 1, 1

    @property
    def failures(self) -> int:
        """Attempts in a row without progress."""
        count = 0
        for attempt in reversed(self.attempts[self.forgiven :]):
            if attempt.outcome in (Outcome.PROGRESS, Outcome.UNKNOWN):
                break
            count += attempt.outcome not in (None, Outcome.REFUSED)
        return count

    @property
    def tasks_done(self) -> int:
        return sum(task.done for task in self.tasks)

    @property
    def tasks_open(self) -> int:
        return len(self.tasks) - self.tasks_done

    @property
    def unfinished_at(self) -> datetime | None:
        """The agent's last activity, unless it has said since that it is through."""
        through = self.finished_through
        return None if through and self.active_at and self.active_at <= through else self.active_at

    @property
    def was_ejected(self) -> bool:
        return self.queued is not None and not self.queued.inside and self.queued.head == self.head

    @property
    def addressed(self) -> set[int]:
        """The reviews that have had their round."""
        unheard = (None, Outcome.UNANSWERED, Outcome.REFUSED)
        return {id for attempt in self.attempts if attempt.outcome not in unheard for id in attempt.reviews}

    def entries(self) -> Iterable[Record]:
        from heeler.keepalive.inbox.entries import entries_of  # which is built on this module

        yield from entries_of(self)
        if self.is_live and self.head:
            yield OnHead(repo=self.repo, head=self.head, number=self.number)

    def max_rounds(self, rules: Rules) -> int:
        return _asked(self.asked_rounds, rules.max_rounds, rules)

    def failure_threshold(self, rules: Rules) -> int:
        # Each failure can be a paid instruction that spends no round, so the ceiling binds here too.
        return _asked(self.asked_failures, rules.failure_threshold, rules)

    def cap(self, rules: Rules) -> int:
        """The last round that may be posted."""
        return self.granted_after + self.max_rounds(rules)

    def with_standing(self, standing: Standing, now: datetime) -> Self:
        """Also keeps the history and the totals. They change only with the news, so a quiet look is free."""
        reason, last = standing.reason, self.history[-1] if self.history else None
        moment = Moment(
            at=max(now, last.at) if last else now,
            reason=reason,
            round=self.rounds,
            trace=self.latest.trace if self.latest else "",
            agent=self.agent,
            tasks_done=self.tasks_done,
            tasks_total=len(self.tasks),
        )
        ledger = self.but(
            standing=standing,
            first_seen_at=self.first_seen_at or now,
            closed_at=(self.closed_at or now) if reason is Reason.CLOSED else None,
        )
        if reason is Reason.DONE and self.done_at is None:
            ledger = ledger.but(done_at=now, done_after=self.rounds)
        if last and moment.but(at=last.at) == last:
            return ledger
        if last and not last.reason.ends_run:
            seconds = self.waited.get(last.reason, 0) + (moment.at - last.at).total_seconds()
            ledger = ledger.but(waited={**self.waited, last.reason: seconds})
        return ledger.but(history=(*self.history, moment)[-MAX_HISTORY:])

    def with_problem(self, kind: str, error: str, now: float) -> Self:
        """Dated from the first of any kind, so that two writes that fail in turn still back off."""
        return self.but(
            problem=Problem(kind=kind, error=error, since=self.problem.since if self.problem else now)
        )

    def with_latest(self, attempt: Attempt) -> Self:
        return self.but(attempts=(*self.attempts[:-1], attempt))


def _asked(asked: int | None, default: int, rules: Rules) -> int:
    return default if asked is None else min(asked, rules.max_rounds_ceiling)


def ledger_of(workspace: Workspace, repo: str, number: int) -> Ledger:
    return workspace.get(Ledger, Ledger.at(repo, number)) or Ledger(repo=repo, number=number)


def ledgers_of(workspace: Workspace, repo: str) -> list[Ledger]:
    return workspace.query(Ledger, Ledger.at(repo, 0).partition)
