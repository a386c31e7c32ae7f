"""Reads a pull request or an issue that was marked, and starts the trees for its new events."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from heeler.engine.runs.operations import Operations
from heeler.engine.runs.work import Handler
from heeler.forge.errors import NotFound
from heeler.forge.forges import Forges
from heeler.forge.models import Check, CheckState, EventKind, Issue, Pull
from heeler.forge.port import Freshness, RepoReader
from heeler.keepalive.events import history
from heeler.keepalive.events.feeds import FeedItem, forge_time, hears_checks, listening
from heeler.keepalive.events.happenings import Happening
from heeler.keepalive.events.starting import starts
from heeler.keepalive.snapshot.counting import VERDICT_CHECK
from heeler.keepalive.state.watches import ask_for_poll
from heeler.store.records import Drop, Save
from heeler.store.table import Conflict
from heeler.store.workspace import Workspace

_KEPT_FOR = 90 * 86_400
_CHECKS_BEGIN_WITHIN = 15 * 60
_CHECKS_END_WITHIN = 6 * 3_600
_SHORTEST_WAIT = 60.0


def item_handler(forges: Forges, operations: Operations) -> Handler[FeedItem]:
    return Handler(FeedItem, partial(_read, forges, operations))


def _read(forges: Forges, operations: Operations, workspace: Workspace, item: FeedItem) -> None:
    """The runs are started before the item is saved. After a crash it is read again, and they exist."""
    if (found := listening(workspace, item.repo)) is None:
        return workspace.commit([Drop(item)])
    feed, listeners = found
    reader = forges.reader(workspace, item.repo, Freshness.FEED)
    if (subject := _subject(reader, item)) is None:
        return workspace.commit([Drop(item)])
    happenings = _happenings(reader, subject, item, {one.event for one in listeners})
    now, wait = workspace.now(), None
    if isinstance(subject, Pull):
        if is_new_head := _has_new_head(subject, item):
            item = item.but(head=subject.head_sha, head_seen_at=now)
        if hears_checks(listeners):
            checks = reader.checks(subject.head_sha)
            happenings += history.checks(subject, checks)
            wait = next_read_in(checks, now - item.head_seen_at) if subject.is_open else None
            if is_new_head and subject.is_open and feed.heads.get(item.number) != subject.head_sha:
                ask_for_poll(workspace, item.repo)  # A check's webhook finds its pull request by the head.
    since = forge_time(workspace, min(one.since for one in listeners), reader.now)
    new = [_with_access(reader, one) for one in happenings if one.at >= since and one.digest not in item.seen]
    for run in starts(operations, workspace, listeners, feed.repo, subject, new, reader.now):
        with suppress(Conflict):  # Another worker has started it.
            workspace.commit(run)
    item = item.but(seen=tuple(one.digest for one in happenings))
    later = item.but(due_at=now + wait) if wait else item.but(due_at=None, expires_at=now + _KEPT_FOR)
    workspace.commit([Save(later)])


def next_read_in(checks: Sequence[Check], age: float) -> float | None:
    """No list shows every check, so a head of this age is read again while its checks may yet finish."""
    theirs = [one for one in checks if one.name != VERDICT_CHECK]
    is_running = any(one.state is CheckState.RUNNING for one in theirs)
    patience = _CHECKS_END_WITHIN if is_running else _CHECKS_BEGIN_WITHIN
    return max(_SHORTEST_WAIT, age / 4) if age < patience else None


def _subject(reader: RepoReader, item: FeedItem) -> Pull | Issue | None:
    issue = None if item.head else reader.issue(item.number)
    if issue and not issue.is_pull:
        return issue
    with suppress(NotFound):
        return reader.pull(item.number)
    return None


def _happenings(
    reader: RepoReader, subject: Pull | Issue, item: FeedItem, wanted: Collection[str]
) -> list[Happening]:
    """Read only the lists that some tree needs."""
    noun, number = history.noun_of(subject), subject.number
    found = list(history.opening(subject))
    if any(f"{noun}.{kind}" in wanted for kind in EventKind):
        found += history.changes(subject, reader.events(number))
    if f"{noun}.commented" in wanted:
        found += history.comments(subject, reader.comments(number), reader.identity())
    if not isinstance(subject, Pull):
        return found
    if "pull.reviewed" in wanted:
        found += history.reviews(reader.reviews(number))
    if "pull.pushed" in wanted and _has_new_head(subject, item):
        found += history.push(subject, item.head, reader.commits(number), reader.now)
    return found


def _with_access(reader: RepoReader, event: Happening) -> Happening:
    """This takes a request, so it is done only for a new event."""
    if event.author is None or event.author.is_bot:
        return event
    return replace(event, details=event.details | {"by_writer": reader.can_write(event.author)})


def _has_new_head(pull: Pull, item: FeedItem) -> bool:
    return pull.head_sha != item.head or not item.head_seen_at
