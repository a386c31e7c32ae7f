"""The fleet: what all pull requests together ask of each agent, and whose turn it is. Pure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from heeler.core.text import counted
from heeler.keepalive.ledger import Refusal, Sign
from heeler.keepalive.settings import Caps
from heeler.store.records import Address, Part, Record

DAY = timedelta(days=1)
PARTITION = "fleet"
_AGAIN = timedelta(minutes=10)


class Use(Part):
    """One instruction."""

    agent: str
    at: datetime
    open_until: datetime | None
    """While its round is open: the latest that it can end. So even a slot that nobody frees comes back."""
    spent: bool
    served: bool
    """It shows that the agent was taking work."""


class Seat(Record):
    """One pull request's part in the fleet. Each has its own record, so that looks do not contend."""

    KIND = "keepalive-seat"

    repo: str
    number: int
    opened_at: datetime
    agent: str
    waiting: bool
    """Only the fleet can keep its next round from being due."""
    own_caps: Caps
    """Its repository's, which count that repository's rounds alone."""
    uses: tuple[Use, ...]
    refusal: Refusal | None

    @staticmethod
    def at(repo: str, number: int) -> Address:
        return Address(PARTITION, f"{repo.lower()}#{number}")

    @property
    def address(self) -> Address:
        return self.at(self.repo, self.number)

    @property
    def is_working(self) -> bool:
        return any(use.open_until for use in self.uses)

    @property
    def age(self) -> tuple[datetime, int, str]:
        """Sorts the oldest first."""
        return self.opened_at, self.number, self.repo.lower()

    def matters(self, now: datetime) -> bool:
        times = [
            *(use.open_until or use.at for use in self.uses),
            *([self.refusal.retry_at] if self.refusal else []),
        ]
        return self.waiting or any(now < time + 2 * DAY for time in times)

    def set_aside(self) -> "Seat":
        """Holding no slot and no place in line. What it has spent still counts."""
        return self.but(waiting=False, uses=tuple(use.but(open_until=None) for use in self.uses))


@dataclass(frozen=True)
class Hold:
    """Why the fleet has no room for a round."""

    message: str
    until: datetime
    advice: str = ""


def served_at(seats: Sequence[Seat], agent: str) -> datetime | None:
    return max((u.at for seat in seats for u in seat.uses if u.agent == agent and u.served), default=None)


def outage_of(seats: Sequence[Seat], agent: str, now: datetime) -> Refusal | None:
    """The agent's latest refusal anywhere, unless an instruction that came after it has been served."""
    refusals = [seat.refusal for seat in seats if seat.refusal and seat.refusal.agent == agent]
    latest, served = max(refusals, key=lambda refusal: refusal.at, default=None), served_at(seats, agent)
    if latest is None or (served and served > latest.at) or now >= latest.retry_at + DAY:
        return None
    return latest


def explained(refusal: Refusal) -> tuple[str, str]:
    """What is the matter, and what to do about it."""
    again = "One pull request tries again from time to time, and the rest follow when it is answered."
    if refusal.sign is Sign.SETUP:
        return (
            f"The agent `{refusal.agent}` is not set up to take the work.",
            f"Set it up as its reply says. {again}",
        )
    return (
        f"The agent `{refusal.agent}` is out of quota, or cannot start.",
        f"Raise its quota, or wait. {again}",
    )


def suspension(seats: Sequence[Seat], own: Seat, repeat: timedelta, now: datetime) -> Hold | None:
    """None if the agent is taking work, or this is the pull request to probe it. `seats` includes `own`."""
    outage = outage_of(seats, own.agent, now)
    if outage is None:
        return None
    probes = [u for seat in seats for u in seat.uses if u.agent == own.agent and u.at >= outage.at]
    ends = [use.open_until or use.at + repeat for use in probes]
    until = max([outage.at + repeat, outage.retry_at, *ends])
    if now >= until:
        # Turns are taken, since the fault may lie with one repository.
        line = sorted(_line(seats, own.agent), key=lambda seat: (seat.refusal is not None, _refused_at(seat)))
        if not own.waiting or line[0] is own:
            return None
        until = now + _AGAIN
    message, advice = explained(outage)
    return Hold(message, until, advice)


def shortage(seats: Sequence[Seat], own: Seat, caps: Caps, now: datetime) -> Hold | None:
    """None if there is room for it, once the older ones that wait have had theirs."""
    uses = [(seat.repo.lower(), use) for seat in seats for use in seat.uses if use.agent == own.agent]
    open_rounds = [(repo, use.open_until) for repo, use in uses if use.open_until and now < use.open_until]
    spent = [(repo, use.at + DAY) for repo, use in uses if use.spent and now < use.at + DAY]
    working, today = Counter(repo for repo, _ in open_rounds), Counter(repo for repo, _ in spent)

    def reached(seat: Seat) -> str | None:
        repo = seat.repo.lower()
        return _reached(caps, working.total(), today.total(), "") or _reached(
            seat.own_caps, working[repo], today[repo], " in this repository"
        )

    # During an outage only the probe gets this far, and the older ones are not waiting for room.
    ahead = (
        [] if outage_of(seats, own.agent, now) else [s for s in _line(seats, own.agent) if s.age < own.age]
    )
    for seat in ahead:
        if not reached(seat):
            working[seat.repo.lower()] += 1
            today[seat.repo.lower()] += 1
    if (cap := reached(own)) is None:
        return None
    until = min([now + _AGAIN, *(end for _, end in (*open_rounds, *spent))])
    return Hold(f"The agent `{own.agent}` may have {cap}. Older pull requests go first.", until)


def _reached(caps: Caps, working: int, today: int, where: str) -> str | None:
    if caps.daily is not None and today >= caps.daily:
        return f"{counted(caps.daily, 'round')} a day{where} (`max_daily_rounds`)"
    if working >= caps.concurrent:
        return f"{counted(caps.concurrent, 'round')} open at once{where} (`max_concurrent`)"
    return None


def _line(seats: Sequence[Seat], agent: str) -> list[Seat]:
    return sorted((seat for seat in seats if seat.waiting and seat.agent == agent), key=lambda seat: seat.age)


def _refused_at(seat: Seat) -> float:
    return seat.refusal.at.timestamp() if seat.refusal else 0
