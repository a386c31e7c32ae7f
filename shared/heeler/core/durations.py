"""Durations as people write them: "0s", "90m", "1h30m", "2d"."""

import re
from datetime import timedelta

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?(ms|[dhms]) ?")
_WHOLE = re.compile(f"(?:{_PART.pattern})+")
_LONGEST = timedelta(days=3_650)


def parse_duration(text: str) -> timedelta:
    """Raises ValueError, with a message that shows the right form."""
    plain = " ".join(text.lower().split())
    if not _WHOLE.fullmatch(plain):
        raise ValueError(f'"{text}" is not a duration; write a number and a unit, as in "30s", "10m" or "2h"')
    seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(plain))
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f'"{text}" is too long; a duration is at most {format_duration(_LONGEST)}')
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    """To the second, in its two largest units."""
    left = max(0, round(duration.total_seconds()))
    parts: list[str] = []
    for unit in "dhms":
        count, left = divmod(left, int(_UNITS[unit]))
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"
