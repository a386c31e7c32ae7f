"""The labels that steer the keepalive. Their case never matters."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

NEEDS_HUMAN = "needs-human"
PAUSES = ("agents:pause", "agents:paused")
REPOSITORY_PAUSE = "keepalive:paused"


def matching(labels: Iterable[str], patterns: Iterable[str]) -> str | None:
    """The first label that fits a pattern. Only `*` is special in one."""
    globs = [pattern.casefold().replace("[", "[[]").replace("?", "[?]") for pattern in patterns]
    return next(
        (label for label in labels if any(fnmatchcase(label.casefold(), glob) for glob in globs)), None
    )
