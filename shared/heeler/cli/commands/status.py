"""The commands that show how pull requests stand."""

from typing import Annotated

import typer

from heeler.cli.options import Config, Stack

app = typer.Typer()


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One line for every pull request.")] = False,
    stack: Stack = None,
) -> None:
    """Show every pull request at a glance."""
    from heeler.cli.status import run_status

    run_status(as_json=as_json, stack=stack)


@app.command()
def why(
    pull: Annotated[str, typer.Argument(metavar="OWNER/REPO#N", help="A pull request, or its URL.")],
    config: Config = None,
    stack: Stack = None,
) -> None:
    """Show one pull request's rounds, reason and next step."""
    from heeler.cli.why import run_why

    run_why(pull, config, stack)


@app.command()
def checklist(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A pull request's body. - is standard input.")],
    as_json: Annotated[bool, typer.Option("--json", help="As one JSON object.")] = False,
) -> None:
    """Show how a pull request's body is read."""
    from heeler.cli.checklist import run_checklist

    run_checklist(file, as_json=as_json)
