"""Says how far each kind of request may go into each of GitHub's limits.

Work may begin only well below the level at which it must stop, so what has begun can finish. Each step
towards a write may go further than the one before it, so a write never waits for a poll.
"""

from dataclasses import dataclass

MOST_POINTS = 900
POLL_POINTS = 480
YIELDING_POLL_POINTS = 200
"""While work waits for the next minute, polls leave most of that minute to it."""
WRITES_A_MINUTE = 80
WRITES_AN_HOUR = 500
WRITE_POINTS = 5
"""GitHub counts points in each minute. A read costs one, even if it is answered with a 304."""


@dataclass(frozen=True)
class Writes:
    """GitHub also limits requests that create content. Heeler counts every write as one."""

    a_minute: int
    an_hour: int


@dataclass(frozen=True)
class Level:
    points: int
    """A request is held back if the last minute would then have more points than this."""
    past_allowance: float
    """How far past the hour's allowance it may go, in overdrafts. A negative number stops it earlier."""
    if_conditional: float
    """The same for a request with an ETag, which is mostly free."""
    writes: Writes | None = None
    """If this is set, fewer writes than these must have been made."""


POLL = Level(POLL_POINTS, -2, 0)
SWEEP = Level(760, -2, 0)
SINGLE_PASS = Level(850, -2, 0)
"""The sweep of `--once` or `--dry-run` may go further, since no work is under way beside it."""
NEW_WORK = Level(620, -2, -2)
WORK = Level(820, 0, 1)
NEW_GUARD = Level(680, 0.5, 0.5, Writes(70, 480))
GUARD = Level(860, 1, 1)
WRITE = Level(MOST_POINTS, 1, 1, Writes(WRITES_A_MINUTE, WRITES_AN_HOUR))

POLLS_PERCENT = 75
"""Polls are told to plan for this much of the hour's allowance. The rest is for the work that they find."""
