"""What every handler is given. It is cheap to make: the engine and its libraries load on first use."""

import threading
from collections.abc import Callable, Container, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from heeler.core.environment import Environment
from heeler.forge.delivery import Delivery
from heeler.forge.github.app.records import WEBHOOK_SECRET, registration_of
from heeler.forge.workspaces import workspace_of
from heeler.host.host_secrets import HomeSecrets, HostSecrets
from heeler.keepalive.events.feeds import mark_delivered
from heeler.keepalive.loop.wakes import WakePace, is_echo, record_notice
from heeler.store.workspace import Backends, Workspace

if TYPE_CHECKING:
    from heeler.access.secrets import Secrets
    from heeler.access.service import Access
    from heeler.approvals.service import Oversight
    from heeler.assistant.service import Assistant
    from heeler.engine.engine import Engine
    from heeler.github_app.plugin import GitHubAppPlugin
    from heeler.host.forge_directory import ForgeDirectory
    from heeler.host.wiring import Features
    from heeler.keepalive.service import Keepalive
    from heeler.notify.service import Notify
    from heeler.prompts.service import Prompts
    from heeler.workbench.service import Workbench


class App:
    """Safe to share between threads."""

    def __init__(
        self,
        backends: Backends,
        environment: Environment,
        *,
        secrets: HostSecrets | None = None,
        places: Container[str] | None = None,
        observer: Callable[[Any], None] | None = None,
        is_stack: bool = False,
    ) -> None:
        """With `places`, work that belongs anywhere else is left for another process.

        `is_stack` says that the store is on AWS, so the skills in this machine's home are not copied to it.
        """
        self.backends = backends
        self.environment = environment
        self.workspace = Workspace(backends)
        self.places = places
        self.observer = observer
        self._is_stack = is_stack
        self.secrets = secrets or HomeSecrets(environment)
        self.audit_key = cache(self.secrets.audit_key)
        self._wake_pace = WakePace()
        self._features: Features | None = None
        self._features_lock = threading.Lock()

    def receive(self, notice: Delivery) -> bool:
        """Records that there is cause to look again. False if the repository is not watched."""
        return record_notice(workspace_of(self.workspace, notice.repo), notice, self._wake_pace)

    def pass_to_trees(self, notice: Delivery) -> bool:
        """Records that there may be new events. False if no tree listens for that repository's."""
        return not is_echo(notice) and mark_delivered(workspace_of(self.workspace, notice.repo), notice)

    def webhook_secrets(self) -> Iterator[str]:
        """The host's, then the App's, which is decrypted only if it is asked for."""
        if secret := self.secrets.webhook_secret():
            yield secret
        if registration_of(self.workspace):
            from heeler.host.secrets import secrets_of

            if secret := secrets_of(self).get(self.workspace, WEBHOOK_SECRET):
                yield secret

    @cached_property
    def forge_directory(self) -> "ForgeDirectory":
        from heeler.host.forge_directory import ForgeDirectory

        default_file, github_api_url = self.environment.home / "heeler.toml", self.environment.github_api_url
        return ForgeDirectory(self.workspace, default_file, self.secrets.credential, github_api_url)

    @property
    def features(self) -> "Features":
        with self._features_lock:
            if self._features is None:
                from heeler.host.wiring import Features

                self._features = Features(
                    self.workspace,
                    self.backends,
                    self.environment,
                    host_secrets=self.secrets,
                    secrets=self.stored_secrets,
                    audit_key=self.audit_key,
                    places=self.places,
                    observer=self.observer,
                    is_stack=self._is_stack,
                    forge_directory=self.forge_directory,
                )
            return self._features

    @property
    def engine(self) -> "Engine":
        return self.features.engine

    @cached_property
    def keepalive(self) -> "Keepalive":
        from heeler.keepalive.service import Keepalive

        return Keepalive(lambda: self.features.keepalive.live)

    @property
    def github_app(self) -> "GitHubAppPlugin":
        return self.features.github_app

    @property
    def assistant(self) -> "Assistant":
        return self.features.assistant.service

    @property
    def prompts(self) -> "Prompts":
        return self.features.prompts.service

    @property
    def stored_secrets(self) -> "Secrets":
        """The workspaces' encrypted secrets. `secrets` holds those that the host gives Heeler."""
        from heeler.host.secrets import secrets_of

        return secrets_of(self)

    @cached_property
    def access(self) -> "Access":
        from heeler.access.service import Access

        return Access()

    @cached_property
    def approvals(self) -> "Oversight":
        from heeler.approvals.service import Oversight

        return Oversight(lambda: self.engine, self.audit_key)

    @property
    def workbench(self) -> "Workbench":
        return self.features.workbench

    @property
    def notify(self) -> "Notify":
        return self.features.notify

    def token(self) -> str:
        """The GitHub token. It is looked for no sooner than it is needed."""
        return self.secrets.github_token()

    def close(self) -> None:
        """The back ends stay open: they belong to whoever opened them."""
        with self._features_lock:
            features, self._features = self._features, None
        if features is not None:
            features.engine.close()
