"""Checks data against a pydantic model, and words the faults for a person."""

import re
from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from heeler.core.errors import UsageError
from heeler.core.text import first_few
from heeler.core.values import Json

M = TypeVar("M", bound=BaseModel)

_MAX_FAULTS = 5
_NAME_PATTERN = re.compile(
    r"\^(?P<first>\[[^]]+\]|\\w)?\[(?P<rest>\\w[^]]*|[A-Za-z0-9][^]]*)\](?:[*+]|\{[01],(?P<most>\d+)\})\$"
)
_RANGES = {
    r"\w": ["letters", "digits", "_"],
    "A-Za-z": ["letters"],
    "a-z": ["lower-case letters"],
    "0-9": ["digits"],
}


class Invalid(UsageError):
    faults: Sequence[ErrorDetails] = ()
    """What pydantic found, without the values."""


def validate(model: type[M], data: Json, subject: str) -> M:
    """The error names the faulty fields. It leaves out their values, which could be secrets."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = first_few([_word(fault) for fault in error.errors()], _MAX_FAULTS)
        words = "; ".join(faults)
        invalid = Invalid(f"{subject}: {words}{'' if words.endswith('?') else '.'}")
        invalid.faults = error.errors(include_input=False)[:_MAX_FAULTS]
        raise invalid from None


def _word(fault: ErrorDetails) -> str:
    what = fault["msg"].removeprefix("Value error, ").replace("Input should", "should").rstrip(".")
    if fault["type"] == "string_pattern_mismatch":
        advice = form_of(fault["ctx"]["pattern"])
        what = advice[0].lower() + advice[1:-1]
    where = ".".join(map(str, fault["loc"]))
    return f"{where}: {what}" if where else what


def form_of(pattern: str) -> str:
    """Says in words what a pattern allows, since few people can read the pattern itself."""
    if pattern == r"\S":
        return "Fill this in."
    if not (name := _NAME_PATTERN.fullmatch(pattern)):
        return "This is not in the right form."
    amount = f"up to {int(name['most']) + bool(name['first'])} of" if name["most"] else "only"
    start = f" Begin with one of: {_characters(name['first'].strip('[]'))}." if name["first"] else ""
    return f"Use {amount}: {_characters(name['rest'])}.{start}"


def _characters(allowed: str) -> str:
    words = []
    for written, meaning in _RANGES.items():
        if written in allowed:
            words += meaning
            allowed = allowed.replace(written, "")
    return ", ".join(word if len(word) > 1 else f'"{word}"' for word in [*words, *allowed])
