"""Reads a file that a person named."""

import sys
from pathlib import Path

from heeler.core.errors import UsageError


def shown(name: str | Path) -> str:
    """What an error calls it."""
    return "standard input" if name == "-" else str(name)


def read_named(name: str | Path, limit: int) -> bytes:
    """`-` is standard input. Reads no further than the limit, so an endless file is refused too."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(name).open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{shown(name)}: cannot read it: {error.strerror}.") from None
    if len(data) > limit:
        raise UsageError(
            f"{shown(name)}: it is over {limit // 1024} KB, which is the most that is read here."
        )
    return data
