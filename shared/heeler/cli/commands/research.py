"""The commands for research and the vault."""

from pathlib import Path
from typing import Annotated

import typer

from heeler.cli.commands.access import _is_alone
from heeler.cli.commands.chat import AsJson
from heeler.cli.options import Config, Stack

app = typer.Typer()
vault = typer.Typer(help="List, search or export research reports.")
app.add_typer(vault, name="vault")

Id = Annotated[str, typer.Argument(metavar="ID")]


@app.command()
def research(
    question: Annotated[str, typer.Argument(metavar="QUESTION")],
    researchers: Annotated[int, typer.Option(metavar="1|3|5", help="How many work at once.")] = 3,
    model: Annotated[str | None, typer.Option(metavar="M", help="Such as openai:gpt-4o-mini.")] = None,
    config: Config = None,
    stack: Stack = None,
) -> None:
    """Answer a question from the web, with sources. The report is saved to the vault."""
    from heeler.cli.research import run_research

    run_research(question, researchers, model, config, stack)


@vault.callback(invoke_without_command=True)
def list_notes(context: typer.Context, as_json: AsJson = False, stack: Stack = None) -> None:
    if _is_alone(context):
        from heeler.cli.vault import run_list

        run_list(None, as_json, stack)


@vault.command()
def search(
    words: Annotated[str, typer.Argument(metavar="WORDS")], as_json: AsJson = False, stack: Stack = None
) -> None:
    """List the notes that match best."""
    from heeler.cli.vault import run_list

    run_list(words, as_json, stack)


@vault.command()
def show(id: Id, stack: Stack = None) -> None:
    """Print a note."""
    from heeler.cli.vault import run_show

    run_show(id, stack)


@vault.command()
def remove(id: Id, stack: Stack = None) -> None:
    """Delete a note."""
    from heeler.cli.vault import run_remove

    run_remove(id, stack)


@vault.command()
def export(folder: Annotated[Path, typer.Argument(metavar="FOLDER")], stack: Stack = None) -> None:
    """Write each note to a Markdown file. No file is overwritten."""
    from heeler.cli.vault import run_export

    run_export(folder, stack)
