"""One connection to GitHub. It sends one request at a time, exactly once, and bounds the reply."""

import json
import os
import time
from collections.abc import Mapping
from urllib.parse import SplitResult

from heeler.clients.http import Client, HttpError, Unacceptable, body_of
from heeler.core.values import Json
from heeler.forge.errors import Unavailable
from heeler.forge.github.rest.ports import Stale

MAX_REPLY_BYTES = 32 * 1024 * 1024
"""A full page of the longest comments fits in this."""
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Routers forget idle connections without a word, and a request on one would only time out.
_MAX_IDLE = 30


def client_for(url: SplitResult, seconds: float) -> Client:
    """A proxy cannot reach our loopback, and would be handed the token in the clear."""
    direct = url.scheme == "http" and url.hostname in LOOPBACK
    certificates = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    return Client(seconds, public_only=False, direct=direct, certificates=certificates)


class Channel:
    def __init__(self, api: SplitResult, timeout: float) -> None:
        self._api = api.geturl()
        self._timeout = timeout
        self._last_reply: float | None = None
        self._client = client_for(api, timeout)

    def send(
        self, verb: str, target: str, headers: Mapping[str, str], body: Json, deadline: float
    ) -> tuple[int, dict[str, str], str]:
        """Return the status, the headers by lower-case name, and the text."""
        # A write cannot be sent again, so it never takes its chance on an old connection.
        # The wall clock, unlike the monotonic one, runs on while a laptop sleeps.
        reused = verb == "GET" and self._last_reply is not None and time.time() - self._last_reply < _MAX_IDLE
        if not reused:
            self.close()
        url = self._api + target if target.startswith("/") else target
        content = None if body is None else json.dumps(body)
        headers = {**headers, **({"Content-Type": "application/json"} if content else {})}
        self._client.restart(deadline - time.monotonic())
        try:
            with self._client.stream(verb, url, headers=headers, content=content) as reply:
                data = body_of(reply, MAX_REPLY_BYTES)
        except HttpError as error:
            expired = time.monotonic() >= deadline
            kind = Stale if reused and not expired and not isinstance(error, Unacceptable) else Unavailable
            failure = kind(self._explain(error, expired), sent=self._client.sent)
        else:
            self._last_reply = time.time()
            return reply.status_code, dict(reply.headers.items()), data.decode(errors="replace")
        self.close()
        # Raised out here so that it has no context: the library's error holds the request, and so the token.
        raise failure

    def close(self) -> None:
        """Hang up. The next request connects again."""
        self._last_reply = None
        self._client.close()

    def _explain(self, error: HttpError, expired: bool) -> str:
        where, sent = f"GitHub at {self._api}", self._client.sent
        if isinstance(error, Unacceptable) and sent:
            return f"The reply of {where} cannot be used: {error}"
        if isinstance(error, Unacceptable):
            return (
                f"{error} Check GITHUB_API_URL; for a private certificate authority, set REQUESTS_CA_BUNDLE."
            )
        if sent and expired:
            return f"{where} did not answer within {self._timeout:g} s. Try again later."
        if sent:
            return f"{where} cut the connection, or sent a broken reply. Try again later."
        return f"{where} could not be reached. Check the network, any proxy, and GITHUB_API_URL."
