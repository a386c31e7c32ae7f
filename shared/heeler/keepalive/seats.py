"""Reads the fleet from the store, and makes a pull request's seat from its ledger."""

from dataclasses import dataclass
from datetime import datetime

from heeler.keepalive.fleet import DAY, PARTITION, Seat, Use
from heeler.keepalive.ledger import Attempt, Ledger, Outcome, Sign
from heeler.keepalive.pauses import pauses_of
from heeler.keepalive.project import Project
from heeler.keepalive.watches import Watch, watches_of
from heeler.store.records import Address, Record
from heeler.store.workspace import Workspace

_NEGLECTED_AFTER = 3_600


class Turnstile(Record):
    """Every reservation of a round saves it. So of two that counted the same seats, only one commits."""

    KIND = "keepalive-turnstile"

    @property
    def address(self) -> Address:
        return Address("fleet-turnstile", "turnstile")


@dataclass(frozen=True)
class Fleet:
    turnstile: Turnstile
    seats: dict[Address, Seat]


def read_fleet(workspace: Workspace) -> Fleet:
    # The turnstile is read first, so that it is never newer than the seats.
    turnstile = workspace.get(Turnstile, Turnstile().address) or Turnstile()
    watches = {watch.repo.lower(): watch for watch in watches_of(workspace)}
    pauses, seats = pauses_of(workspace), {}
    for seat in workspace.query(Seat, PARTITION):
        watch = watches.get(seat.repo.lower())
        if watch is None or any(pause.covers(seat.repo, seat.number) for pause in pauses):
            seats[seat.address] = seat.set_aside()
        else:
            seats[seat.address] = seat.but(waiting=False) if _is_neglected(watch, workspace.now()) else seat
    return Fleet(turnstile, seats)


def seat_for(ledger: Ledger, project: Project, *, waiting: bool, opened_at: datetime) -> Seat:
    """It does not depend on the time, so that a quiet look has nothing to write."""
    uses = [use for attempt in ledger.attempts if (use := _use(attempt, ledger, project))]
    refusal = ledger.refusal and ledger.refusal.but(agent=project.pool_of(ledger.refusal.agent))
    return Seat(
        repo=ledger.repo,
        number=ledger.number,
        opened_at=opened_at,
        agent=project.pool_of(ledger.agent),
        waiting=waiting,
        own_caps=project.settings.caps_of(ledger.agent),
        uses=tuple(use for use in uses if use.at + DAY > uses[-1].at),
        refusal=refusal,
    )


def _use(attempt: Attempt, ledger: Ledger, project: Project) -> Use | None:
    at = attempt.reserved_at or attempt.posted_at
    if at is None:
        return None
    answered = attempt.outcome in (Outcome.PROGRESS, Outcome.NO_PROGRESS) and attempt.said is None
    return Use(
        agent=project.pool_of(attempt.agent or ledger.agent),
        at=at,
        open_until=None if attempt.outcome else at + project.settings.keepalive.round_timeout,
        spent=attempt.outcome not in (Outcome.UNANSWERED, Outcome.REFUSED),
        served=bool(attempt.commit) or attempt.said is Sign.FINISHED or answered,
    )


def _is_neglected(watch: Watch, now: float) -> bool:
    """Perhaps nothing can serve its pull requests, so they must not keep others waiting."""
    last = watch.due_at or watch.swept_at
    return watch.problem is not None or (last is not None and last + _NEGLECTED_AFTER < now)
