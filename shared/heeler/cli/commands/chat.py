"""The commands that talk to the assistant."""

from typing import Annotated

import typer

from heeler.cli.options import Config, Stack

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]


@app.command()
def chat(
    message: Annotated[str | None, typer.Argument(help="Without one, a line is read at a time.")] = None,
    model: Annotated[str | None, typer.Option(metavar="M", help="Such as openai:gpt-4o-mini.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="ID", help="Go on in this thread.")] = None,
    config: Config = None,
    stack: Stack = None,
) -> None:
    """Ask the assistant. Whatever it would change waits for your approval."""
    from heeler.cli.chat import run_chat

    raise typer.Exit(run_chat(message, model, thread, config, stack))


@app.command()
def threads(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Print this thread's messages.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete that thread and its messages.")] = False,
    as_json: AsJson = False,
    stack: Stack = None,
) -> None:
    """List, print or delete conversations."""
    from heeler.cli.threads import run_delete, run_threads

    if delete:
        run_delete(id, stack)
    else:
        run_threads(id, as_json, stack)


@app.command()
def shadow(as_json: AsJson = False, stack: Stack = None) -> None:
    """Compare shadow turns with the live ones."""
    from heeler.cli.threads import run_shadow

    run_shadow(as_json, stack)
