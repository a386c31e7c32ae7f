"""Conditional GETs and paging, so that what has not changed costs nothing."""

import threading
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import cache, partial
from typing import Any, Generic, TypeVar, cast
from urllib.parse import urlencode

from pydantic import TypeAdapter, ValidationError

from heeler.core.values import Json
from heeler.forge.errors import ForgeError
from heeler.forge.github.rest.ports import PER_PAGE, Cache, Cached, Meter
from heeler.forge.github.rest.replies import Reply
from heeler.forge.github.rest.shapes import array
from heeler.forge.github.rest.transport import Transport
from heeler.forge.models import Model

T = TypeVar("T")

MAX_PAGES = 100


class _Page(Model, Generic[T]):
    items: list[T]
    next: str | None
    withheld: bool = False


class _Answer:
    """Threads that want the same thing wait for the first one's reply. A failure is not kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: list[Any] = []

    def get(self, fetch: Callable[[], T]) -> T:
        with self._lock:
            if not self._values:
                self._values.append(fetch())
            return cast(T, self._values[0])


class Fetcher:
    def __init__(
        self,
        transport: Transport,
        cache: Cache,
        meter: Meter,
        *,
        ask_once: bool = False,
        trusts_cache: bool = False,
    ) -> None:
        """With `trusts_cache`, it makes a request only for what has never been stored."""
        self._trusts_cache = trusts_cache
        self._transport = transport
        self._cache = cache
        self._meter = meter
        self._lock = threading.Lock()
        self._answers: dict[str, _Answer] | None = {} if ask_once else None
        self.newest_date: datetime | None = None

    def get(
        self,
        target: str,
        kind: Any,
        read: Callable[[Reply], T],
        *,
        key: str | None = None,
        stamp: str | None = None,
        keep_success: bool = False,
        unchanged: Callable[[T, Reply], T] = lambda value, _: value,
    ) -> T:
        """What `read`, which returns a `kind`, makes of the reply or made of the same reply before.

        If `read` makes a value of an error, that is used with no request while `stamp` stays the same,
        since GitHub charges for every error. With `keep_success`, so is any other value.
        `unchanged` may amend the old value from the headers of a 304.
        """
        fetch = partial(self._get, target, kind, read, key or target, stamp, keep_success, unchanged)
        if self._answers is None:
            return fetch()
        return self._answers.setdefault(target, _Answer()).get(fetch)

    def keep(
        self,
        key: str,
        kind: Any,
        stamp: str,
        make: Callable[[], T],
        is_current: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """What `make`, which returns a `kind`, gave before under this key and stamp, or else gives now."""
        adapter: TypeAdapter[T] = _adapter(kind)
        _, known = self._recall(key, adapter)
        if known and known[0].stamp == stamp and is_current(known[1]):
            return known[1]
        value = make()
        self._cache.put(key, Cached(stamp=stamp, value=adapter.dump_python(value, mode="json")))
        return value

    def _recall(self, key: str, adapter: TypeAdapter[T]) -> tuple[Cached | None, tuple[Cached, T] | None]:
        old = self._cache.get(key)
        try:
            return old, None if old is None else (old, adapter.validate_python(old.value))
        except ValidationError:
            return old, None  # Stored by a version with other models.

    def _get(
        self,
        target: str,
        kind: Any,
        read: Callable[[Reply], T],
        key: str,
        stamp: str | None,
        keep_success: bool,
        unchanged: Callable[[T, Reply], T],
    ) -> T:
        adapter: TypeAdapter[T] = _adapter(kind)
        old, known = self._recall(key, adapter)
        if known and (self._trusts_cache or (stamp is not None and known[0].stamp == stamp)):
            return known[1]

        reply = self._request(target, known[0].etag if known else None)
        if known and reply.status == 304:
            etag, value = known[0].etag, unchanged(known[1], reply)
        else:
            etag, value = reply.headers.get("etag") if reply.status == 200 else None, read(reply)
        kept = stamp if keep_success or reply.status >= 400 else None
        if known and value is known[1] and (etag, kept) == (known[0].etag, known[0].stamp):
            return value
        new = Cached(etag=etag, stamp=kept, value=adapter.dump_python(value, mode="json"))
        if new != old:
            self._cache.put(key, new)
        return value

    def get_all(
        self,
        path: str,
        kind: type[T],
        shape: Callable[[Json], T | None],
        identity: Callable[[T], Hashable],
        *,
        within: str | None = None,
        **query: str,
    ) -> list[T]:
        """Every item of a list, once. `within` names the list's field, where the reply is an object."""
        return self.find_all(path, kind, shape, identity, None, within=within, **query) or []

    def find(self, target: str, kind: type[T], shape: Callable[[Json], T], stamp: str) -> T | None:
        """None if GitHub withholds it, which is asked again only on a new `stamp`."""
        return self.get(
            target, kind | None, lambda reply: None if reply.withheld else reply.parse(shape), stamp=stamp
        )

    def find_all(
        self,
        path: str,
        kind: type[T],
        shape: Callable[[Json], T | None],
        identity: Callable[[T], Hashable],
        stamp: str | None,
        /,
        *,
        within: str | None = None,
        **query: str,
    ) -> list[T] | None:
        """`get_all`, but None if GitHub withholds it, as with `find`. With no `stamp`, that is an error."""
        page_kind: type[_Page[T]] = _page_of(cast(Hashable, kind))
        first = f"{path}?{urlencode({**query, 'per_page': PER_PAGE})}"

        def following(target: str, number: int, reply: Reply, full: bool) -> str | None:
            link = reply.next_link
            if link and (linked := self._transport.resolve(link, target)):
                return linked
            # The ETag does not cover Link, so a full last page still answers 304 once another follows it.
            # The page after it is therefore always asked for; while empty, it answers 304 too.
            # Counting also serves where Link names another host, as it does behind a proxy.
            return f"{first}&page={number + 1}" if link or full else None

        def read(target: str, number: int, reply: Reply) -> _Page[T]:
            if stamp is not None and reply.withheld:
                return page_kind(items=[], next=None, withheld=True)
            raw = reply.parse(lambda data: array(data[within] if within else data))
            items = reply.parse(lambda _: [item for item in map(shape, raw) if item is not None])
            return page_kind(items=items, next=following(target, number, reply, len(raw) >= PER_PAGE))

        def relink(target: str, number: int, page: _Page[T], reply: Reply) -> _Page[T]:
            after = page.next or following(target, number, reply, False)
            return page if after == page.next else page.model_copy(update={"next": after})

        found: dict[Hashable, T] = {}
        target = first
        for number in range(1, MAX_PAGES + 2):  # only an empty page shows that a full one was the last
            page = self.get(
                target,
                page_kind,
                partial(read, target, number),
                stamp=stamp,
                unchanged=partial(relink, target, number),
            )
            if page.withheld:
                return None
            if number > MAX_PAGES and page.items:
                break
            found.update((identity(item), item) for item in page.items)
            if page.next is None:
                return list(found.values())
            target = page.next
        raise ForgeError(
            f"GET {path} goes on past {MAX_PAGES} pages of {PER_PAGE}, which is the most that Heeler reads. "
            "Close or delete what is no longer needed there."
        )

    def _request(self, target: str, etag: str | None) -> Reply:
        reply = self._transport.request("GET", target, self._meter, etag=etag)
        if date := reply.date:
            with self._lock:
                self.newest_date = max(date, self.newest_date or date)
        return reply


@cache
def _page_of(kind: Any) -> type[_Page[Any]]:
    return _Page[kind]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
