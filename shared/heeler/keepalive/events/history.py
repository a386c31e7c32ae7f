"""Finds the events in the history of a pull request or an issue. These are pure functions."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from heeler.forge.models import (
    Check,
    CheckState,
    Comment,
    Commit,
    Event,
    EventKind,
    Identity,
    Issue,
    Pull,
    Review,
)
from heeler.keepalive.events.happenings import Happening, happening, login_of
from heeler.keepalive.events.table import EVENTS
from heeler.keepalive.snapshot.counting import VERDICT_CHECK
from heeler.keepalive.snapshot.identities import has_markers, is_self

_FINISHED = (CheckState.PASSED, CheckState.FAILED, CheckState.CANCELLED)


def noun_of(subject: Pull | Issue) -> str:
    return "pull" if isinstance(subject, Pull) else "issue"


def opening(subject: Pull | Issue) -> Iterator[Happening]:
    if subject.created_at:
        yield happening(f"{noun_of(subject)}.opened", "", subject.created_at)


def changes(subject: Pull | Issue, events: Sequence[Event]) -> Iterator[Happening]:
    """GitHub also records a merge as a closing, which is left out."""
    reopened = max((one.id for one in events if one.kind is EventKind.REOPENED), default=0)
    is_merged = any(one.kind is EventKind.MERGED for one in events) or getattr(subject, "merged", False)
    for event in events:
        name = f"{noun_of(subject)}.{event.kind}"
        if name in EVENTS and not (event.kind is EventKind.CLOSED and is_merged and event.id > reopened):
            label = [event.label or ""] if "label" in EVENTS[name].fields else []
            yield happening(name, event.id, event.created_at, login_of(event.actor), *label)


def comments(subject: Pull | Issue, found: Iterable[Comment], own: Identity) -> Iterator[Happening]:
    """Heeler's comments, and so its trees', are no events. The owner's own may have the same author."""
    for one in found:
        is_ours = is_self(one.author, own.own) or is_self(one.author, own.instructs_as)
        if not (is_ours and has_markers(one.body)):
            details = login_of(one.author), False, one.body
            yield happening(
                f"{noun_of(subject)}.commented", one.id, one.created_at, *details, author=one.author
            )


def reviews(found: Iterable[Review]) -> Iterator[Happening]:
    for one in found:
        if one.submitted_at:
            details = login_of(one.author), False, one.body, one.state.value
            yield happening("pull.reviewed", one.id, one.submitted_at, *details, author=one.author)


def checks(pull: Pull, found: Iterable[Check]) -> Iterator[Happening]:
    """A forge gives only the time at which a check began. That also tells its attempts apart."""
    for one in found:
        if one.state in _FINISHED and one.started_at and not one.skipped and one.name != VERDICT_CHECK:
            state = one.state.name.lower()
            key = (pull.head_sha, one.workflow, one.name, one.started_at.timestamp(), state)
            yield happening("check.finished", key, one.started_at, one.name, state)


def push(pull: Pull, before: str, commits: Sequence[Commit], now: datetime) -> Iterator[Happening]:
    """No forge says when a push was. `before` is the head that was last seen, if any.

    A push shows in a head that differs from that one, or in a commit that is newer than its pull request.
    """
    times = [min(pull.updated_at, now)] if before and before != pull.head_sha else []
    made = next((one.committed_at for one in commits if one.sha == pull.head_sha), None)
    times += [made] if made and pull.created_at and pull.created_at < made <= now else []
    if times:
        yield happening("pull.pushed", pull.head_sha, max(times))
