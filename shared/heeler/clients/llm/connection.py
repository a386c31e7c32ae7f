"""A model that is ready to be asked, and the HTTP client that all requests to models share."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2
from pydantic_ai.models import Model

from heeler.clients.http import trusted_certificates

_IDLE_SECONDS = 4
"""Many servers close a connection that has been idle for five, and a request could cross with that."""


@dataclass(frozen=True)
class Connection:
    model: Model
    setting: str
    """What to check if the server cannot be reached."""
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass
class Reply:
    content_type: str | None = None
    """Set when the reply's headers arrive."""


_reply: ContextVar[Reply] = ContextVar("reply")


def expect_reply() -> Reply:
    """Return the record of the reply to the request that this task is about to send."""
    _reply.set(reply := Reply())
    return reply


@lru_cache(maxsize=2)
def http_client(transport: httpx2.AsyncBaseTransport | None) -> httpx2.AsyncClient:
    """Use it only on the models' event loop. It follows no redirect, so a key goes only where it should.

    It keeps no cookie, which would carry one key's session into the requests of another.
    """
    return httpx2.AsyncClient(
        verify=trusted_certificates(),
        transport=transport,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
        limits=httpx2.Limits(max_keepalive_connections=20, keepalive_expiry=_IDLE_SECONDS),
        event_hooks={"response": [_note]},
    )


async def _note(response: httpx2.Response) -> None:
    _reply.get(Reply()).content_type = response.headers.get("content-type", "").lower()
