"""What the doctor reports."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    """It cannot be told from here, or matters only in some cases."""
    WARN = "warn"
    FAIL = "fail"
    """The keepalive will not work until this is mended."""


@dataclass(frozen=True)
class Finding:
    level: Level
    topic: str
    message: str
    remedy: str = ""
