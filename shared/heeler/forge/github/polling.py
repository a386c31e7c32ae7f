"""Caches pull requests between polls, so that a poll does not have to request each one again.

A pull request's JSON includes its repository's, so a push to any branch changes the ETag of every pull
request. A poll only decides which runs to wake up. Runs and guards never see this cache.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from heeler.forge.errors import NotFound
from heeler.forge.github.limits.meter import Purpose
from heeler.forge.github.models import GitHubListedPull, GitHubPull
from heeler.forge.github.reader import THREADS_KEPT, Reader
from heeler.forge.github.rest.ports import Cache, Meter
from heeler.forge.github.rest.transport import Transport
from heeler.forge.models import Identity, MergeState

REFRESH = timedelta(minutes=10)


@dataclass
class _Known:
    pull: GitHubPull
    base_head: str | None
    at: datetime


@dataclass
class PollCache:
    """One repository's poll cache in this process. Losing it costs one request for each pull request."""

    pulls: dict[int, _Known] = field(default_factory=dict)


class PollReader(Reader):
    def __init__(
        self,
        transport: Transport,
        cache: Cache,
        meter: Meter,
        poll_cache: PollCache,
        logins: Identity | None,
    ) -> None:
        super().__init__(
            transport, cache, meter, ask_once=True, logins=logins, threads_kept=THREADS_KEPT[Purpose.POLL]
        )
        self._known = poll_cache.pulls
        self._listed: dict[int, GitHubListedPull] = {}

    def open_pulls(self, repo: str) -> list[GitHubListedPull]:
        listed = super().open_pulls(repo)
        self._listed = {pull.number: pull for pull in listed}
        for number in self._known.keys() - self._listed.keys():
            self._known.pop(number, None)
        return listed

    def pull(self, repo: str, number: int) -> GitHubPull:
        known, listed = self._known.get(number), self._listed.get(number)
        if known and listed and self._still_holds(repo, known, listed):
            self.pulls_kept.setdefault(number, True)
            return known.pull.model_copy(update={"updated_at": max(listed.updated_at, known.pull.updated_at)})
        self._known.pop(number, None)
        self.pulls_kept[number] = False
        pull = super().pull(repo, number)
        if pull.is_open and pull.merge_state is not MergeState.UNKNOWN:
            self._known[number] = _Known(pull, self._base_head(repo, pull), self.now)
        return pull

    def _still_holds(self, repo: str, known: _Known, listed: GitHubListedPull) -> bool:
        return (
            listed.digest == known.pull.digest
            and timedelta(0) <= self.now - known.at < REFRESH
            and self._base_head(repo, known.pull) == known.base_head
        )

    def _base_head(self, repo: str, pull: GitHubPull) -> str | None:
        try:
            return self.branch_head(repo, pull.base_ref)
        except NotFound:
            return None
