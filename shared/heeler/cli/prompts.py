"""The `heeler prompt` commands that need no model."""

import re
from collections.abc import Sequence
from pathlib import Path

import typer

from heeler.cli.files import read_named, shown
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.core.clock import as_datetime
from heeler.core.errors import HeelerError, UsageError
from heeler.core.logs import printable
from heeler.core.text import counted, decode
from heeler.core.validation import Invalid, validate
from heeler.core.values import Json
from heeler.prompts import spending, tracking
from heeler.prompts.files import MAX_FILE_BYTES, read_prompt
from heeler.prompts.library import Library, UnknownPrompt
from heeler.prompts.prompt import Prompt
from heeler.prompts.variables import Caller, Scope, Variables
from heeler.store.workspace import Workspace


def caller_of(pairs: Sequence[str] | None, user: str, project: str | None) -> Caller:
    try:
        return validate(
            Caller, {"user": user, "project": project, "variables": _values(pairs)}, "The options"
        )
    except Invalid as error:
        raise UsageError(str(error)) from None


def prompt_named(workspace: Workspace, name: str) -> Prompt:
    """A file wins over a stored prompt."""
    if re.fullmatch(r"\w[\w.-]{0,99}(@\d+)?", name) and not Path(name).is_file():
        try:
            return Library().get(workspace, name).prompt
        except UnknownPrompt as error:
            raise UsageError(f"{name}: there is no such file. {error}") from None
    return read_prompt(_source(name), shown(name))


def as_lines(text: str) -> str:
    """Keeps lines and tabs, and spells out whatever else a terminal would obey."""
    return re.sub(r"[^\n\t]+", lambda part: printable(part[0]), text.replace("\r\n", "\n"))


def summary(tally: spending.Tally) -> str:
    usage = tally.usage
    cost = "cost unknown" if tally.cost is None else f"${tally.cost:.6f}"
    return (
        f"{usage.input_tokens} tokens in, {usage.output_tokens} out{' (estimated)' * usage.estimated}, {cost}"
    )


def run_render(file: str, caller: Caller, stack: str | None) -> None:
    with opened(stack=stack) as app:
        prompt = prompt_named(app.workspace, file)
        messages = prompt.render(Variables().resolve(app.workspace, prompt, caller).complete(prompt))
    typer.echo(as_lines("\n\n".join(message.content for message in messages)))


def run_save(file: str, name: str | None, stack: str | None) -> None:
    source = _source(file)
    own = read_prompt(source, shown(file)).name
    if name is None and own == shown("-"):
        raise UsageError("A prompt from standard input needs --name.")
    name = name or (Path(file).stem if own == file else own)
    with opened(stack=stack) as app:
        say(f"Stored as {Library().save(app.workspace, name, source).label}.")


def run_list(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        listed = Library().listed(app.workspace)
    for one in listed:
        row = {"name": one.name, "version": one.latest, "description": one.description}
        _print(as_json, row, f"{one.name}@{one.latest}  {one.description}".rstrip())
    if not (listed or as_json):
        say("No prompt is stored. To store one: heeler prompt save FILE")


def run_show(name: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        typer.echo(as_lines(Library().get(app.workspace, name).source.rstrip("\n")))


def run_remove(name: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        Library().remove(app.workspace, name)
    say(f"Removed {name}. Its versions can still be used by number.")


def run_set(
    pairs: Sequence[str], unset: Sequence[str], user: str | None, project: str | None, stack: str | None
) -> None:
    if user is not None and project is not None:
        raise UsageError("Give --user or --project, not both.")
    level = "user" if user is not None else "project" if project is not None else "organisation"
    scope = validate(Scope, {"level": level, "name": project if user is None else user}, f"--{level}")
    values = _values(pairs)
    with opened(stack=stack) as app:
        Variables().update(app.workspace, scope, values, unset)
    say(f"{'Set' if values else 'Removed'} {', '.join(values or unset)} for the {scope}.")


def run_variables(file: str | None, caller: Caller, as_json: bool, stack: str | None) -> None:
    rows: list[tuple[str, Json, str]]
    with opened(stack=stack) as app:
        if file is None:
            scopes = Variables().scopes(app.workspace)
            rows = [(name, value, str(one.scope)) for one in scopes for name, value in one.values.items()]
        else:
            found = Variables().resolve(app.workspace, prompt_named(app.workspace, file), caller)
            rows = [(name, value, found.sources[name]) for name, value in found.values.items()]
            rows += [(name, None, "missing") for name in found.missing]
    for name, value, source in rows:
        line = f"{name} is missing" if source == "missing" else f"{name} = {value}  ({source})"
        _print(as_json, {"name": name, "value": value, "source": source}, line)
    if not (rows or as_json):
        say("No variable is set. To set one: heeler prompt set NAME=VALUE")


def run_history(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        for conversation in tracking.conversations(app.workspace, limit=20):
            tasks = tracking.tasks_of(app.workspace, conversation.id)
            figures = tracking.statistics(tasks)
            row = {**conversation.model_dump(), **figures.model_dump()}
            row["tasks"] = [task.model_dump(mode="json") for task in tasks]
            line = (
                f"{as_datetime(conversation.started_at):%Y-%m-%d %H:%M}  {conversation.name}: "
                f"{tasks[-1].status}, {counted(len(tasks), 'call')}, {summary(figures.total)}"
            )
            _print(as_json, row, line)
        if not as_json:
            total = sum(spending.today(app.workspace).by_model.values(), spending.Tally())
            say(f"Today (UTC): {counted(total.calls, 'call')}, {summary(total)}")


def _print(as_json: bool, row: Json, line: str) -> None:
    if as_json:
        say_json(row)
    else:
        say(line)


def _source(file: str) -> str:
    try:
        return decode(read_named(file, MAX_FILE_BYTES), shown(file))
    except HeelerError as error:
        raise UsageError(str(error)) from None


def _values(pairs: Sequence[str] | None) -> dict[str, Json]:
    values = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f'"{pair[:80]}" should be NAME=VALUE.')
        if re.search(r"[\ud800-\udfff]", value):
            raise UsageError(f'The value of "{name}" is not UTF-8 text.')
        values[name] = value
    return values
