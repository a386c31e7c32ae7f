"""Splits a shell script into its simple commands, and finds the groups that they stand in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(
    r"""(?:\$\{\{.*?\}\}|"[^"]*"|'[^']*'|[$=]\([^)]*\)|`[^`]*`|\d?>&\d|&>|[^\s;|&])+|\|\||&&|[;|&]"""
)
_OPERATORS = {"||", "&&", ";", "|", "&"}
_CLOSERS = {"{": "}", "(": ")", "if": "fi", "case": "esac"} | dict.fromkeys(("for", "while", "until"), "done")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_DEEPEST = 20


class Command(NamedTuple):
    before: str
    words: list[str]
    after: str
    """`before` and `after` are the operators around it, or empty at either end of a line."""
    opens: tuple[str, ...]
    """These brackets come before its first word."""


def words_of(line: str) -> list[str]:
    return _WORD.findall(line)


def commands_in(script: str) -> Iterator[Command]:
    opens: list[str] = []
    for line in re.sub(r"\\\n|(?<=&&|\|\|)\s*\n", " ", script).split("\n"):
        before = ""
        words: list[str] = []
        for word in [*words_of(line[:2000]), "#"]:
            if word in _OPERATORS or word.startswith("#"):
                if words:
                    yield Command(before, words, word if word in _OPERATORS else "", tuple(opens))
                    opens = []
                before, words = word, []
                if word.startswith("#"):
                    break
            elif not words and word in ("{", "("):
                opens.append(word)
            elif words or word not in ("then", "do", "else"):
                words.append(word)


def groups_in(commands: list[Command]) -> Iterator[tuple[int, int]]:
    """Yield where each `{ }`, `( )`, `if`, `case` and loop begins and ends. An inner one comes first."""
    begun: list[tuple[str, int]] = []
    for index, (_, words, _, opens) in enumerate(commands):
        text = _QUOTED.sub("", " ".join(words))
        surplus = text.count("(") - text.count(")")
        # A brace among the words begins a function.
        for opener in (*opens, words[0], *["("] * surplus, *["{"] * words.count("{")):
            if opener in _CLOSERS and len(begun) < _DEEPEST:
                begun.append((_CLOSERS[opener], index))
        for closer in (words[0].rstrip(")"), *[")"] * -surplus):
            if begun and begun[-1][0] == closer:
                yield begun.pop()[1], index
