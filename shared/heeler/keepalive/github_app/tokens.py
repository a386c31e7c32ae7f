"""Installation tokens. They live only in a process's memory, and each process gets its own."""

import threading
from collections.abc import Callable

from heeler.services.github import apps
from heeler.services.github.errors import Unavailable
from heeler.services.github.transport import Transport

RENEW_BEFORE = 300.0
"""Seconds before a token ends."""


class InstallationToken:
    """Safe to share between threads, of which one renews while the others wait."""

    def __init__(self, as_app: Transport, installation: int, now: Callable[[], float]) -> None:
        self._as_app = as_app
        self._installation = installation
        self._now = now
        self._lock = threading.Lock()
        self._token: str | None = None
        self._renew_at = 0.0

    def get(self) -> str:
        with self._lock:
            now = self._now()
            if self._token is None or now >= self._renew_at:
                try:
                    self._token, lasts = apps.new_token(self._as_app, self._installation)
                except Unavailable as error:
                    # Whatever became of this request, the one that needs the token was not sent.
                    raise Unavailable(str(error), error.status, sent=False) from None
                self._renew_at = now + lasts - RENEW_BEFORE
            return self._token

    def refused(self, token: str) -> None:
        """Another thread may have replaced it already."""
        with self._lock:
            if self._token == token:
                self._token = None
