"""JSON values, and the one way to write and hash them."""

import hashlib
import json
from typing import Any, TypeAlias

Json: TypeAlias = Any
"""None, a bool, a number, a string, or a list or string-keyed dict of these."""

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def canonical(value: Json) -> str:
    """The same text for equal values, whatever the order of their keys."""
    return _CANONICAL.encode(value)


def digest(value: Json) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def nesting(value: Json) -> int:
    """How many lists and dicts deep it is."""
    depth, level = 0, [value]
    while level := [one for one in level if isinstance(one, dict | list)]:
        depth += 1
        level = [part for one in level for part in (one.values() if isinstance(one, dict) else one)]
    return depth
