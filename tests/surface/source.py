"""The package's source, for names that no table in it lists."""

from functools import cache
from pathlib import Path

import heeler

PACKAGE = Path(heeler.__file__).parent


@cache
def modules():
    """Each module's text, by its name."""
    return {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text()
        for path in PACKAGE.rglob("*.py")
    }
