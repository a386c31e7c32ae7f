"""One Gitea or Forgejo server."""

import json
import re
from collections.abc import Callable

import httpx2

from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.core.logs import keep_secret
from heeler.core.lru import Lru
from heeler.core.text import clean
from heeler.forge.errors import BadToken, NotFound
from heeler.forge.gitea.api import Api, route
from heeler.forge.gitea.conflicts import MergeStates
from heeler.forge.gitea.reader import GiteaReader
from heeler.forge.gitea.reads import Reads
from heeler.forge.gitea.shapes import understood
from heeler.forge.gitea.writer import GiteaWriter
from heeler.forge.limits import Headroom, Sleep
from heeler.forge.models import GitRemote, ListedRepository
from heeler.forge.names import RepoRef
from heeler.forge.port import Freshness, RepoReader, RepoWriter
from heeler.forge.settings import ForgeSettings
from heeler.store.workspace import Workspace

_FITS_A_HEADER = re.compile(r"[!-~]+")


class GiteaForge:
    """Implements `Forge`. `credential` returns a variable's value, or raises UsageError with the remedy."""

    capabilities = GiteaReader.capabilities

    def __init__(
        self,
        settings: ForgeSettings,
        credential: Callable[[str], str],
        transport: httpx2.BaseTransport | None = None,
    ) -> None:
        self.settings = settings
        self._credential = credential
        self._api = Api(settings, self._token, transport)
        self._logins: Lru[str] = Lru(1)
        self._merge_states = MergeStates()
        self._templates: dict[RepoRef, tuple[str, list[str]]] = {}

    @property
    def title(self) -> str:
        return self._api.title

    def connect(self, workspace: Workspace, repo: RepoRef) -> None:
        self._token()

    def reader(
        self, workspace: Workspace, repo: RepoRef, freshness: Freshness = Freshness.FRESH
    ) -> RepoReader:
        once = freshness in (Freshness.SWEEP, Freshness.FEED, Freshness.POLL)
        reads = Reads(self._api, repo, as_datetime(workspace.now()), once=once)
        return GiteaReader(reads, self._login, self._merge_states, self._templates)

    def writer(self, workspace: Workspace, repo: RepoRef) -> RepoWriter:
        return GiteaWriter(Reads(self._api, repo, as_datetime(workspace.now())))

    @understood()
    def repositories(self, workspace: Workspace, star: RepoRef) -> list[ListedRepository]:
        """The route for users serves organisations too, and needs no scope for them."""
        reads = Reads(self._api, star, as_datetime(workspace.now()))
        try:
            listed = list(reads.each_at(route("users", star.path.partition("/")[0], "repos"), None, {}))
        except NotFound:
            return []
        return [
            ListedRepository(
                name=str(RepoRef(star.forge, raw["full_name"])),
                is_open=raw["permissions"]["push"]
                and raw["has_pull_requests"]
                and not (raw["archived"] or raw["empty"] or raw["mirror"]),
            )
            for raw in listed
        ]

    def git_remote(self, workspace: Workspace, repo: RepoRef) -> GitRemote:
        return GitRemote(f"{self.settings.url}/{repo.path}.git", f"token {self._token()}")

    def headroom(self, workspace: Workspace, repo: RepoRef) -> Headroom:
        """Gitea has no rate limit."""
        return Headroom()

    def wait_with(self, sleep: Sleep) -> None:
        """Nothing ever has to wait."""

    def wait_for_held_work(self, workspace: Workspace) -> bool:
        return False

    def unblock(self, workspace: Workspace) -> None:
        """No rate limit is remembered, so there is none to forget."""

    def flush(self, workspace: Workspace) -> None:
        """Nothing is counted, so there is nothing to store."""

    def close(self) -> None:
        self._api.close()

    def _token(self) -> str:
        """HTTP libraries quote a header that they refuse, so this refuses a bad token first."""
        name = self.settings.token_env
        token = clean(self._credential(name)).strip()
        if not token:
            raise UsageError(f"{name} is empty. Set it to a token for {self.settings.url}.")
        keep_secret(token)
        if not _FITS_A_HEADER.fullmatch(token):
            raise BadToken(f"{name} holds a space or another character that no token has. Copy it again.")
        return token

    @understood()
    def _login(self) -> str:
        token = self._token()
        if (login := self._logins.get(token)) is None:
            login = str(json.loads(self._api.call("GET", "/user").body)["login"])
            self._logins.put(token, login)
        return login
