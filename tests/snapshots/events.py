"""Writes the table of events in docs/events.md from the one in the code."""

import re
from collections import defaultdict
from pathlib import Path

from heeler.keepalive.events.table import EVENTS

_ROWS = re.compile(r"(\| Event \| When \| More fields \|\n\|---\|---\|---\|\n)(?:\|.*\n)+")


def page():
    alike = defaultdict(list)
    for name, event in EVENTS.items():
        alike[event.when, tuple(event.fields)].append(name)
    rows = "".join(
        f"| {_listed(names)} | {when} | {_listed(fields)} |\n" for (when, fields), names in alike.items()
    )
    text, found = _ROWS.subn(
        lambda table: table[1] + rows, (Path(__file__).parents[2] / "docs/events.md").read_text("utf-8")
    )
    assert found == 1, "docs/events.md has lost its table of events."
    return text


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)
