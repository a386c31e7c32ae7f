"""The commands and their flags. Each imports its code only when it is run, so that all start quickly."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from heeler import __version__
from heeler.cli.output import complain
from heeler.core.errors import HeelerError, UsageError

app = typer.Typer(
    name="heeler",
    help="Keeps a coding agent working on a pull request until the checklist is done and CI is green.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would show local variables, and so the token
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The operator's settings. Default: heeler.toml in HEELER_HOME."),
]
Target = Annotated[
    str | None,
    typer.Argument(metavar="[OWNER/REPO[#N]]", help="A repository or a pull request. Default: everything."),
]
Repos = Annotated[list[str], typer.Argument(metavar="OWNER/REPO", help="Names or URLs.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"heeler {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo() -> None:
    """Run the whole loop against a stand-in for GitHub. Needs no account."""
    from heeler.cli.demo import run_demo

    raise typer.Exit(run_demo())


@app.command()
def watch(
    repos: Repos,
    once: Annotated[
        bool, typer.Option("--once", help="Look now, finish the work that is due, and exit.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would do now, and exit.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="One line for every opted-in pull request.")
    ] = False,
    config: Config = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Where webhooks are served, on loopback."),
    ] = None,
) -> None:
    """Keep the labelled pull requests of these repositories moving."""
    from heeler.cli.watch import run_watch

    raise typer.Exit(run_watch(repos, once=once, dry_run=dry_run, as_json=as_json, config=config, port=port))


@app.command()
def unwatch(repos: Repos) -> None:
    """Stop watching repositories. Their history is kept."""
    from heeler.cli.steering import run_unwatch

    run_unwatch(repos)


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One line for every pull request.")] = False,
) -> None:
    """Show every pull request at a glance."""
    from heeler.cli.status import run_status

    run_status(as_json=as_json)


@app.command()
def why(
    pull: Annotated[str, typer.Argument(metavar="OWNER/REPO#N", help="A pull request, or its URL.")],
    config: Config = None,
) -> None:
    """Show one pull request's rounds, reason and next step."""
    from heeler.cli.why import run_why

    run_why(pull, config)


@app.command()
def pause(target: Target = None) -> None:
    """Pause everything, a repository, or one pull request."""
    from heeler.cli.steering import run_pause

    run_pause(target)


@app.command()
def resume(target: Target = None) -> None:
    """Lift a pause, and every narrower one within it."""
    from heeler.cli.steering import run_resume

    run_resume(target)


@app.command()
def checklist(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A pull request's body. - is standard input.")],
    as_json: Annotated[bool, typer.Option("--json", help="As one JSON object.")] = False,
) -> None:
    """Show how a pull request's body is read."""
    from heeler.cli.checklist import run_checklist

    run_checklist(file, as_json=as_json)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="heeler")
    except HeelerError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
