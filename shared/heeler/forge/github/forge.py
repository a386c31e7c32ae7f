"""GitHub as a forge."""

import base64
from collections.abc import Callable, Sequence
from urllib.parse import SplitResult, urlsplit

from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.core.logs import keep_secret
from heeler.forge.errors import ForgeError, NotFound
from heeler.forge.github.access import GitHubAccess
from heeler.forge.github.app.records import all_covered, covering, registration_of
from heeler.forge.github.credentials import web_host
from heeler.forge.github.limits.meter import Purpose
from heeler.forge.github.models import OwnedRepository
from heeler.forge.github.polling import PollCache
from heeler.forge.github.recent import CaughtUpReader
from heeler.forge.github.repo_reader import GitHubReader
from heeler.forge.github.repo_writer import GitHubWriter
from heeler.forge.limits import Headroom, Sleep
from heeler.forge.models import GitRemote, ListedRepository
from heeler.forge.names import RepoRef, is_named
from heeler.forge.port import Freshness
from heeler.store.workspace import Workspace

_PURPOSES = {
    Freshness.FRESH: Purpose.WORK,
    Freshness.GUARD: Purpose.GUARD,
    Freshness.SWEEP: Purpose.SWEEP,
    Freshness.FEED: Purpose.SWEEP,
}


class GitHubForge:
    title = "GitHub"
    capabilities = GitHubReader.capabilities

    def __init__(
        self, access: GitHubAccess, sync_installations: Callable[[Workspace], Sequence[str]]
    ) -> None:
        """`sync_installations` records where the App is installed now, and returns any problems."""
        self._access = access
        self._sync_installations = sync_installations
        self._poll_caches: dict[tuple[str, str], PollCache] = {}

    def connect(self, workspace: Workspace, repo: RepoRef) -> None:
        """Use the App if it is installed on the repository, and otherwise the operator's token."""
        if covering(workspace, repo.path):
            return None
        if (app := registration_of(workspace)) is None:
            return self._access.require_token()
        problems = self._sync_installations(workspace)  # It may have been installed a moment ago.
        if covering(workspace, repo.path):
            return None
        try:
            self._access.require_token()
        except UsageError:
            remedy = problems[0] if problems else f"Install it at {app.url}/installations/new"
            message = f"The App does not reach {repo}, and there is no personal token. {remedy}"
            raise UsageError(message) from None

    def reader(
        self, workspace: Workspace, repo: RepoRef, freshness: Freshness = Freshness.FRESH
    ) -> GitHubReader:
        if freshness is Freshness.POLL:
            cache = self._poll_caches.setdefault((workspace.id, repo.path.lower()), PollCache())
            rest = self._access.poll_reader(workspace, repo.path, cache)
            return GitHubReader(rest, repo.path, workspace.now)  # It leads to no write, so it needs no table.
        purpose = _PURPOSES[freshness]
        ask_once = purpose is Purpose.SWEEP
        if freshness is Freshness.SWEEP and self._access.sleep:
            purpose = Purpose.SINGLE_PASS
        rest = self._access.reader(workspace, repo.path, ask_once=ask_once, purpose=purpose)
        return CaughtUpReader(rest, repo.path, workspace)

    def writer(self, workspace: Workspace, repo: RepoRef) -> GitHubWriter:
        return GitHubWriter(self._access, workspace, repo.path)

    def repositories(self, workspace: Workspace, star: RepoRef) -> list[ListedRepository]:
        """Where the App is installed, they are those that it reaches."""
        if covered := [one.repo for one in all_covered(workspace) if is_named(one.repo, [star.path])]:
            return [ListedRepository(name=name, is_open=True) for name in covered]
        rest, today = self._access.reader(workspace, star.path), as_datetime(workspace.now()).date()

        def is_open(repo: OwnedRepository) -> bool:
            try:
                branch = repo.unproven_branch
                return repo.is_open and (branch is None or bool(rest.branch_head(repo.name, branch)))
            except NotFound:
                return False

        listed = rest.repositories(star.path.partition("/")[0], today.isoformat())
        return [ListedRepository(name=one.name, is_open=is_open(one)) for one in listed]

    def git_remote(self, workspace: Workspace, repo: RepoRef) -> GitRemote:
        """An App's token lasts less than an hour, so ask again for each fetch or push."""
        url = self.reader(workspace, repo).repository().clone_url
        if not url.startswith(("https://", "http://", "file://", "/")):
            raise ForgeError(f"GitHub gives no usable clone URL for {repo}.")
        transport, _ = self._access.line(workspace, repo.path)
        if not _belongs_to(url, transport.api):
            return GitRemote(url, "")
        basic = base64.b64encode(f"x-access-token:{transport.token()}".encode()).decode()
        keep_secret(basic)
        return GitRemote(url, f"Basic {basic}")

    def headroom(self, workspace: Workspace, repo: RepoRef) -> Headroom:
        return self._access.headroom(workspace, repo.path)

    def wait_with(self, sleep: Sleep) -> None:
        self._access.sleep = sleep

    def wait_for_held_work(self, workspace: Workspace) -> bool:
        return self._access.wait_for_held_work(workspace)

    def unblock(self, workspace: Workspace) -> None:
        self._access.unblock(workspace)

    def flush(self, workspace: Workspace) -> None:
        for id in self._access.used_in():
            self._access.flush(workspace.other(id))

    def close(self) -> None:
        self._access.close()


def _belongs_to(clone_url: str, api: SplitResult) -> bool:
    """Return whether the URL is on the API's own server. No other server may get the token."""
    try:
        url = urlsplit(clone_url)
        origin = url.scheme, url.username, url.hostname, url.port
    except ValueError:
        return False
    return origin == (api.scheme, None, web_host(api.geturl()), api.port)
