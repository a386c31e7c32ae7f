"""Starts the trees that listen for an event, if it happened after they began to listen."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from heeler.engine.runs.listeners import Listener
from heeler.engine.runs.operations import Operations
from heeler.engine.trees.errors import TreeError
from heeler.forge.models import Issue, Pull
from heeler.keepalive.events.feeds import forge_time
from heeler.keepalive.events.happenings import Happening, fields_of
from heeler.store.records import Change
from heeler.store.workspace import Workspace

log = logging.getLogger(__name__)


def starts(
    operations: Operations,
    workspace: Workspace,
    listeners: Sequence[Listener],
    repo: str,
    subject: Pull | Issue,
    happenings: Iterable[Happening],
    forge_now: datetime,
) -> Iterator[list[Change]]:
    """Yield the changes that start each run that does not exist yet, oldest event first."""
    since = {one: forge_time(workspace, one.since, forge_now) for one in listeners}
    for event in sorted(happenings, key=lambda one: one.at):
        id = f"{repo.lower()}#{subject.number}/{event.digest}"
        payload = fields_of(repo, subject) | event.details
        for listener in listeners:
            if listener.event == event.name and since[listener] <= event.at:
                try:
                    if run := operations.reacting(workspace, listener.tree, event.name, payload, id):
                        yield run
                except TreeError as error:
                    log.warning("The tree %s was not started for %s: %s", listener.tree, event.name, error)
