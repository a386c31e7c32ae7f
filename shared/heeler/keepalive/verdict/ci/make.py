"""Reads the arguments of a `make` command: its targets, and the options that keep them from counting."""

import re
from itertools import chain, takewhile
from typing import NamedTuple

_PROGRAM = re.compile(r"(\S*/)?g?make|\$[({]MAKE[)}]")
_TARGET = re.compile(r"tests?[:-][^=]*|(?!\d+$|.*\.(py|[jt]sx?)\b)\w[\w:.-]*(\$.*)?")
_VALUED = re.compile(
    r"-[a-zA-Z]*[CfIoW]|--(directory|file|makefile|include-dir|old-file|new-file|what-if)|\d?>+|&>|<"
)
# Short options may be joined, as in -sn. What follows one that takes a value is that value, as in -Cunit.
_SWITCHES = "[bBdeikLmnpqrRsStw]*"
_OFF = re.compile(rf"-{_SWITCHES}[nqt].*|--(just-print|dry-run|recon|question|touch)")
_TOLERANT = re.compile(rf"-{_SWITCHES}i.*|--ignore-errors")
_FLAGS = re.compile(r"(?:GNU)?MAKEFLAGS=['\"]?(?:([a-zA-Z]+)(?![\w=]))?([^'\"]*)")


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
    own = list(takewhile(lambda word: word != "--", words[start + 1 :]))
    targets = [
        index
        for index, word in enumerate(own, start + 1)
        if _TARGET.fullmatch(word) and not _VALUED.fullmatch(words[index - 1])
    ]
    # The first word of MAKEFLAGS needs no dash.
    inherited = (f"-{found[1] or ''} {found[2]}".split() for found in map(_FLAGS.match, words) if found)
    options = [*own, *chain.from_iterable(inherited)]
    off, tolerated = (next(filter(pattern.fullmatch, options), "") for pattern in (_OFF, _TOLERANT))
    return Make(start, targets, off, tolerated)
