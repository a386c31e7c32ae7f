"""Reads and writes the hidden markers that identify Heeler's comments. Callers must check the author too."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache

from heeler.core.values import Json, digest

STATUS = "<!-- keepalive-loop-summary -->"
RULES = "<!-- heeler-rules: 2 -->"
"""A status comment of Heeler's that lacks this marker was written by release 0.1.0."""

_LEADING = re.compile(r"\A(?:[\s\ufeff]*<!--[^<>]{0,300}-->){1,12}")
_FIELD = re.compile(r"<!--\s*keepalive-(round|attempt|trace)\s*:\s*([\w.:-]{1,100}?)\s*-->")
_NUMBER = re.compile(r"[1-9][0-9]{0,5}")
_BASELINE = re.compile(r"<!-- heeler-baseline: ([0-9a-f]{7,64}) ([0-9]{1,6}) -->")
_STATUS = re.compile(rf"[\s\ufeff]*{STATUS}")
_SIGNED = re.compile(rf"^(?:<sub>Posted by Heeler|{_BASELINE.pattern})", re.MULTILINE)
# This marker does not count inside a quote, a code span or indented code.
_STATE = re.compile(r"^(?! {0,3}>| {4}|\t)[^\n`]*?<!--\s*keepalive-state:v1\s+", re.MULTILINE)


@dataclass(frozen=True)
class Marks:
    round: int
    attempt: int
    trace: str
    head: str | None = None
    ticks: int | None = None
    """`head` and `ticks` record the head commit and the count of checked-off boxes at the round's start.

    With them, Heeler can judge the round even if its store is empty.
    """


def trace_for(repo: str, number: int, round: int) -> str:
    """Return the round's trace.

    It is the same on every machine, so that one machine can find an instruction that another posted.
    """
    return f"{digest([repo.lower(), number])[:6]}-pr{number}-r{round}"


def opening(marks: Marks) -> str:
    return (
        f"<!-- keepalive-round: {marks.round} -->\n"
        f"<!-- keepalive-attempt: {marks.attempt} -->\n"
        "<!-- codex-keepalive-marker -->\n"
        f"<!-- keepalive-trace: {marks.trace} -->\n"
    )


def closing(marks: Marks) -> str:
    return f"<!-- heeler-baseline: {marks.head} {marks.ticks} -->"


@lru_cache(maxsize=64)
def read_marks(body: str) -> Marks | None:
    """Read an instruction's markers, or return None if the comment is not an instruction.

    Only markers at the start of the comment count, so a marker that is quoted in a reply is just text.
    """
    leading = _LEADING.match(body)
    fields = dict(_FIELD.findall(leading[0])) if leading else {}
    round, attempt = fields.get("round", ""), fields.get("attempt", "1")
    if not (_NUMBER.fullmatch(round) and _NUMBER.fullmatch(attempt)):
        return None
    baseline = _BASELINE.fullmatch(body.rstrip().rpartition("\n")[2])
    head, ticks = (baseline[1], int(baseline[2])) if baseline else (None, None)
    return Marks(int(round), int(attempt), fields.get("trace", ""), head, ticks)


def is_status(body: str) -> bool:
    return _STATUS.match(body) is not None


def state(iteration: int) -> str:
    return f"<!-- keepalive-state:v1 {json.dumps({'iteration': iteration})} -->"


def is_signed(body: str) -> bool:
    """Return whether a comment with markers came from Heeler rather than the GitHub Actions keepalive."""
    return _SIGNED.search(body) is not None


def read_state(body: str) -> dict[str, Json]:
    """Return the state that the GitHub Actions keepalive has recorded in this comment."""
    start = _STATE.search(body)
    if start is None:
        return {}
    try:
        recorded, _ = json.JSONDecoder().raw_decode(body, start.end())
    except (ValueError, RecursionError):
        return {}
    return recorded if isinstance(recorded, dict) else {}


def read_iteration(body: str) -> int:
    """Return the number of rounds that the GitHub Actions keepalive has recorded in this comment, or 0."""
    iteration = str(read_state(body).get("iteration"))
    return int(iteration) if _NUMBER.fullmatch(iteration) else 0
