"""The figures in docs/limits.md are those in the code."""

import re
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import get_origin

import pytest
from pydantic import BaseModel
from pydantic.fields import FieldInfo

ROOT = Path(__file__).parents[2]
UNITS = {"": 1, "KB": 2**10, "MB": 2**20, "minutes": 60, "days": 86_400}
# No input can pass these: they are sizes of batches and caches, or follow from a limit that is stated.
INTERNAL = {
    "core.confined:MAX_REPLY_BYTES",
    "local.host:MAX_HINTS",
    "prompts.files:MAX_FILE_BYTES",
    "runs.slots:MAX_INLINE_VALUE",
    "store.queue:MAX_RECEIVE",
    "store.sqlite:MAX_IDLE_CONNECTIONS",
    "trees.turn:MAX_REQUEST_ID_BYTES",
    "trees.watchdog:MAX_FAILING_LEAVES",
}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def qualified(names):
    module = None
    for name in names.split():
        own, _, name = name.rpartition(":")
        module = own or module
        yield f"{module}:{name}"


ROWS = dict(re.findall(r"^\| (?!What \|)(.+?) \| (.+?) \|", read("docs/limits.md"), re.MULTILINE))
SOURCES = {
    row: list(qualified(names))
    for row, names in re.findall(r"^([^#\n].*) = (.+)", read("tests/docs/limits.txt"), re.MULTILINE)
}


def figures_in(cell):
    found = re.findall(rf"(\d+(?:,\d{{3}})*)(?: ({'|'.join(filter(None, UNITS))})\b)?", cell)
    return [int(number.replace(",", "")) * UNITS[unit] for number, unit in found] or [None]


def figures_at(source):
    module, _, path = source.partition(":")
    if module == "stack":
        pattern = rf"{path}: {{ThrottlingRateLimit: (\d+), ThrottlingBurstLimit: (\d+)}}"
        return [int(number) for number in re.search(pattern, read("template.yaml")).groups()]
    value = import_module(f"heeler.{module}")
    for name in path.split("."):
        value = part_of(value, name)
    value = value.default if isinstance(value, FieldInfo) else value
    return [value.total_seconds() if isinstance(value, timedelta) else value]


def part_of(value, name):
    if get_origin(value):
        value = value.__metadata__[0]
    if isinstance(value, FieldInfo):
        return next(getattr(rule, name) for rule in value.metadata if hasattr(rule, name))
    is_model = isinstance(value, type) and issubclass(value, BaseModel)
    return value.model_fields[name] if is_model else getattr(value, name)


def test_every_row_has_its_place_in_the_code():
    assert list(ROWS) == list(SOURCES)


@pytest.mark.parametrize("row", SOURCES)
def test_a_rows_figures_are_those_in_the_code(row):
    assert figures_in(ROWS[row]) == [figure for source in SOURCES[row] for figure in figures_at(source)]


def test_a_new_limit_is_put_on_the_page():
    package = ROOT / "shared/heeler"
    limits = {
        f"{'.'.join(path.relative_to(package).with_suffix('').parts)}:{name}"
        for path in package.rglob("*.py")
        for name in re.findall(r"^(MAX_\w+) = ", read(path), re.MULTILINE)
    }
    assert limits - {source for sources in SOURCES.values() for source in sources} == INTERNAL
