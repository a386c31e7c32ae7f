"""Stores GitHub's replies and their ETags in the table, so that repeating a request is free."""

import base64
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from heeler.core.errors import HeelerError
from heeler.core.lru import Lru
from heeler.core.upgrades import unchanged
from heeler.core.values import Json, digest
from heeler.forge.github.rest.ports import Cached
from heeler.store.records import Address, Record, Save
from heeler.store.table import ABSENT, Conflict, Item
from heeler.store.workspace import Workspace

LIFETIME = 7 * 86_400
RENEW_WITHIN = 2 * 86_400
"""Using an entry within this many seconds of its expiry renews it. An earlier use writes nothing."""

MAX_ETAGS = 3
"""An entry keeps the ETags of this many tokens, so that tokens in use side by side each pay only once."""

_VIEWER = "/user"
_AT_ONCE = 64
"""What was read for this many requests is kept, so that storing their replies needs no second read."""
_PLAIN_UP_TO = 32 * 1024
_SHAPE = 3
"""This is part of every id. Raise it when a stored model changes, so that old entries are fetched again."""


class StoredReply(Record):
    KIND: ClassVar[str] = "github-reply"
    FORMAT = 2
    UPGRADES = (unchanged,)
    IS_CACHE = True

    id: str
    etag: str | None
    """This is the newest of `etags`. A token that has none of its own tries it, which costs nothing extra."""
    etags: tuple[tuple[str, str], ...] = ()
    """Each is a digest of a token, and the ETag that GitHub gave that token for this same value."""
    stamp: str | None
    only_for: str | None
    """If this is set, only the token with this id may use the entry."""
    packed: str = ""
    """A large reply is compressed, so that it stays out of the blob store, where nothing expires."""
    value: Json = None
    """This is the reply, unless it is `packed`."""

    @staticmethod
    def at(id: str) -> Address:
        return Address(f"github-reply#{id}", "reply")

    @property
    def address(self) -> Address:
        return self.at(self.id)


class TableCache:
    """A cache that all tokens share, since an Actions or App token is replaced every run or hour.

    An ETag belongs to the token that got it, so a new token pays once for each reply that it asks for.

    Sharing is safe. A value with an ETag is used only after GitHub has confirmed it for the token that asks,
    or when it is a file at a given commit. Replies that depend on who asks (`/user` and refusals) are not
    shared.

    There is no copy in memory, because it would hide what another process has fetched. That would spend a
    charged request, which is scarce, to save a table read, which is cheap.
    """

    def __init__(
        self, workspace: Workspace, api_url: str, token_id: Callable[[], str], token: Callable[[], str]
    ) -> None:
        """An installation's `token` changes each hour, while its `token_id` stays."""
        self._token = token
        self._workspace = workspace
        self._api_url = api_url
        self._token_id = token_id
        self._last_read: Lru[Item | None] = Lru(_AT_ONCE)

    def get(self, key: str) -> Cached | None:
        id = self._id(key)
        item = self._workspace.recent_item(StoredReply.at(id))
        self._last_read.put(id, item)
        stored = self._parsed(item)
        if stored is None or (stored.only_for is not None and stored.only_for != self._token_id()):
            return None
        try:
            value = _unpack(stored.packed) if stored.packed else stored.value
        except (ValueError, zlib.error):
            return None
        if (stored.expires_at or 0) - self._workspace.now() < RENEW_WITHIN:
            with suppress(Conflict):
                self._save(stored)
        etag = dict(stored.etags).get(self._holder(), stored.etag) if len(stored.etags) > 1 else stored.etag
        return Cached(etag=etag, stamp=stored.stamp, value=value)

    def put(self, key: str, cached: Cached) -> None:
        id = self._id(key)
        try:
            self._replace(id, self._last_read.get(id), cached)
        except Conflict:
            # Whichever reply wins a race has its own ETag, so the next request corrects a stale one.
            with suppress(Conflict):
                self._replace(id, self._workspace.item(StoredReply.at(id)), cached)

    def _replace(self, id: str, item: Item | None, cached: Cached) -> None:
        """An unreadable entry has a version too, so it can be replaced."""
        is_refusal = cached.stamp is not None and cached.etag is None
        text = json.dumps(cached.value)
        packed, value = ("", cached.value) if len(text) <= _PLAIN_UP_TO else (_pack(text), None)
        old, version = self._parsed(item), item.version if item else ABSENT
        etags = []
        if cached.etag:
            holder = self._holder()
            kept = old.etags if old and (old.packed, old.value) == (packed, value) else ()
            etags = [*(pair for pair in kept if pair[0] != holder), (holder, cached.etag)]
        new = StoredReply(
            id=id,
            etag=cached.etag,
            stamp=cached.stamp,
            only_for=self._token_id() if is_refusal else None,
            etags=tuple(etags[-MAX_ETAGS:]),
            packed=packed,
            value=value,
            version=version,
        )
        if old is None or new != old.but(expires_at=None):
            self._save(new)

    def _holder(self) -> str:
        return digest(self._token())[:12]

    def _id(self, key: str) -> str:
        return digest([self._token_id() if key == _VIEWER else self._api_url, key, _SHAPE])

    def _parsed(self, item: Item | None) -> StoredReply | None:
        try:
            return None if item is None else self._workspace.parse(StoredReply, item)
        except HeelerError:
            return None

    def _save(self, stored: StoredReply) -> None:
        self._workspace.commit([Save(stored.but(expires_at=self._workspace.now() + LIFETIME))])


def _pack(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _unpack(packed: str) -> Json:
    return json.loads(zlib.decompress(base64.b64decode(packed)))
