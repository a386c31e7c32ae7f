"""Defines the keepalive's settings.

The operator's file overrides the defaults, and the repository's file overrides both.
"""

import pickle
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from heeler.agents.on_request import ON_REQUEST
from heeler.agents.profiles import BUILT_IN, LOCAL_KEYS, Agent, Count
from heeler.agents.settings import RunnerSettings
from heeler.core.errors import HeelerError, UsageError, did_you_mean
from heeler.core.lru import Lru
from heeler.core.settings import Duration, Layer, Names, Section, check_keys, check_table
from heeler.core.validation import validate
from heeler.forge.names import REPO_PATTERN
from heeler.keepalive.config.hours import checked_hours, checked_zone
from heeler.keepalive.verdict.patches import DEFAULT_PROTECTED_PATHS, checked_patterns

REVIEW_BOTS = (
    "coderabbitai[bot]",
    "copilot-pull-request-reviewer[bot]",
    "Copilot",
    "chatgpt-codex-connector[bot]",
    "cursor[bot]",
    "gemini-code-assist[bot]",
    "claude[bot]",
)
"""These are accounts on GitHub. Copilot's reviewer appears under two logins."""

AGENTS_OWN_CHECKS = (
    "claude",
    "claude code",
    "claude*review",
    "codex",
    "codex*review",
    "copilot",
    "copilot*review",
    "copilot-pull-request-reviewer",
    "dynamic/copilot*",
    "coderabbit",
    "cursor bugbot*",
    "gemini*review",
    "greptile review",
    "sourcery review",
)
"""These patterns are narrow, so that they leave in a project's own tests, such as "claude-sdk-tests"."""


@dataclass(frozen=True)
class Caps:
    concurrent: int | None
    daily: int | None

    @property
    def bind(self) -> bool:
        return self.concurrent is not None or self.daily is not None


class Rules(Section):
    labels: Names = ("agents:keepalive",)
    agent: Annotated[str, AfterValidator(lambda name: name.strip().lower())] = "codex"
    fallback: Annotated[Names, AfterValidator(lambda names: tuple(name.lower() for name in names))] = ()
    poll: Duration = timedelta(minutes=1)
    idle: Duration = timedelta(minutes=10)
    repeat: Duration = timedelta(minutes=30)
    round_timeout: Duration = timedelta(minutes=90)
    max_rounds: Count = 5
    max_rounds_ceiling: Count = 25
    max_cost: Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)] | None = None
    failure_threshold: Count = 3
    ci: Literal["required", "none"] = "required"
    ci_grace: Duration = timedelta(minutes=10)
    ci_timeout: Duration = timedelta(hours=2)
    ignore_checks: Names = AGENTS_OWN_CHECKS
    required_checks: Names = ()
    trusted_logins: Names = ()
    review_bots: Names = REVIEW_BOTS
    max_review_rounds: Annotated[int, Field(strict=True, ge=0, le=1_000)] = 2
    protected_paths: Annotated[Names, AfterValidator(checked_patterns)] = DEFAULT_PROTECTED_PATHS
    publish_verdict: StrictBool = False
    auto_merge: StrictBool = False
    rerun_failed: StrictBool = True
    sync: Literal["required", "always", "never"] = "required"
    hours: Annotated[Names, AfterValidator(checked_hours)] = ()
    timezone: Annotated[str, AfterValidator(checked_zone)] = "UTC"
    condition: Annotated[str, Field(max_length=2_000), AfterValidator(str.strip)] = ""
    max_concurrent: Annotated[Count | None, BeforeValidator(lambda cap: None if cap == "none" else cap)] = 5
    max_daily_rounds: Count | None = None
    verify: Names = ()
    verify_timeout: Duration = timedelta(minutes=20)


class OwnRules(Section):
    """Holds the rules that the operator can set for one repository, under `[repositories."OWNER/REPO"]`."""

    agent: str | None = None
    verify: Names | None = None
    ci: Literal["required", "none"] | None = None


class Settings(Section):
    keepalive: Rules = Rules()
    agents: dict[str, Agent]
    runner: RunnerSettings = RunnerSettings()
    repositories: dict[str, OwnRules] = {}  # noqa: RUF012 - pydantic copies it

    def agents_for(self, repo: str) -> list[str]:
        """Name the agents that can take a pull request of that repository."""
        return [name for name, agent in self.agents.items() if not agent.is_local or self.runner.allows(repo)]

    def caps_of(self, name: str, *, one_runner: bool = False) -> Caps:
        """Return the agent's own caps. A cap that it does not set comes from `[keepalive]`."""
        rules, agent = self.keepalive, self.agents.get(name)
        concurrent, daily = (agent.max_concurrent, agent.max_daily_rounds) if agent else (None, None)
        concurrent = concurrent or rules.max_concurrent
        if agent and agent.is_local and (one_runner or not agent.max_concurrent):
            # A round that waits for the runner would use up its time, so it is not started.
            # A stack may have many runners, and there the agent's own cap says how much they take.
            concurrent = min(concurrent or self.runner.max_concurrent, self.runner.max_concurrent)
        return Caps(concurrent, daily or rules.max_daily_rounds)


_combined: Lru[Settings] = Lru(64)
"""Every evaluation combines its repository's layers, and they seldom change."""


