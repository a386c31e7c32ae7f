"""The `heeler` command: gathers its subcommands, and turns an error into an exit status."""

import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from heeler import __version__
from heeler.cli import commands
from heeler.cli.commands import completion
from heeler.cli.output import complain
from heeler.core.errors import HeelerError, UsageError

app = typer.Typer(
    name="heeler",
    help="Keeps a coding agent working on a pull request until the checklist is done and CI is green.",
    no_args_is_help=True,
    add_completion=False,  # its flags guess the shell and edit its files; `heeler completion` only prints
    pretty_exceptions_enable=False,  # they would show local variables, and so the token
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_LISTED_FIRST = ("demo", "watching", "status", "sync")
"""The main job leads the help."""

for name in dict.fromkeys(
    [*_LISTED_FIRST, *(module.name for module in pkgutil.iter_modules(commands.__path__))]
):
    app.add_typer(import_module(f"{commands.__name__}.{name}").app)


def _show_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:  # which is how a shell's completion reads the line
        typer.echo(f"heeler {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if completion.VARIABLE in os.environ:
        from typer._completion_classes import completion_init

        completion_init()
    try:
        app(prog_name="heeler")
    except HeelerError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
