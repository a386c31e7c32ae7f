"""Server-sent events as finite replies, which is all that Lambda can send. The client comes back for more."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Header

from heeler.core.values import Json

EVENT_STREAM = "text/event-stream"
LastEventId = Annotated[
    str | None, Header(alias="last-event-id", max_length=1000, description="The last `id` that was received.")
]

_LINE_END = re.compile(r"[\r\n\x00]")


class Event(NamedTuple):
    name: str
    data: Json
    id: str | None = None
    """Where to go on from, once this event is received."""


def event_stream(events: Iterable[Event], retry: float) -> Response[str]:
    """`retry` is the seconds after which the client should ask again."""
    blocks = [f"retry: {round(retry * 1000)}\n\n"]
    for name, data, id in events:
        if _LINE_END.search(name + (id or "")):
            raise ValueError("An event's name and id must each be one line.")
        blocks.append(f"event: {name}\ndata: {json.dumps(data)}\n" + (f"id: {id}\n\n" if id else "\n"))
    return Response(200, EVENT_STREAM, "".join(blocks))
