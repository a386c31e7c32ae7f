"""Prints. Titles and tasks are other people's text, so nothing in them reaches the terminal as a command."""

import json

import typer

from heeler.core.logs import masked, printable
from heeler.core.values import Json


def safe(text: str) -> str:
    return printable(masked(text))


def say(*lines: str) -> None:
    typer.echo("\n".join(map(safe, lines)))


def say_json(value: Json) -> None:
    typer.echo(json.dumps(value))


def complain(message: str) -> None:
    typer.echo(f"heeler: {safe(message)}", err=True)
