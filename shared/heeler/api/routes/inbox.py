"""One list of all that waits for a person, gathered from every feature."""

from heeler.access.records import Role
from heeler.api.calls import Call
from heeler.api.inbox import InboxItem, InboxSource
from heeler.api.paging import LIMIT, Cursor, Limit, Page, cursor_at, place_of
from heeler.api.router import Router
from heeler.api.routes import routers
from heeler.core.values import Json

router = Router("inbox")


@router.get("/v1/inbox", Role.VIEWER)
def list_inbox(call: Call, cursor: Cursor = None, limit: Limit = LIMIT) -> Page[InboxItem]:
    """What waits for a person, one feature's items after another's."""
    first, _, within = (place_of(cursor) or "").partition(" ")
    items: list[InboxItem] = []
    for name, source in _sources(first):
        if len(items) == limit:
            return Page(items=items, next_cursor=cursor_at(name))
        page = source(call, within or None if name == first else None, limit - len(items))
        items += page.items
        if page.next_cursor:
            return Page(items=items, next_cursor=cursor_at(f"{name} {page.next_cursor}"))
    return Page(items=items, next_cursor=None)


@router.topic("inbox")
def first_pages(call: Call) -> Json:
    return [source(call, None, LIMIT).model_dump(mode="json") for _, source in _sources()]


def _sources(first: str = "") -> list[tuple[str, InboxSource]]:
    sources = {name: source for each in routers() for name, source in each.inbox_sources.items()}
    return [(name, sources[name]) for name in sorted(sources) if name >= first]
