"""The demo."""

import typer

app = typer.Typer()


@app.command()
def demo() -> None:
    """Run the whole loop against a stand-in for GitHub. Needs no account."""
    from heeler.cli.demo import run_demo

    raise typer.Exit(run_demo())
