"""Reads the arguments of a `make` command: its targets, and the options that keep them from counting."""

import re
from itertools import takewhile
from typing import NamedTuple

_PROGRAM = re.compile(r"(\S*/)?g?make|\$[({]MAKE[)}]")
_VALUED = re.compile(
    r"-[a-zA-Z]*[CfIoW]|--(directory|file|makefile|include-dir|old-file|new-file|what-if)|\d?>+|&>|<"
)
# Short options may be joined, as in -sn. What follows one that takes a value is that value, as in -Cunit.
_SWITCHES = "[bBdeikLmnpqrRsStw]*"
_OFF = re.compile(rf"-{_SWITCHES}[nqt].*|--(just-print|dry-run|recon|question|touch)")
_TOLERANT = re.compile(rf"-{_SWITCHES}i.*|--ignore-errors")
_FLAGS = re.compile(r"(?:GNU)?MAKEFLAGS=['\"]?([^'\"]*)")


class Make(NamedTuple):
    start: int
    """This is the position of `make` among the words. Those before it may wrap it, as `uv run` does."""
    targets: list[int]
    """These are positions too. A path or a number is left out, since it is more often an argument."""
    off: str
    tolerated: str


def read_make(words: list[str]) -> Make | None:
    start = next((index for index, word in enumerate(words) if _PROGRAM.fullmatch(word)), None)
    if start is None or words[start - 1 : start] == ["cargo"]:
        return None
    targets = [
        index
        for index in range(start + 1, len(words))
        if re.fullmatch(r"(?!\d+$|.*\.(py|[jt]sx?)\b)\w[\w:.-]*", words[index])
        and not _VALUED.fullmatch(words[index - 1])
    ]
    inherited = [one for found in map(_FLAGS.match, words) if found for one in found[1].split()]
    own = takewhile(lambda word: word != "--", words[start + 1 :])
    options = [*own, *(one if one[0] == "-" else f"-{one}" for one in inherited)]
    off, tolerated = (next(filter(pattern.fullmatch, options), "") for pattern in (_OFF, _TOLERANT))
    return Make(start, targets, off, tolerated)
