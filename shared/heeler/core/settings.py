"""Reads settings files, and gives each feature the pieces that its own section is made of."""

import re
import tomllib
from collections.abc import Iterable
from datetime import timedelta
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict

from heeler.core.durations import parse_duration
from heeler.core.errors import UsageError, did_you_mean
from heeler.core.text import clip, decode, look_alike
from heeler.core.validation import validate
from heeler.core.values import Json, nesting

M = TypeVar("M", bound=BaseModel)

Layer = dict[str, Json]
"""One settings file, as it was read."""

MAX_FILE_BYTES = 64 * 1024
MAX_DEPTH = 32

# The time and memory that tomllib takes grow with the square of a dotted key's length.
_LONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{MAX_DEPTH}}}"""
)


def _duration(value: object) -> timedelta:
    if not isinstance(value, str):
        raise ValueError('should be a duration in quotes, such as "30s", "10m" or "2h"')
    return parse_duration(value)


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) and name.strip() for name in value):
        raise ValueError('should be a list of names in quotes, such as ["one", "two"]')
    return tuple(name.strip() for name in value)


Duration = Annotated[timedelta, BeforeValidator(_duration)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def read_layer(data: bytes, origin: str) -> Layer:
    """Reads the TOML, without checking what it says."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{origin}: a settings file holds at most {MAX_FILE_BYTES // 1024} KB.")
    text = decode(data, origin)
    try:
        if not _LONG_DOTTED_KEY.search(text) and nesting(layer := tomllib.loads(text)) <= MAX_DEPTH:
            return layer
    except RecursionError:
        pass
    except ValueError as error:
        place = re.search(r"at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        raise UsageError(f"{origin}: this is not valid TOML: {error}.{look_alike(line)}") from None
    raise UsageError(f"{origin}: settings are nested at most {MAX_DEPTH} deep.")


def read_section(model: type[M], table: Json, name: str, origin: str) -> M:
    check_keys(model, table, name, origin)
    return validate(model, table, f"{origin}: [{name}]")


def check_keys(shape: Any, value: Json, path: str, origin: str) -> None:
    """Refuses an unknown key at any depth, and names the nearest known one."""
    kind, inner = get_origin(shape), get_args(shape)
    if kind in (Annotated, Union, UnionType) and isinstance(value, dict | list):
        check_keys(inner[0], value, path, origin)
    elif kind is dict and isinstance(value, dict):
        for key, item in value.items():
            check_keys(inner[1], item, f"{path}.{key}", origin)
    elif kind in (list, tuple) and isinstance(value, list):
        for item in value:
            check_keys(inner[0], item, path, origin)
    elif kind is None and isinstance(shape, type) and issubclass(shape, BaseModel):
        fields = {field.alias or key: field.annotation for key, field in shape.model_fields.items()}
        check_table(value, fields, f"in [{path}]", origin)
        for key, item in value.items():
            check_keys(fields[key], item, f"{path}.{key}", origin)


def check_table(table: object, known: Iterable[str], where: str, origin: str) -> None:
    if not isinstance(table, dict):
        raise UsageError(f"{origin}: there should be a table of settings {where}.")
    for key in table:
        if key not in known:
            raise UsageError(f'{origin}: unknown key "{clip(key, 80)}" {where}.{did_you_mean(key, known)}')
