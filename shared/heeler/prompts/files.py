"""Reads a prompt file: Markdown, with optional YAML front matter."""

import re
from typing import Any

import yaml
from pydantic import Field

from heeler.core.errors import UsageError
from heeler.core.settings import check_table
from heeler.core.text import clean
from heeler.core.validation import Invalid, validate
from heeler.core.values import Json
from heeler.prompts.prompt import Prompt, Template, VariableName
from heeler.prompts.structured import check_schema
from heeler.prompts.templates import MAX_SOURCE_CHARS
from heeler.services.models.answer import read_json
from heeler.services.models.shapes import ModelName, Tuning

MAX_FILE_BYTES = 4 * MAX_SOURCE_CHARS
FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n*", re.DOTALL | re.MULTILINE)
_MAX_DEPTH = 40


class _Front(Tuning):
    name: str = ""
    description: str = ""
    model: ModelName | None = None
    fallback_model: ModelName | None = None
    variables: dict[VariableName, Json] = Field(default_factory=dict)
    system: str = ""
    messages: tuple[Template, ...] = ()
    output_schema: dict[str, Json] | None = None
    track_in_runs: bool = True


def read_prompt(text: str, origin: str) -> Prompt:
    """`origin` names the file in errors, and the prompt too unless the front matter does."""
    text = clean(text)
    if len(text) > MAX_SOURCE_CHARS:
        raise UsageError(f"{origin}: a prompt holds at most {MAX_SOURCE_CHARS:,} characters.")
    found = FRONT_MATTER.match(text)
    if not found and re.match(r"---[ \t]*\n", text):
        raise UsageError(f'{origin}:1: the front matter has no end. Close it with a line of "---".')
    data, lines = read_front_matter(found[1], origin) if found else ({}, {})
    start = found.end() if found else 0
    check_table(data, _Front.model_fields, "in the front matter", origin)
    try:
        front = validate(_Front, {key: value for key, value in data.items() if value is not None}, origin)
        messages = [
            Template(role="system", content=front.system, line=lines.get("system", 1)),
            *(message.model_copy(update={"line": lines["messages"]}) for message in front.messages),
            Template(content=text[start:].rstrip("\n"), line=text.count("\n", 0, start) + 1),
        ]
        if not (messages := [message for message in messages if message.content.strip()]):
            raise Invalid(f"{origin}: the prompt has no text. Write it below the front matter.")
        if front.output_schema is not None:
            check_schema(front.output_schema, origin)
        own = front.model_dump(include=set(Prompt.model_fields))
        tuning = front.model_dump(include=set(Tuning.model_fields))
        return validate(
            Prompt, {**own, "name": front.name or origin, "messages": messages, "tuning": tuning}, origin
        )
    except Invalid as error:
        raise UsageError(str(error)) from None


class _Loader(yaml.BaseLoader):
    """Without aliases, which can make a small file huge."""

    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not read here", problem_mark=mark)
        if self._depth >= _MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem="it is nested too deeply", problem_mark=mark)
        self._depth += 1
        try:
            return super().compose_node(parent, index)
        finally:
            self._depth -= 1


def read_front_matter(source: str, origin: str) -> tuple[Json, dict[str, int]]:
    """Also gives the line on which each key's value starts."""
    try:
        root = yaml.compose(source, _Loader)
        if not isinstance(root, yaml.MappingNode):
            return ({} if root is None else None), {}
        data = _plain(root)
        return data, {key.value: node.start_mark.line + 2 + _is_block(node) for key, node in root.value}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 1
        raise UsageError(f"{origin}:{line}: the front matter is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError):
        raise UsageError(f"{origin}:1: the front matter holds a character that YAML forbids.") from None


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style in ("|", ">")


def _plain(node: yaml.Node) -> Json:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _scalar(node.value)
    table: dict[str, Json] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            problem = "a value that starts with {{ needs quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        if key.value in table:
            raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
        table[key.value] = _plain(value)
    return table


def _scalar(text: str) -> Json:
    """Stays text unless it prints back as it was written. YAML itself would change NO, 12:30 and 3.10."""
    if text in ("", "~", "null"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = read_json(text)
    except ValueError:
        return text
    return number if str(number) == text else text
