"""A run's values during one step: what earlier steps stored, overlaid with this step's changes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from heeler.core.errors import did_you_mean
from heeler.core.values import Json
from heeler.trees.errors import MissingKey, TreeError
from heeler.trees.plain import kind_of, plain_copy

_REQUIRED: Json = object()
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Changes:
    """No key is in more than one of the three. A key in `appended` may be new."""

    written: dict[str, Json]
    appended: dict[str, list[Json]]
    removed: set[str]


class Blackboard:
    """Reads take a key or a dotted path into maps. Writes take a key.

    `stored` may load lazily: a key is read from it only when it is needed, and at most once.
    """

    def __init__(self, stored: Mapping[str, Json]) -> None:
        self._stored = stored
        self._loaded: dict[str, Json] = {}
        self._written: dict[str, Json] = {}
        self._appended: dict[str, list[Json]] = {}
        self._removed: set[str] = set()
        self._store_error: Exception | None = None

    def get(self, path: str, default: Json = _REQUIRED) -> Json:
        """A copy of the value. Without a default, a missing one raises MissingKey."""
        try:
            return plain_copy(self.peek(path), f'"{path}"')
        except MissingKey:
            if default is _REQUIRED:
                raise
            return default

    def peek(self, path: str) -> Json:
        """Like `get`, without the cost of a copy. The caller must not change what it is given."""
        reached, *steps = path.split(".")
        value = self._value(reached)
        for step in steps:
            if not isinstance(value, dict):
                raise MissingKey(f'the blackboard has no "{path}": "{reached}" is {kind_of(value)}.')
            if step not in value:
                raise MissingKey(f'the blackboard has no "{path}".{did_you_mean(step, value)}')
            value, reached = value[step], f"{reached}.{step}"
        return value

    def has(self, path: str) -> bool:
        """True for a null too. For a plain key it loads nothing."""
        if "." not in path:
            return path in self._written or path in self._appended or self._is_stored(path)
        try:
            self.peek(path)
        except MissingKey:
            return False
        return True

    def set(self, key: str, value: Json) -> None:
        self._written[_checked(key)] = plain_copy(value, f'the value for "{key}"')
        self._appended.pop(key, None)
        self._removed.discard(key)

    def remove(self, key: str) -> None:
        if self._is_stored(_checked(key)):
            self._removed.add(key)
        self._written.pop(key, None)
        self._appended.pop(key, None)

    def append(self, key: str, item: Json) -> None:
        """Adds to a list, or starts one, without loading it."""
        [item] = plain_copy([item], f'the item for "{_checked(key)}"')
        if key in self._removed:
            self.set(key, [item])
        elif key in self._written:
            _listed(key, self._written[key]).append(item)
        else:
            _listed(key, self._loaded.get(key, []))
            self._appended.setdefault(key, []).append(item)

    def changes(self) -> Changes:
        return Changes(
            written={key: plain_copy(value, key) for key, value in self._written.items()},
            appended={key: plain_copy(items, key) for key, items in self._appended.items()},
            removed=set(self._removed),
        )

    def raise_store_error(self) -> None:
        """Raises again what `stored` raised, if anything.

        A store that is down must stop the step, not fail a node, even if the node's code caught the error.
        """
        if self._store_error is not None:
            raise self._store_error

    def _value(self, key: str) -> Json:
        if key in self._written:
            return self._written[key]
        if key not in self._loaded and self._is_stored(key):
            self._loaded[key] = self._from_store(self._stored.__getitem__, key)
        if key in self._appended:
            return _listed(key, self._loaded.get(key, [])) + self._appended[key]
        if key in self._removed or key not in self._loaded:
            raise MissingKey(f'the blackboard has no "{key}". Set it before this node runs.')
        return self._loaded[key]

    def _is_stored(self, key: str) -> bool:
        return key not in self._removed and self._from_store(self._stored.__contains__, key)

    def _from_store(self, read: Callable[[str], _T], key: str) -> _T:
        try:
            return read(key)
        except Exception as error:
            self._store_error = error
            raise


def _checked(key: str) -> str:
    if not isinstance(key, str) or not key or "." in key:
        raise TreeError(f"{key!r} cannot be written to. A blackboard key is a name without dots.")
    return key


def _listed(key: str, value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise TreeError(f'"{key}" is {kind_of(value)}, and only a list can be appended to.')
    return value