def combine(operator: Layer, repository: Layer | None = None, *, origin: str) -> Settings:
    """Merge the defaults and the layers, the later winning key by key. Errors name `origin`."""
    key = pickle.dumps((operator, repository or {}))  # unlike JSON or repr, it takes all that TOML can hold
    if (settings := _combined.get(key)) is None:
        settings = _combine(operator, repository, origin)
        _combined.put(key, settings)
    return settings


def _combine(operator: Layer, repository: Layer | None, origin: str) -> Settings:
    merged: Layer = {"agents": BUILT_IN}
    for layer in (operator, repository or {}):
        _check_keys(layer, origin)
        if layer is repository:
            _refuse_operator_keys(layer, origin)
        agents = {name.lower(): agent for name, agent in layer.get("agents", {}).items()}
        merged["agents"] = merged["agents"] | _requested(layer.get("keepalive", {}), agents, merged["agents"])
        merged = _over(_without_replaced(merged, agents), {**layer, "agents": agents})
    try:
        settings = validate(Settings, merged, origin)
    except HeelerError as error:
        raise UsageError(str(error)) from None
    ours, theirs = operator.get("keepalive", {}).get("max_cost"), settings.keepalive.max_cost
    if ours and theirs and theirs > ours:
        raise UsageError(f"{origin}: max_cost may not be above the operator's, which is {ours}.")
    rules = settings.keepalive
    for key, name in (("agent", rules.agent), *(("fallback", name) for name in rules.fallback)):
        if name not in settings.agents:
            nearest = did_you_mean(name, [*settings.agents, *ON_REQUEST])
            raise UsageError(f"{origin}: keepalive.{key}: there is no [agents.{name}].{nearest}")
    for name, agent in settings.agents.items():
        if agent.is_local and not re.fullmatch(r"\w[\w.-]{0,39}", name):
            raise UsageError(f"{origin}: name a local agent with up to 40 letters, digits and dashes.")
    for repo, own in settings.repositories.items():
        if not re.fullmatch(REPO_PATTERN, repo):
            raise UsageError(f'{origin}: name a repository\'s table as in [repositories."OWNER/REPO"].')
        if own.agent is not None and (name := own.agent.strip().lower()) not in {
            *settings.agents,
            *ON_REQUEST,
        }:
            nearest = did_you_mean(name, [*settings.agents, *ON_REQUEST])
            raise UsageError(f'{origin}: [repositories."{repo}"]: there is no [agents.{name}].{nearest}')
    return settings


def for_repo(operator: Layer, repo: str) -> Layer:
    """Return the operator's settings as they apply to one repository, with its own table in `[keepalive]`."""
    layer = {name: table for name, table in operator.items() if name != "repositories"}
    for name, own in operator.get("repositories", {}).items():
        if name.lower() == repo.lower():
            layer = _over(layer, {"keepalive": own})
    return layer


def _refuse_operator_keys(layer: Layer, origin: str) -> None:
    """Whoever can change a repository must not choose what runs on the operator's machine, or what merges."""
    found = [f"[{name}]" for name in ("runner", "repositories") if name in layer]
    found += ["auto_merge"] if "auto_merge" in layer.get("keepalive", {}) else []
    for name, agent in layer.get("agents", {}).items():
        found += [f"{key} in [agents.{name}]" for key in LOCAL_KEYS if key in agent]
    if found:
        raise UsageError(f"{origin}: only the operator's settings may hold {found[0]}. Move it there.")


def _requested(rules: Layer, agents: Layer, known: Layer) -> Layer:
    """Return the profiles that a layer turns on by naming them. One with its own way to start needs none."""
    fallback = rules.get("fallback")
    names = [rules.get("agent"), *(fallback if isinstance(fallback, list) else ()), *agents]
    return {
        name: ON_REQUEST[name]
        for name in (str(one).strip().lower() for one in names)
        if name in ON_REQUEST and name not in known
        if not agents.get(name, {}).keys() & {"mention", "dispatch", "command"}
    }


def _without_replaced(merged: Layer, agents: Layer) -> Layer:
    """A hosted agent that is given the name of a built-in local one takes its place."""
    hosted = {name for name, agent in agents.items() if agent.keys() & {"mention", "dispatch"}}
    kept = {
        name: agent
        for name, agent in merged["agents"].items()
        if not (name in hosted and "command" in agent and agent is BUILT_IN.get(name))
    }
    return merged | {"agents": kept}


def _over(base: Layer, layer: Layer) -> Layer:
    return base | {
        key: _over(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in layer.items()
    }


def _check_keys(layer: Layer, origin: str) -> None:
    for key, value in layer.items():
        if key in Rules.model_fields and not isinstance(value, dict):
            raise UsageError(f'{origin}: the key "{key}" belongs under [keepalive].')
    check_table(layer, Settings.model_fields, "at the top level", origin)
    check_keys(Rules, layer.get("keepalive", {}), "keepalive", origin)
    check_keys(RunnerSettings, layer.get("runner", {}), "runner", origin)
    check_keys(dict[str, OwnRules], layer.get("repositories", {}), "repositories", origin)
    agents = layer.get("agents", {})
    if not isinstance(agents, dict):
        raise UsageError(f"{origin}: write each agent as a table, such as [agents.codex].")
    check_keys(dict[str, Agent], agents, "agents", origin)


def keepalive_part(layer: Layer) -> Layer:
    """Return the keepalive's sections of the operator's file, which also has sections for other features."""
    return {name: table for name, table in layer.items() if name in Settings.model_fields}
