"""Decides who waits and who tries again while an agent refuses work. It does no I/O."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, takewhile

from heeler.agents.port import Sign
from heeler.keepalive.state.attempts import Refusal
from heeler.keepalive.state.capacity import DAY, LOOK_AGAIN, Capacity, Hold, Slot, SlotList, Use, outage_of

SETUP_REFUSALS = 3
UNEXPLAINED_REFUSALS = 12
"""As the probes back off, this many take about a day. By then a spent quota has usually come back."""
_REFUSALS_OVER_A_DAY = 5
"""This stands for those twelve where slots are counted, since each keeps only its last day."""
_QUOTA_WINDOW = timedelta(hours=5)
"""Claude and Codex renew a plan's quota after this long, so most outages end within it."""
_EARLY_PROBES_AT_LEAST_EVERY = timedelta(hours=1)
_PROBES_AT_LEAST_EVERY = timedelta(hours=4)


def served_at(capacity: Capacity, agent: str) -> datetime | None:
    latest = None
    for entry in capacity.roll(SlotList.USED, agent):
        if latest and entry.at <= latest:
            break
        latest = max(filter(None, (latest, entry.seat.served_at(agent))), default=None)
    return latest


def explained(refusal: Refusal) -> tuple[str, str]:
    """Return a message that describes the refusal, and advice on what to do about it."""
    again = "One pull request tries again, less and less often, and the rest follow when it is answered."
    if refusal.sign is Sign.SETUP:
        return (
            f"The agent `{refusal.agent}` is not set up to take the work.",
            f"Set it up as its reply says. {again}",
        )
    return (
        f"The agent `{refusal.agent}` is out of quota, or cannot start.",
        f"Check its quota and its key, or wait. {again}",
    )


def suspension(capacity: Capacity, own: Slot, repeat: timedelta, now: datetime) -> Hold | None:
    """Return a hold while the agent is refusing work.

    Return None if the agent accepts work, or if it is this pull request's turn to try the agent again. The
    capacity that is passed in must include `own`.
    """
    outage = outage_of(capacity, own.agent, now)
    if outage is None:
        return None
    probes = [use for _, use in capacity.uses(SlotList.USED, own.agent, outage.at) if use.at >= outage.at]
    ends = [use.open_until or use.at + repeat for use in probes]
    until = max([outage.at + _probe_wait(capacity, outage, repeat), outage.retry_at, *ends])
    if now >= until:
        if not own.waiting or _next_probe(capacity, own.agent).address == own.address:
            return None
        until = now + LOOK_AGAIN
    message, advice = explained(outage)
    return Hold(message, until, advice)


def held_for(caller: Slot, own: Slot, now: datetime) -> Hold:
    """Return the hold of a pull request in a repository that is given up."""
    message = f"The agent `{own.agent}` keeps refusing the work in this repository."
    advice = f"Set it up, then take the label `needs-human` off #{caller.number}. The rest follow."
    return Hold(message, now + _PROBES_AT_LEAST_EVERY, advice, stops=caller.address == own.address)


def given_up(capacity: Capacity, agent: str, *, hides_causes: bool) -> dict[str, Slot]:
    """Return the repositories where the agent is asked no more, each with the slot that calls a person.

    That takes the refusals of two pull requests or more, since a fault may lie with one alone.
    """
    by_repo = defaultdict[str, list[Slot]](list)
    for entry in capacity.roll(SlotList.REFUSED, agent):
        if hides_causes or _is_not_set_up(entry.seat):
            by_repo[entry.seat.repo.lower()].append(entry.seat)
    found = {}
    for repo, slots in by_repo.items():
        refused = _since_served(capacity, agent, repo, slots) if len(slots) > 1 else []
        if len(refused) < 2 or any(slot.is_working for slot in refused) or not _are_enough(refused, agent):
            continue
        waiting = [slot for slot in refused if slot.waiting and slot.agent == agent]
        if callers := [slot for slot in refused if slot.stopped] or waiting:
            found[repo] = callers[0]
    return found


def _is_not_set_up(slot: Slot) -> bool:
    return slot.refusal is not None and slot.refusal.sign is Sign.SETUP


def _since_served(capacity: Capacity, agent: str, repo: str, slots: Sequence[Slot]) -> list[Slot]:
    """Return the slots that the agent refused after it last worked in their repository."""
    times = [(slot, slot.refusal.at) for slot in slots if slot.refusal]
    uses = capacity.uses(SlotList.USED, agent, min(at for _, at in times))
    served = max((use.at for its_repo, use in uses if its_repo == repo and use.served), default=None)
    return [slot for slot, at in times if served is None or at >= served]


def _are_enough(refused: Sequence[Slot], agent: str) -> bool:
    if sum(len(_tries(slot, agent)) for slot in filter(_is_not_set_up, refused)) >= SETUP_REFUSALS:
        return True
    tries = [at for slot in refused for at in _tries(slot, agent)]
    return len(tries) >= _REFUSALS_OVER_A_DAY and max(tries) - min(tries) >= DAY


def _tries(slot: Slot, agent: str) -> list[datetime]:
    """Return the times of the slot's latest instructions in a row that the agent did not take."""
    return [use.at for use in takewhile(lambda use: use.agent == agent and not use.spent, _ended_uses(slot))]


def _probe_wait(capacity: Capacity, outage: Refusal, repeat: timedelta) -> timedelta:
    """Return `repeat`, doubled for each probe that this outage has refused, up to a limit."""
    agent = outage.agent
    since = max(filter(None, (served_at(capacity, agent), outage.at - DAY)))
    refused = takewhile(lambda entry: entry.at >= since, capacity.roll(SlotList.REFUSED, agent))
    tries = [at for entry in refused for at in _tries(entry.seat, agent) if at >= since]
    # Pull requests that were refused together count as one try.
    probes = sum(later - earlier >= repeat for earlier, later in pairwise(sorted(tries)))
    may_end_soon = outage.at - min(tries, default=outage.at) < _QUOTA_WINDOW
    longest = _EARLY_PROBES_AT_LEAST_EVERY if may_end_soon else _PROBES_AT_LEAST_EVERY
    return max(repeat, min(repeat * 2 ** min(probes, 16), longest))


def _ended_uses(slot: Slot) -> Iterator[Use]:
    return (use for use in reversed(slot.uses) if use.open_until is None)


def _next_probe(capacity: Capacity, agent: str) -> Slot:
    """Choose the pull request that tries the agent next.

    They take turns, because the problem may be limited to one repository.
    """
    unrefused = next((slot for slot in capacity.line(agent) if slot.refusal is None), None)
    return unrefused or min(capacity.line(agent), key=_refused_at)


def _refused_at(slot: Slot) -> float:
    return slot.refusal.at.timestamp() if slot.refusal else 0
