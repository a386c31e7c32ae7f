"""Prints a table, with every cell as plain text."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from heeler.cli.output import safe

STYLES = {"round": "cyan", "wait": "yellow", "stop": "red", "done": "green"}
"""By decision."""
_PIPE_WIDTH = 200


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Only the last column gives way in a narrow terminal."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    cells = [[Text(safe(cell), STYLES.get(cell, "")) for cell in row] for row in rows]
    widths = [max([len(name), *(row[at].cell_len for row in cells)]) for at, name in enumerate(headings)]
    room = max(console.width - sum(width + 2 for width in widths[:-1]), len(headings[-1]))
    table = Table(box=None, pad_edge=False)
    for heading, width in zip(headings, [*widths[:-1], min(widths[-1], room)], strict=True):
        table.add_column(heading, no_wrap=True, min_width=width, max_width=width)
    for row in cells:
        table.add_row(*row)
    console.print(table, crop=False)
