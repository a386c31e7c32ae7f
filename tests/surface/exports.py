"""The names in `heeler.__all__`, with their signatures and public members."""

import dataclasses
import inspect
import re
from enum import Enum
from functools import cached_property

from pydantic import BaseModel

import heeler
from tests.surface.schemas import need, takes

# The engine calls these from other modules, so they have no underscore. The manual leaves them out.
_INTERNAL = re.compile(
    r"heeler\.Blackboard\.(changes|drop_scope|keep|kept|own|peek|raise_store_error|take_touched|untracked)\b"
)


def facts():
    for name in heeler.__all__:
        found = described(f"heeler.{name}", getattr(heeler, name))
        yield from (fact for fact in found if not _INTERNAL.match(fact))


def described(subject, value):
    if inspect.isclass(value):
        yield f"{subject}: is a class"
        yield from _class(subject, value)
    elif callable(value):
        yield f"{subject}: is a function"
        yield from _signature(subject, value)
    else:
        yield f"{subject}: is a {type(value).__name__}"


def _class(subject, kind):
    for base in kind.__mro__[1:-1]:
        if base.__name__ in (*heeler.__all__, "BaseModel", "Exception", "str"):
            yield f"{subject}: derives from {base.__name__}"
    if issubclass(kind, Enum):
        yield from (f"{subject}.{member.name}: is {member.value!r}" for member in kind)
    elif issubclass(kind, BaseModel):
        yield from takes(subject, kind.model_json_schema())
    elif inspect.isfunction(kind.__init__):
        yield from _signature(subject, kind.__init__)
    if dataclasses.is_dataclass(kind):
        yield from (f"{subject}.{field.name}: is an attribute" for field in dataclasses.fields(kind))
    for base in kind.__mro__:
        if base.__module__.startswith("heeler") and not issubclass(kind, Enum):
            yield from _members(subject, kind, base)


def _members(subject, kind, base):
    for name, member in vars(base).items():
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            if not name.startswith("_") or name in ("__contains__", "__getitem__", "__iter__", "__len__"):
                yield from described(f"{subject}.{name}", getattr(kind, name))
        elif isinstance(member, property | cached_property) and not name.startswith("_"):
            yield f"{subject}.{name}: is an attribute"
    if inspect.isfunction(made := vars(base).get("__init__")) and not dataclasses.is_dataclass(base):
        for name in re.findall(r"self\.([a-z]\w*)(?::[^=\n]+)? = ", inspect.getsource(made)):
            yield f"{subject}.{name}: is an attribute"


def _signature(subject, function):
    signature = inspect.signature(function)
    parameters = [one for one in signature.parameters.values() if one.name != "self"]
    for place, one in enumerate(parameters, 1):
        part = f"{subject} > {one.replace(annotation=one.empty, default=one.empty)}"
        is_many = one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        yield need(part, one.default is one.empty and not is_many)
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{part}: may be argument {place}"
        if one.kind in (one.KEYWORD_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{part}: may be given by name"
        if isinstance(one.default, str | int | float | tuple):
            yield f"{part}: defaults to {one.default!r}"
