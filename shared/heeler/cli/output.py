"""Prints. Titles and tasks are other people's text, so nothing in them reaches the terminal as a command."""

import json
import re
from datetime import datetime

import typer

from heeler.core.clock import as_datetime
from heeler.core.logs import masked, printable
from heeler.core.values import Json

STILL_WAITS = 3
"""The exit status when work is kept, and needs a person or more time."""


def safe(text: str) -> str:
    return printable(masked(text))


def say(*lines: str) -> None:
    typer.echo("\n".join(map(safe, lines)))


def say_text(text: str) -> None:
    typer.echo(_as_lines(text.rstrip("\n")))


def say_json(value: Json) -> None:
    """`value` is plain, or one of the API's views."""
    typer.echo(json.dumps(value, default=lambda view: view.model_dump(mode="json")))


def note(text: str) -> None:
    """Beside the result, and so on stderr."""
    typer.echo(safe(text), err=True)


def complain(message: str) -> None:
    note(f"heeler: {message}")


def when(time: datetime | float) -> str:
    return f"{time if isinstance(time, datetime) else as_datetime(time):%Y-%m-%d %H:%M:%S} UTC"


class Streamed:
    """Text that is printed piece by piece."""

    def __init__(self) -> None:
        self._in_line = False

    def write(self, text: str) -> None:
        if text:
            typer.echo(_as_lines(text), nl=False)
            self._in_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._in_line:
            self.write("\n")


def _as_lines(text: str) -> str:
    """Keeps lines and tabs, and spells out whatever else a terminal would obey."""
    return re.sub(r"[^\n\t]+", lambda part: printable(part[0]), text.replace("\r\n", "\n"))
