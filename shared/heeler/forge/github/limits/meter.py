"""Puts the requests of one reader or writer to the limiter, at the level of its kind of work."""

from collections.abc import Callable
from enum import Enum, auto

from heeler.forge.github.limits import levels
from heeler.forge.github.limits.limiter import Limiter
from heeler.forge.github.rest.ports import Usage
from heeler.forge.limits import Sleep


class Purpose(Enum):
    POLL = auto()
    SWEEP = auto()
    SINGLE_PASS = auto()
    WORK = auto()
    GUARD = auto()
    WRITE = auto()


class RepoMeter:
    """Charges requests to a repository. `limiter` gives that of whichever token is in use at the time."""

    def __init__(
        self, limiter: Callable[[], Limiter], repo: str, purpose: Purpose, sleep: Sleep | None = None
    ) -> None:
        """Only a single pass uses `sleep`. All other work holds a lease, which would run out."""
        self._limiter = limiter
        self._repo = repo.lower()
        self._purpose = purpose
        self._sleep = sleep
        self._has_begun = False

    def begin(self) -> None:
        """Raise HeldBack unless the whole piece of work fits. Its first request does this, if nobody has."""
        level = levels.NEW_GUARD if self._purpose is Purpose.GUARD else levels.NEW_WORK
        self._limiter().admit(self._repo, level, points=0)
        self._has_begun = True

    def admit(self, *, conditional: bool = False) -> None:
        limiter, repo = self._limiter(), self._repo
        match self._purpose:
            case Purpose.POLL:
                limiter.admit(repo, levels.POLL, conditional=conditional)
            case Purpose.SWEEP:
                limiter.admit(repo, levels.SWEEP, conditional=conditional)
            case Purpose.SINGLE_PASS:
                limiter.admit(repo, levels.SINGLE_PASS, conditional=conditional, sleep=self._sleep)
            case Purpose.WORK:
                if not self._has_begun:
                    self.begin()
                limiter.admit(repo, levels.WORK, conditional=conditional)
            case Purpose.GUARD:
                limiter.admit(repo, levels.GUARD, conditional=conditional)
            case Purpose.WRITE:
                limiter.admit(repo, levels.WRITE, points=levels.WRITE_POINTS)

    def record(self, usage: Usage) -> None:
        self._limiter().record(self._repo, usage)
