"""`heeler memory`."""

from heeler.access.workspaces import workspace_named
from heeler.app.features.memory import Memory
from heeler.assistant.memory import notes
from heeler.assistant.memory.notes import Note, Source
from heeler.assistant.memory.recall import line_of
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.conveyor.records import OPERATOR
from heeler.core.clock import as_datetime


def show_notes(query: str | None, within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        found = notes.notes_of(workspace)
        if query is not None:
            found = app.engine.feature(Memory).recall.search(workspace, query, found)
    if as_json:
        for note in found:
            made = as_datetime(note.created_at).isoformat()
            say_json({**note.model_dump(mode="json", exclude={"vector"}), "created_at": made})
    elif found:
        say(*map(_line, found))
    else:
        say("There are no notes." if query is None else "No note matches.")


def run_add(text: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        say(notes.keep(workspace_named(app.workspace, within), text, Source(member=OPERATOR)).id)


def run_edit(id: str, text: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        say(_line(notes.edit(workspace_named(app.workspace, within), id, text, OPERATOR)))


def run_remove(id: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        notes.delete(workspace_named(app.workspace, within), id)
    say("Deleted.")


def _line(note: Note) -> str:
    return line_of(note).rstrip() + (f" (only in the thread {note.only_in})" if note.only_in else "")
