"""The figures in docs/limits.md are those in the code."""

import ast
import re
from datetime import timedelta
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import get_origin

import pytest
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tests.surface.source import modules

ROOT = Path(__file__).parents[2]
UNITS = {"": 1, "KB": 2**10, "MB": 2**20, "minutes": 60, "hours": 3_600, "days": 86_400}
LIMIT_NAME = r"(?:[A-Z_]*_)?(?:MAX|LONGEST|LARGEST|MOST)(?:_[A-Z_]+)?"
BOUNDS = ("le", "lt", "max_length")
EXEMPT = {
    "no input can meet it": """
        local.standin.* local.host:MAX_HINTS store.queue:MAX_RECEIVE store.sqlite:MAX_IDLE_CONNECTIONS
        store.limits:LARGEST_NUMBER store.backup_file:_LONGEST_HEADER core.text:_MOST_BYTES_A_CHARACTER
        runs.slots:MAX_INLINE_VALUE trees.turn:MAX_REQUEST_ID_BYTES trees.watchdog:MAX_FAILING_LEAVES
        keepalive.seats:_LARGEST_PAGE keepalive.wakes:_MAX_POKES keepalive.actions.create_label:*
        services.github.channel:_MAX_IDLE services.github.replies:_LONGEST_WAIT
        workflow.follower:LONGEST_PAUSE workflow.tasks:_Start.* conveyor.audit_search:*.seal.lt
    """,
    "it follows from a limit that is stated": """
        core.confined:MAX_REPLY_BYTES prompts.files:MAX_FILE_BYTES cli.files:_MAX_SECRET_BYTES
        services.github.apps:_MAX_PAGES services.github.shapes:_LONGEST_OUTPUT
        services.models.tool_names:_MAX_LENGTH keepalive.evidence.scrubbing:_LONGEST_LINE
    """,
    "it shapes only a message or a name that Heeler makes": """
        *:_MAX_FAULT* *:_MAX_QUOTED_CHARS *:_MAX_PROBLEMS *:_MAX_DETAIL *:_LONGEST_QUOTE *:_MAX_DIFF_LINES
        core.errors:_LONGEST_NAME trees.nodes.base:_MAX_CAUSE keepalive.comments.status:_MAX_CHARS
        keepalive.overview:_MAX_NOTICES assistant.vault.export:_MAX_WORDS_BYTES
    """,
    "no placeholder is that long": "keepalive.body.task_text:_MAX_PLACEHOLDER_CHARS",
    "the schema of a route or a tool gives it": """
        api.*:*.* tools.*:*.* *.tools:*.* tools.google.reading:_MAX_LISTED assistant.effects:*.*
        assistant.schedules.*:*.max_length assistant.skills.changes:*.name.*
        assistant.jobs.orders:TimeBudget.* keepalive.inbox.asks:Count.le notify.push:*.* notify.quiet:*.*
    """,
    "it is the model's own range": "services.models.shapes:Tuning.*",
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
    # A plain figure is read where it stands, since some modules take seconds to import.
    if plain := re.search(rf"^{re.escape(path)} = ([\d_.]+)$", modules()[f"heeler.{module}"], re.MULTILINE):
        return [ast.literal_eval(plain[1])]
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


def limits_in(text):
    """Constants that are named as limits, and bounds that are written as figures on a field or a type."""
    for names in re.findall(r"^([A-Z_, ]+)(?::.+)? = ", text, re.MULTILINE):
        yield from (name for name in names.split(", ") if re.fullmatch(LIMIT_NAME, name))
    if re.search(rf"\b({'|'.join(BOUNDS)})=", text):
        yield from bounds_in(ast.parse(text))


def bounds_in(scope, prefix=""):
    for statement in scope.body:
        match statement:
            case ast.ClassDef(name=name):
                yield from bounds_in(statement, f"{prefix}{name}.")
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                for node in ast.walk(statement):
                    is_bound = isinstance(node, ast.keyword) and node.arg in BOUNDS
                    if is_bound and isinstance(node.value, ast.Constant | ast.BinOp):
                        yield f"{prefix}{name}.{node.arg}"


def test_a_limit_is_found_however_it_is_written():
    text = """
MAX_A = 1
_MAX_B: int = 1
_SHORTEST, _LONGEST = 1, 2
_ALMOST = 1
Name = Annotated[str, Field(max_length=9)]
class Web:
    size: int = Field(ge=1, le=2 * _DAY)
    named: int = Field(le=MAX_A)
"""
    assert list(limits_in(text)) == ["MAX_A", "_MAX_B", "_LONGEST", "Name.max_length", "Web.size.le"]


def test_a_new_limit_is_put_on_the_page():
    unstated = {
        f"{module.removeprefix('heeler.')}:{name}"
        for module, text in modules().items()
        for name in limits_in(text)
    } - {source for sources in SOURCES.values() for source in sources}
    exempt = {
        pattern: {limit for limit in unstated if fnmatchcase(limit, pattern)}
        for pattern in " ".join(EXEMPT.values()).split()
    }
    assert sorted(unstated.difference(*exempt.values())) == []
    assert [pattern for pattern, limits in exempt.items() if not limits] == []
