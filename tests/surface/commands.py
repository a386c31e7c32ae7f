"""Commands, with their arguments and flags."""

from pydantic import TypeAdapter
from typer.main import get_command

from heeler.cli.main import app
from tests.surface.schemas import default, need, takes


def facts():
    for name, command in every_command():
        yield f"{name}: {'runs' if _runs_alone(command) else 'holds commands'}"
        if hasattr(command, "commands"):
            yield f"{name}: holds commands"
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        for one in command.params:
            # An argument is known by its place. Its name is only in the help.
            spellings = [f"argument {arguments.index(one) + 1}"] if one in arguments else one.opts
            for spelling in (*spellings, *one.secondary_opts):
                yield from _parameter(f"{name} > {spelling}", one)


def every_command(name="heeler", command=None):
    command = command or get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from every_command(f"{name} {word}", inner)


def _runs_alone(command):
    return getattr(command, "invoke_without_command", True)


def _parameter(subject, parameter):
    yield need(subject, parameter.required)
    if getattr(parameter, "is_flag", False):
        yield f"{subject}: takes no value"
    else:
        schema = TypeAdapter(parameter.type_descriptor.annotation).json_schema()
        bounds = {"minimum": parameter.min, "maximum": parameter.max}
        yield from takes(subject, schema | {key: at for key, at in bounds.items() if at is not None})
    if parameter.default is not None and parameter.default is not False:
        yield default(subject, parameter.default)
