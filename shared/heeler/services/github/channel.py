"""One PyGithub requester with its connection: sends one request at a time, exactly once."""

import logging
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult

import requests
import urllib3
from github.Requester import HTTPSRequestsConnectionClass, Requester, RequestsResponse

from heeler.core.values import Json
from heeler.services.github.deadlines import Attempt, DeadlineAdapter
from heeler.services.github.errors import Unavailable

PER_PAGE = 100

# Short, so that a host's dead address leaves time to try its next one.
_CONNECT_TIMEOUT = 5
# Routers forget idle connections without a word, and a request on one would only time out.
_MAX_IDLE = 30
# PyGithub sleeps on a 202, and follows a 301 past the meter and with no limit. It leaves these twins alone.
_TWINS = {202: 204, 301: 308}
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Stale(Unavailable):
    """A connection that was kept from an earlier request broke."""


class Channel:
    def __init__(self, api: SplitResult, timeout: float) -> None:
        self._api = api
        self._timeout = timeout
        self._last_reply: float | None = None
        self._connection = _Connection(api)
        self._requester = _Requester(
            auth=None,
            base_url=api.geturl(),
            timeout=int(timeout),
            user_agent="heeler",
            per_page=PER_PAGE,
            verify=True,
            retry=None,
            pool_size=1,
            lazy=True,
        )

    def send(
        self, verb: str, target: str, headers: Mapping[str, str], body: Json, deadline: float
    ) -> tuple[int, dict[str, str], str]:
        """The status, the headers by lower-case name, and the text."""
        # A write cannot be sent again, so it never takes its chance on an old connection.
        # The wall clock, unlike the monotonic one, runs on while a laptop sleeps.
        reused = verb == "GET" and self._last_reply is not None and time.time() - self._last_reply < _MAX_IDLE
        if not reused:
            self.close()
        attempt = self._connection.adapter.attempt = Attempt(deadline)
        try:
            self._connection.timeout = min(_CONNECT_TIMEOUT, attempt.seconds_left()), attempt.seconds_left()
            reply = self._requester.requestJson(verb, target, None, dict(headers), body, self._connection)
        except (OSError, urllib3.exceptions.HTTPError, ValueError, OverflowError) as error:
            kind = Stale if reused and not attempt.expired else Unavailable
            failure = kind(self._explain(error, attempt), sent=attempt.sent)
        else:
            self._last_reply = time.time()
            return reply
        self.close()
        # Raised out here so that it has no context: the library's error holds the request, and so the token.
        raise failure

    def close(self) -> None:
        """Hangs up. The next request connects again."""
        self._last_reply = None
        self._connection.close()

    def _explain(self, error: Exception, attempt: Attempt) -> str:
        where = f"GitHub at {self._api.geturl()}"
        if attempt.sent and attempt.expired:
            return f"{where} did not answer within {self._timeout:g} s. Try again later."
        if attempt.sent:
            return f"{where} cut the connection, or sent a broken reply. Try again later."
        if isinstance(error, requests.exceptions.SSLError):
            return (
                f"No secure connection could be made to {where}. Check GITHUB_API_URL; "
                "for a private certificate authority, set REQUESTS_CA_BUNDLE."
            )
        return f"{where} could not be reached. Check the network, any proxy, and GITHUB_API_URL."


class _Requester(Requester):
    # PyGithub's debug log holds whole replies, and a reply may echo the token.
    _logger = logging.Logger("silent", logging.CRITICAL)


class _Connection(HTTPSRequestsConnectionClass):
    adapter: DeadlineAdapter
    timeout: Any
    _route: Any
    """The proxy and the certificates that the environment names."""

    def __init__(self, api: SplitResult) -> None:
        host = api.hostname or ""
        port = api.port or (443 if api.scheme == "https" else 80)
        super().__init__(f"[{host}]" if ":" in host else host, port)
        self.protocol = api.scheme
        self.adapter = DeadlineAdapter(pool_connections=1, pool_maxsize=1)
        self.session.mount(f"{api.scheme}://", self.adapter)  # so that closing the session closes it
        # A proxy cannot reach our loopback, and would be handed the token in the clear.
        self.session.trust_env = not (api.scheme == "http" and host in LOOPBACK)
        self._origin = f"{self.protocol}://{self.host}:{self.port}"
        self._route = self.session.merge_environment_settings(self._origin, {}, False, True, None)

    def getresponse(self) -> RequestsResponse:
        # Straight to the adapter: a session's merging of its settings is a quarter of a sweep's time.
        request = requests.PreparedRequest()
        request.prepare_method(self.verb)
        request.prepare_url(self._origin + self.url, None)
        request.prepare_headers({**self.session.headers, **self.headers})
        request.prepare_body(self.input, None)
        response = self.adapter.send(request, timeout=self.timeout, **self._route)
        _ = response.content  # read now, within the deadline
        reply = RequestsResponse(response)
        reply.status = _TWINS.get(reply.status, reply.status)
        reply.response.encoding = "utf-8"
        return reply
