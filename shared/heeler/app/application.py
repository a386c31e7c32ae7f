"""What every handler is given. It is cheap to make: the engine and its libraries load on first use."""

import os
import threading
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from heeler.app.storage import audit_key
from heeler.core.environment import Environment
from heeler.core.logs import keep_secret
from heeler.keepalive.wakes import record_notice
from heeler.services.github.credentials import checked_token, find_token
from heeler.services.github.webhooks import Notice
from heeler.store.workspace import Backends, Workspace

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class App:
    """Safe to share between threads."""

    def __init__(
        self,
        backends: Backends,
        environment: Environment,
        *,
        places: Collection[str] | None = None,
        observer: Callable[[Any], None] | None = None,
    ) -> None:
        """With `places`, work that belongs anywhere else is left for another process."""
        self.backends = backends
        self.environment = environment
        self.workspace = Workspace(backends)
        self.places = places
        self.observer = observer
        self.audit_key = cache(partial(audit_key, environment.home))
        self._engine: Engine | None = None
        self._engine_lock = threading.Lock()
        self._token: str | None = None
        self._token_lock = threading.Lock()
        for secret in (environment.github_token, environment.webhook_secret):
            if secret:
                keep_secret(secret.get_secret_value())

    def receive(self, notice: Notice) -> bool:
        """Records that there is cause to look again. False if the repository is not watched."""
        return record_notice(self.workspace, notice)

    @property
    def engine(self) -> "Engine":
        with self._engine_lock:
            if self._engine is None:
                from heeler.app.engine import Engine

                self._engine = Engine(self)
            return self._engine

    def token(self) -> str:
        """The GitHub token. It is looked for until it is found, and no sooner than it is needed."""
        with self._token_lock:
            if self._token is None:
                if given := self.environment.github_token:
                    self._token = checked_token(given.get_secret_value(), "The GitHub token")
                else:
                    self._token = find_token(os.environ, self.environment.github_api_url)
                keep_secret(self._token)
            return self._token

    def close(self) -> None:
        """The back ends stay open: they belong to whoever opened them."""
        with self._engine_lock:
            engine, self._engine = self._engine, None
        if engine is not None:
            engine.close()
