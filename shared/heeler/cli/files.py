"""Reads what a person gives a command: a file that they named, or a secret."""

import sys
from getpass import getpass
from pathlib import Path

from heeler.core.errors import UsageError
from heeler.core.text import decode, decode_as_is

_MAX_SECRET_BYTES = 32 * 1024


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


def read_text(name: str, limit: int) -> str:
    return decode(read_named(name, limit), shown(name))


def read_secret(label: str) -> str:
    """Never from an argument, which the shell's history and the list of processes would keep."""
    if sys.stdin.isatty():
        return getpass(f"{label}: ")
    return decode_as_is(read_named("-", _MAX_SECRET_BYTES), shown("-")).rstrip("\r\n")
