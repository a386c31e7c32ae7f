"""Checks data against a pydantic model, and words the faults for a person."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from heeler.core.errors import HeelerError
from heeler.core.values import Json

M = TypeVar("M", bound=BaseModel)


class Invalid(HeelerError):
    pass


def validate(model: type[M], data: Json, subject: str) -> M:
    """The error names each faulty field. It never repeats a value, which could be a secret."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(f"{subject}: {'; '.join(map(_word, error.errors()[:5]))}.") from None


def _word(fault: ErrorDetails) -> str:
    what = fault["msg"].removeprefix("Value error, ").replace("Input should", "should").rstrip(".")
    where = ".".join(map(str, fault["loc"]))
    return f"{where}: {what}" if where else what
