"""Hands out GitHub clients that share one set of connections, the stored replies and the budget."""

import threading
from collections.abc import Callable
from functools import partial

from heeler.core.values import digest
from heeler.keepalive.github.budget import HOUR, lift_blocks
from heeler.keepalive.github.cache import TableCache
from heeler.keepalive.github.meter import RepoMeter, Tally
from heeler.keepalive.github.pace import Pace
from heeler.keepalive.github.polling import PollReader, Recollection
from heeler.services.github.credentials import checked_token
from heeler.services.github.names import parse_api_url
from heeler.services.github.ports import Meter
from heeler.services.github.reader import Reader
from heeler.services.github.transport import Transport
from heeler.store.workspace import Workspace


class GitHubAccess:
    """Long-lived and thread-safe: make one for the process.

    `token` is first called for the first request, and then several times for each, so it must be cheap.
    `watched` gives the number of repositories that share a workspace's budget.
    """

    def __init__(self, api_url: str, token: Callable[[], str], watched: Callable[[Workspace], int]) -> None:
        self._api_url = parse_api_url(api_url).geturl()
        self._token = token
        self._watched = watched
        self._transport = Transport(api_url, token)
        self._lock = threading.Lock()
        self._tallies: dict[tuple[str, str], Tally] = {}

    def reader(self, workspace: Workspace, repo: str, *, ask_once: bool = False) -> Reader:
        """Its requests are charged to `repo`."""
        transport, meter = self.line(workspace, repo)
        return Reader(
            transport, TableCache(workspace, self._api_url, self._token_id), meter, ask_once=ask_once
        )

    def poll_reader(self, workspace: Workspace, repo: str, recollection: Recollection) -> Reader:
        """For continuous polling alone, since what it says of a pull request may be ten minutes old."""
        transport, meter = self.line(workspace, repo)
        return PollReader(
            transport, TableCache(workspace, self._api_url, self._token_id), meter, recollection
        )

    def poll_wait(self, workspace: Workspace) -> float:
        """Seconds until a poll may start another look. From the first call on, all requests are paced."""
        tally = self._tally(workspace)
        with self._lock:
            pace = tally.pace = tally.pace or Pace()
        return pace.poll_wait(workspace.now())

    def line(self, workspace: Workspace, repo: str) -> tuple[Transport, Meter]:
        """What a Writer is made of."""
        return self._transport, RepoMeter(partial(self._tally, workspace), repo.lower())

    def flush(self, workspace: Workspace) -> None:
        """Stores the spending that is not stored yet, if any. Call it after each piece of work."""
        for key, tally in self._tallies_of(workspace):
            tally.flush()
            with self._lock:
                if workspace.now() - tally.used_at > HOUR:  # Or replaced tokens would pile up.
                    self._tallies.pop(key, None)

    def unblock(self, workspace: Workspace) -> None:
        """Forgets a block that GitHub imposed, so that the next request probes. Spending stays."""
        for _, tally in self._tallies_of(workspace):
            tally.forget_block()
        lift_blocks(workspace)

    def close(self) -> None:
        """Hangs up. It does not flush, since the store may be closed already."""
        self._transport.close()

    def _token_id(self) -> str:
        return digest([self._api_url, checked_token(self._token(), "The GitHub token")])

    def _tally(self, workspace: Workspace) -> Tally:
        token_id = self._token_id()
        key = workspace.id, token_id
        with self._lock:
            if key not in self._tallies:
                self._tallies[key] = Tally(workspace, token_id, self._watched)
            tally = self._tallies[key]
            tally.used_at = workspace.now()
            return tally

    def _tallies_of(self, workspace: Workspace) -> list[tuple[tuple[str, str], Tally]]:
        with self._lock:
            return [(key, tally) for key, tally in self._tallies.items() if key[0] == workspace.id]
