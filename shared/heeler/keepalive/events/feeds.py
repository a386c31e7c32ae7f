"""Marks the pull requests and issues that may have new events, as a poll or a webhook shows them.

While no tree listens for a forge's events, this makes no request and stores nothing.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from heeler.core.clock import as_datetime
from heeler.engine.runs.listeners import Listener, listeners_for
from heeler.forge.delivery import Delivery
from heeler.forge.names import place_of
from heeler.keepalive.events.table import FORGE_EVENTS
from heeler.keepalive.state.watches import Watch, watch_of
from heeler.store.queue import Lane
from heeler.store.records import Address, Change, Record, Save, Work
from heeler.store.workspace import Workspace

if TYPE_CHECKING:
    from heeler.forge.port import RepoReader

_LISTED_WITHIN = timedelta(minutes=5)
"""A change shows in the forge's list of changes within this time."""
_READABLE_WITHIN = timedelta(seconds=30)
"""A change that is newer may be missing from the other lists, so the next poll marks it again."""
_GATHER_SECONDS = 1.0
_SAME_CLOCK_SECONDS = 5.0
"""A smaller difference between the two clocks may be only the age of the forge's last reply."""


class Feed(Record):
    """Holds what the polls of one repository have marked."""

    KIND = "keepalive-feed"

    repo: str
    began: float
    """Nothing from before this time is an event, since the repository may not have been watched."""
    cursor: datetime | None = None
    """All that changed before this time, by the forge's clock, has been marked."""
    recent: dict[int, datetime] = Field(default_factory=dict)
    """These later changes have been marked too."""
    heads: dict[int, str] = Field(default_factory=dict)
    """This has the head of each open pull request."""

    @property
    def address(self) -> Address:
        return Address(f"feed#{self.repo.lower()}", "feed")


class FeedItem(Work):
    """Remembers the events of one pull request or issue. It is due when there may be new ones."""

    KIND = "keepalive-feed-item"
    LANE = Lane.EFFECTS

    repo: str
    number: int
    head: str = ""
    head_seen_at: float = 0
    seen: tuple[str, ...] = ()
    """These are the digests of the events that need no further look. Losing them costs only reads."""

    @property
    def address(self) -> Address:
        return Address(f"feed#{self.repo.lower()}", f"item#{self.number}")


def forge_time(workspace: Workspace, at: float, forge_now: datetime) -> datetime:
    """Return one of Heeler's times as the forge's clock showed it, in whole seconds."""
    lead = forge_now.timestamp() - workspace.now()
    return as_datetime(int(at + lead if abs(lead) > _SAME_CLOCK_SECONDS else at))


def feed_of(workspace: Workspace, watch: Watch) -> Feed:
    """A repository that is watched afresh begins afresh."""
    new = Feed(repo=watch.repo, began=watch.since or watch.swept_at or workspace.now())
    stored = workspace.get(Feed, new.address)
    if stored and watch.since and stored.began < watch.since:
        return new.but(version=stored.version)
    return stored or new


def listening(workspace: Workspace, repo: str) -> tuple[Feed, list[Listener]] | None:
    """Return None unless the repository is watched, and a tree listens for a forge's events."""
    listeners = listeners_for(workspace, FORGE_EVENTS)
    if not listeners or (watch := watch_of(workspace, repo)) is None:
        return None
    feed = feed_of(workspace, watch)
    return feed, [replace(one, since=max(one.since, feed.began)) for one in listeners]


def mark_delivered(workspace: Workspace, delivery: Delivery) -> bool:
    """Mark what a webhook names. Return whether any tree listens."""
    if not (delivery.pulls or delivery.issues or delivery.head_sha):
        return False
    if (found := listening(workspace, delivery.repo)) is None:
        return False
    feed, listeners = found
    numbers = {*delivery.pulls, *delivery.issues}
    if hears_checks(listeners):
        numbers |= {number for number, head in feed.heads.items() if head == delivery.head_sha}
    for number in numbers:
        workspace.transact(partial(_marking, workspace, feed, number, _GATHER_SECONDS))
    return True


def mark_polled(workspace: Workspace, reader: "RepoReader", repo: str) -> None:
    """Mark what has changed since the last poll. `reader` is the poll's, so its lists are not read again."""
    if (found := listening(workspace, repo)) is None:
        return
    feed, listeners = found
    listed = reader.open_pulls()
    since = forge_time(workspace, min(one.since for one in listeners), reader.now)
    start = max(since, feed.cursor or since)
    times = [*reader.changed_since(start).items(), *((one.number, one.updated_at) for one in listed)]
    if listed and hears_checks(listeners):
        ci = reader.changed_ci()
        times += [(one.number, ci[one.head_sha]) for one in listed if one.head_sha in ci]
    heads = {one.number: one.head_sha for one in listed}
    due, moved = advance(feed, start, dict(sorted(times)), heads, reader.now)
    for number in due:
        workspace.transact(partial(_marking, workspace, feed, number, 0))
    if moved:
        workspace.commit([Save(moved)])


def advance(
    feed: Feed, start: datetime, times: Mapping[int, datetime], heads: Mapping[int, str], now: datetime
) -> tuple[list[int], Feed | None]:
    """Return the numbers to mark, and then the feed to store, unless the stored one will do."""
    changed = {number: at for number, at in times.items() if at >= start}
    due = {number for number, at in changed.items() if feed.recent.get(number) != at}
    due |= {number for number, head in heads.items() if feed.heads.get(number, head) != head}
    cursor = max(start, now - _LISTED_WITHIN)
    recent = {number: at for number, at in changed.items() if cursor <= at < now - _READABLE_WITHIN}
    is_same = feed.cursor and not due and (recent, heads) == (feed.recent, feed.heads)
    return sorted(due), None if is_same else feed.but(cursor=cursor, recent=recent, heads=dict(heads))


def hears_checks(listeners: list[Listener]) -> bool:
    return any(one.event == "check.finished" for one in listeners)


def _marking(workspace: Workspace, feed: Feed, number: int, delay: float) -> list[Change]:
    """One that is due already is saved too, so that a worker who is reading it reads it again."""
    new = FeedItem(repo=feed.repo, number=number, place=place_of(feed.repo))
    item, due_at = workspace.get(FeedItem, new.address) or new, workspace.now() + delay
    head = item.head or feed.heads.get(number, "")
    return [Save(item.but(head=head, due_at=min(due_at, item.due_at or due_at), expires_at=None))]
