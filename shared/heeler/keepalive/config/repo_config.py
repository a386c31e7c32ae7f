"""Reads the config that a repository's pull requests share: Heeler's login, settings and the template."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from heeler.agents.on_request import ON_REQUEST
from heeler.agents.profiles import BUILT_IN
from heeler.core.errors import HeelerError, UsageError
from heeler.core.parallel import SideBySide
from heeler.core.settings import Layer, read_layer
from heeler.core.text import NotText, decode
from heeler.forge.errors import UnreadableFile
from heeler.forge.models import Identity, Repository
from heeler.forge.names import GITHUB, RepoRef
from heeler.forge.port import RepoReader
from heeler.keepalive.config import labels
from heeler.keepalive.config.settings import Settings, combine, for_repo

CONFIG_PATH = ".github/heeler.toml"
TEMPLATE_PATH = ".github/templates/keepalive-instruction.md"
OPERATOR = "The operator's settings"

T = TypeVar("T")


class Watched(Protocol):
    """Names a repository, with the operator's settings for it. A `Watch` record fits this."""

    @property
    def repo(self) -> str: ...

    @property
    def settings(self) -> Layer: ...


@dataclass(frozen=True)
class RepoConfig:
    repo: str
    default_branch: str
    own_login: str
    settings: Settings
    config_fault: str | None
    """If this is set, `settings` holds the operator's settings, used only to find whom to notify."""
    template: str | None
    template_fault: str | None
    paused: bool
    operator: Settings
    """These are the settings without the repository's file. The caps on shared capacity come from them."""
    tip: str = ""
    """This is the commit of the default branch that the settings were read from."""
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, compare=False, repr=False)

    def once(self, key: Hashable, fetch: Callable[[], T]) -> T:
        """Fetch a value once and reuse it, so that the pull requests in a sweep share one request."""
        with self._lock:
            if key not in self._known:
                self._known[key] = fetch()
            known: T = self._known[key]
            return known

    def pool_of(self, agent: str) -> str:
        """Return the name of the agent whose capacity this agent uses.

        A repository cannot get more capacity by giving an agent another name.
        """
        ours, theirs = self.settings.agents.get(agent), self.operator.agents
        if ours is None or (agent in theirs and theirs[agent].mention == ours.mention):
            return agent
        summoned = (
            n for n, a in theirs.items() if a.mention and a.mention.casefold() in ours.mention.casefold()
        )
        return next(summoned, agent)

    def summons_in(self, text: str) -> str | None:
        """Return a mention of an agent from anywhere in the text, or None. Posting it would start a round."""
        mentions = (agent.mention for agent in self.settings.agents.values())
        return next((one for one in mentions if one and one.casefold() in text.casefold()), None)

    def opts_in(self, pull_labels: tuple[str, ...]) -> bool:
        return labels.matching(pull_labels, self.settings.keepalive.labels) is not None


def read_repo_config(reader: RepoReader, watch: Watched, *, kept: bool = False) -> RepoConfig:
    """With `kept`, the repository's name and labels may be as they were last read. Its files never are."""
    identity = reader.identity()
    repository = verified(reader, watch.repo, kept=kept)
    repo = repository.name
    with SideBySide() as calls:
        read_labels = partial(reader.labels, kept=True) if kept else calls.start(reader.labels)
        tip, its_labels = reader.branch_head(repository.default_branch), read_labels()
    settings, config_fault = _settings(reader, tip, operator := for_repo(watch.settings, repo))
    template, template_fault = _template(reader, tip)
    return RepoConfig(
        repo=repo,
        default_branch=repository.default_branch,
        own_login=identity.own,
        settings=_trusting(_without_foreign_logins(settings, repo), identity),
        config_fault=config_fault,
        template=template,
        template_fault=template_fault,
        paused=labels.matching(its_labels, [labels.REPOSITORY_PAUSE]) is not None,
        operator=combine(operator, origin=OPERATOR),
        tip=tip,
    )


def operator_settings_of(watch: Watched) -> Settings:
    """Return the repository's settings without its own file. This needs no request."""
    return combine(for_repo(watch.settings, watch.repo), origin=OPERATOR)


def verified(reader: RepoReader, repo: str, *, kept: bool = False) -> Repository:
    """Fetch the repository, and raise an error if it has moved.

    GitHub redirects an old name, but another repository may take that name at any time.
    """
    repository = reader.repository(kept=kept)
    if repository.name.lower() != repo.lower():
        raise HeelerError(f"{repo} has moved to {repository.name}. Watch it by that name.")
    return repository


def _without_foreign_logins(settings: Settings, repo: str) -> Settings:
    """Drop the built-in logins of agents and review bots on another forge. They name GitHub's accounts.

    Anywhere else a stranger could register one of those names.
    """
    if RepoRef.parse(repo).forge == GITHUB:
        return settings
    agents = {
        name: agent.model_copy(update={"logins": ()})
        for name, agent in settings.agents.items()
        if list(agent.logins) == (BUILT_IN | ON_REQUEST).get(name, {}).get("logins")
    }
    rules = settings.keepalive
    if "review_bots" not in rules.model_fields_set:
        rules = rules.model_copy(update={"review_bots": ()})
    return settings.model_copy(update={"agents": settings.agents | agents, "keepalive": rules})


def _trusting(settings: Settings, identity: Identity) -> Settings:
    """Trust the user account that instructions are posted as, so that its markers count as Heeler's."""
    if identity.instructs_as == identity.own:
        return settings
    rules = settings.keepalive.model_copy(
        update={"trusted_logins": (*settings.keepalive.trusted_logins, identity.instructs_as)}
    )
    return settings.model_copy(update={"keepalive": rules})


def _settings(reader: RepoReader, tip: str, operator: Layer) -> tuple[Settings, str | None]:
    layer: Layer = {}
    try:
        if (data := reader.file(CONFIG_PATH, tip)) is not None:
            layer = read_layer(data, CONFIG_PATH)
        return combine(operator, layer, origin=CONFIG_PATH), None
    except (UsageError, UnreadableFile) as fault:
        return _fallback(operator, layer), str(fault)


def _fallback(operator: Layer, broken: Layer) -> Settings:
    """Return the settings to use when the repository's file is broken.

    The file's opt-in labels are kept if possible, so that the right pull requests are notified.
    """
    try:
        return combine(operator, {"keepalive": {"labels": broken["keepalive"]["labels"]}}, origin=CONFIG_PATH)
    except (KeyError, TypeError, UsageError):
        return combine(operator, origin=OPERATOR)


def _template(reader: RepoReader, tip: str) -> tuple[str | None, str | None]:
    try:
        data = reader.file(TEMPLATE_PATH, tip)
        return None if data is None else decode(data, TEMPLATE_PATH), None
    except (NotText, UnreadableFile) as fault:
        return None, str(fault)
