"""`heeler vault`."""

from pathlib import Path

import typer

from heeler.assistant.vault.export import export
from heeler.assistant.vault.notes import every_note, note_of, notes_of, remove_note
from heeler.assistant.vault.searching import search
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.prompts import as_lines
from heeler.cli.tables import show_table
from heeler.core.clock import as_datetime
from heeler.core.text import counted

_LISTED = 50


def run_list(query: str | None, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        if query is None:
            notes = notes_of(app.workspace, _LISTED)
        else:
            notes = [match.note for match in search(app.workspace, query, _LISTED)]
    if as_json:
        for note in notes:
            say_json(note.model_dump(mode="json"))
    elif notes:
        rows = [
            (one.id, f"{as_datetime(one.created_at):%Y-%m-%d %H:%M}", "yes" if one.partial else "", one.title)
            for one in notes
        ]
        show_table(("ID", "WRITTEN (UTC)", "PARTIAL", "TITLE"), rows)
    else:
        say("The vault is empty. `heeler research` writes a report." if query is None else "No note matches.")


def run_show(id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        typer.echo(as_lines(note_of(app.workspace, id).text.rstrip("\n")))


def run_remove(id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        remove_note(app.workspace, id)
    say("Removed.")


def run_export(folder: Path, stack: str | None) -> None:
    with opened(stack=stack) as app:
        written, kept = export(every_note(app.workspace), folder)
    left = f" Left {counted(kept, 'file')} that it already had." if kept else ""
    say(f"Wrote {counted(written, 'note')} to {folder}.{left}")
