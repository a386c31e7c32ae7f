"""Records webhooks as wake-ups. The first event wakes a run at once, and the rest of a burst count as one.

The webhook's function loads this at each cold start, so it must not import the ledger.
"""

from collections import deque

from heeler.forge.delivery import Delivery
from heeler.forge.names import place_of
from heeler.keepalive.snapshot import markers
from heeler.keepalive.state.watches import watch_of
from heeler.store.queue import Lane
from heeler.store.records import Address, Change, Save, Work
from heeler.store.workspace import Workspace

GATHER_SECONDS = 1.0
GATHER_CHECKS_SECONDS = 2.0
"""After a wake-up, the next one of its kind waits this long. Checks come in the longest bursts."""
AT_ONCE = 8
"""In one second, a process makes at most this many wake-ups due at once. The others wait for their burst.

In a flood they would wait for a worker anyway, and each pull request would then be evaluated twice.
"""


class Wake(Work):
    """A wake-up is for one pull request, for all pull requests on one commit, or for a whole repository.

    One that has been delivered is not due, and stays until `expires_at`. The next one waits until then.
    """

    KIND = "keepalive-wake"
    LANE = Lane.TICK

    repo: str
    number: int | None = None
    head: str | None = None

    @property
    def address(self) -> Address:
        return Address(f"wakes#{self.repo.lower()}", f"{self.number or ''}#{self.head or ''}")

    @property
    def gap(self) -> float:
        return GATHER_CHECKS_SECONDS if self.head else GATHER_SECONDS


class WakePace:
    """Holds one process to `AT_ONCE`. It needs no lock, because a race only lets one more through."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=AT_ONCE)

    def take_turn(self, now: float) -> bool:
        if len(self._times) == AT_ONCE and 0 <= now - self._times[0] < 1:
            return False
        self._times.append(now)
        return True


def record_notice(workspace: Workspace, notice: Delivery, pace: WakePace) -> bool:
    """Save the wake-ups for a webhook's notice. Return False if the repository is not watched."""
    if watch_of(workspace, notice.repo) is None:
        return False
    if is_echo(notice):
        return True
    whole = Wake(repo=notice.repo, place=place_of(notice.repo))
    wakes = [whole.but(number=number) for number in notice.pulls]
    wakes += [whole.but(head=notice.head_sha[:64])] if notice.head_sha else []
    wakes += [whole] if notice.whole_repo else []
    workspace.transact(lambda: [change for wake in wakes for change in _schedule(workspace, wake, pace)])
    return True


def is_echo(notice: Delivery) -> bool:
    """Heeler's own status or instruction tells it nothing. Anyone else's copy is found by the next poll."""
    return markers.is_status(notice.comment) or markers.read_marks(notice.comment) is not None


def _schedule(workspace: Workspace, wake: Wake, pace: WakePace) -> list[Change]:
    old, now = workspace.get(Wake, wake.address) or wake, workspace.now()
    if old.due_at is not None:
        return []  # It has not caused its evaluation yet, so it covers this event too.
    if old.expires_at and old.expires_at > now:
        wait = min(old.expires_at - now, old.gap)
    else:
        wait = 0 if pace.take_turn(now) else old.gap
    return [Save(old.but(due_at=now + wait, expires_at=None))]
