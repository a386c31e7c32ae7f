"""Lists the events that Heeler emits, and their fields. The manual's table is written from this one."""

from typing import NamedTuple


class EventType(NamedTuple):
    when: str
    fields: tuple[str, ...] = ()
    """It has these besides the fields of its issue or pull request."""


_WRITTEN = ("by", "by_writer", "text")

FORGE_EVENTS = {
    "pull.opened": EventType("A pull request is opened."),
    "pull.pushed": EventType("It has a new head. Pushes between two polls count as one."),
    "pull.ready": EventType("A draft is marked as ready.", ("by",)),
    "pull.labeled": EventType("A label is put on.", ("by", "label")),
    "pull.unlabeled": EventType("A label is taken off.", ("by", "label")),
    "pull.commented": EventType("It gets a comment that is not Heeler's.", _WRITTEN),
    "pull.reviewed": EventType(
        "A review is `approved`, `changes_requested`, `commented` or `dismissed`.", (*_WRITTEN, "state")
    ),
    "pull.merged": EventType("It is merged.", ("by",)),
    "pull.closed": EventType("It is closed without a merge.", ("by",)),
    "pull.reopened": EventType("It is opened again.", ("by",)),
    "check.finished": EventType(
        "A check on its head has `passed`, `failed` or been `cancelled`.", ("check", "state")
    ),
    "issue.opened": EventType("An issue is opened."),
    "issue.labeled": EventType("A label is put on.", ("by", "label")),
    "issue.unlabeled": EventType("A label is taken off.", ("by", "label")),
    "issue.commented": EventType("It gets a comment that is not Heeler's.", _WRITTEN),
    "issue.closed": EventType("It is closed.", ("by",)),
    "issue.reopened": EventType("It is opened again.", ("by",)),
}
KEEPALIVE_EVENTS = {
    "keepalive.round_started": EventType("An agent is given a round.", ("agent", "round", "reason")),
    "keepalive.asked": EventType("The agent asks a question.", ("agent", "round", "text")),
    "keepalive.stopped": EventType("The keepalive stops, and needs a person.", ("reason", "message")),
    "keepalive.done": EventType("The pull request is done, once for each head.", ("agent", "round")),
}
EVENTS = FORGE_EVENTS | KEEPALIVE_EVENTS
