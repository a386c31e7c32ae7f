"""The text that a turn's model is writing now, read from its run's events."""

from dataclasses import dataclass, replace

from heeler.runs.stream import events_after
from heeler.store.workspace import Workspace
from heeler.trees.events import STREAM_CHUNK


@dataclass(frozen=True)
class Draft:
    text: str = ""
    request: str = ""
    """The request to the model that the text answers."""
    cursor: str | None = None


def draft_of(workspace: Workspace, turn: str, known: Draft | None = None) -> Draft:
    """Reads only what has happened since `known`. Text that has been posted as a message is no draft."""
    draft = known or Draft()
    while events := events_after(workspace, turn, draft.cursor):
        for event in events:
            data = event.data
            node = data.get("node", "").rpartition("/")[2]
            if data["type"] == STREAM_CHUNK and node == "answer":
                draft = Draft(draft.text[: data["offset"]] + data["text"], data["request"])
            elif node == "take the reply" or (data["type"] == "llm.call.started" and node == "answer"):
                draft = Draft()
        draft = replace(draft, cursor=events[-1].cursor)
    return draft
