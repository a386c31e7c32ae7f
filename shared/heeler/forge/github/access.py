"""Hands out GitHub clients that share one set of connections, the stored replies and the budget."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial

from heeler.core.values import digest
from heeler.forge.github.credential import Credential, Credentials
from heeler.forge.github.credentials import checked_token
from heeler.forge.github.limits.budget import HOUR, lift_blocks
from heeler.forge.github.limits.limiter import Limiter
from heeler.forge.github.limits.meter import Purpose, RepoMeter
from heeler.forge.github.names import parse_api_url
from heeler.forge.github.polling import PollCache, PollReader
from heeler.forge.github.reader import THREADS_KEPT, Reader
from heeler.forge.github.rest.cache import TableCache
from heeler.forge.github.rest.ports import Meter
from heeler.forge.github.rest.transport import Transport
from heeler.forge.limits import Headroom, Sleep
from heeler.store.workspace import Workspace


class GitHubAccess:
    """Makes GitHub clients. It is long-lived and thread-safe, so make one for the whole process.

    `token` is first called for the first request, and then several times for each, so it must be cheap.
    `watched` gives the number of repositories that share a workspace's budget.
    """

    def __init__(
        self,
        api_url: str,
        token: Callable[[], str],
        watched: Callable[[Workspace], int],
        others: Credentials | None = None,
    ) -> None:
        """Use `token` for every repository for which `others` has no credential."""
        self._api_url = parse_api_url(api_url).geturl()
        self._token = token
        self._watched = watched
        self._others = others
        self._personal = Credential(Transport(api_url, token), self._token_id)
        self._lock = threading.Lock()
        self._limiters: dict[tuple[str, str], Limiter] = {}
        self.sleep: Sleep | None = None

    def require_token(self) -> None:
        """Raise UsageError if the operator has no token of their own."""
        self._token()

    def reader(
        self, workspace: Workspace, repo: str, *, ask_once: bool = False, purpose: Purpose = Purpose.WORK
    ) -> Reader:
        """Return a reader whose requests are charged to `repo`.

        For a guard, this raises HeldBack unless its write can follow.
        """
        credential = self._credential(workspace, repo)
        transport, meter = self._line(workspace, repo, credential, purpose)
        if purpose is Purpose.GUARD:
            meter.begin()
        cache = TableCache(workspace, self._api_url, credential.id, transport.token)
        return Reader(
            transport,
            cache,
            meter,
            ask_once=ask_once,
            trusts_counts=purpose is Purpose.SINGLE_PASS,
            logins=credential.logins,
            threads_kept=THREADS_KEPT[purpose],
        )

    def poll_reader(self, workspace: Workspace, repo: str, poll_cache: PollCache) -> Reader:
        """Return a reader for continuous polling only, as its pull request data may be ten minutes old."""
        credential = self._credential(workspace, repo)
        transport, meter = self._line(workspace, repo, credential, Purpose.POLL)
        cache = TableCache(workspace, self._api_url, credential.id, transport.token)
        return PollReader(transport, cache, meter, poll_cache, credential.logins)

    def headroom(self, workspace: Workspace, repo: str) -> Headroom:
        return self._limiter(workspace, self._credential(workspace, repo)).headroom(repo.lower())

    def wait_for_held_work(self, workspace: Workspace) -> bool:
        """Sleep until the work that a minute's limit has held back is due. Return False if there is none."""
        now = workspace.now()
        until = max((limiter.held_until for _, limiter in self._limiters_of(workspace)), default=now)
        if self.sleep is None or until <= now:
            return False
        self.sleep(until - now)
        return True

    def line(self, workspace: Workspace, repo: str) -> tuple[Transport, Meter]:
        """Return the transport and the meter that a Writer needs."""
        return self._line(workspace, repo, self._credential(workspace, repo), Purpose.WRITE)

    def instruction_line(self, workspace: Workspace, repo: str) -> tuple[Transport, Meter]:
        """Return a `line` for instructions. It may use another token, as some agents answer only people."""
        credential = self._others.for_instructions(workspace, repo) if self._others else None
        return self._line(workspace, repo, credential or self._personal, Purpose.WRITE)

    def used_in(self) -> set[str]:
        """Return the ids of the workspaces that may have spending to flush."""
        with self._lock:
            return {workspace for workspace, _ in self._limiters}

    def flush(self, workspace: Workspace) -> None:
        """Store any spending that is not stored yet. Call this after each piece of work."""
        for key, limiter in self._limiters_of(workspace):
            limiter.flush()
            with self._lock:
                if workspace.now() - limiter.used_at > HOUR:  # Otherwise replaced tokens would pile up.
                    self._limiters.pop(key, None)

    def unblock(self, workspace: Workspace) -> None:
        """Forget a block that GitHub imposed, so that the next request tries again. Spending is kept."""
        for _, limiter in self._limiters_of(workspace):
            limiter.forget_block()
        lift_blocks(workspace)

    def close(self) -> None:
        """Close the connections. This does not flush, since the store may be closed already."""
        self._personal.transport.close()

    def _token_id(self) -> str:
        return _id_of(self._api_url, self._token())

    def _credential(self, workspace: Workspace, repo: str) -> Credential:
        return (self._others.for_repo(workspace, repo) if self._others else None) or self._personal

    def _line(
        self, workspace: Workspace, repo: str, credential: Credential, purpose: Purpose
    ) -> tuple[Transport, RepoMeter]:
        limiter = partial(self._limiter, workspace, credential)
        return credential.transport, RepoMeter(limiter, repo, purpose, self.sleep)

    def _limiter(self, workspace: Workspace, credential: Credential) -> Limiter:
        token_id = credential.id()
        key = workspace.id, token_id
        with self._lock:
            if key not in self._limiters:
                self._limiters[key] = Limiter(workspace, token_id, self._watched)
            limiter = self._limiters[key]
            limiter.used_at = workspace.now()
            return limiter

    def _limiters_of(self, workspace: Workspace) -> list[tuple[tuple[str, str], Limiter]]:
        with self._lock:
            return [(key, limiter) for key, limiter in self._limiters.items() if key[0] == workspace.id]


@lru_cache(maxsize=1)
def _id_of(api_url: str, token: str) -> str:
    return digest([api_url, checked_token(token, "The GitHub token")])
