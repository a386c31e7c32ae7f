"""The keepalive's settings: the defaults, under the operator's file, under the repository's."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from heeler.core.errors import HeelerError, UsageError, did_you_mean
from heeler.core.settings import Duration, Layer, Names, Section, check_keys, check_table
from heeler.core.validation import validate

BUILT_IN: Layer = {
    "agents": {
        "codex": {"mention": "@codex", "logins": ["chatgpt-codex-connector"]},
        "claude": {"mention": "@claude", "logins": ["claude[bot]"]},
        "copilot": {"mention": "@copilot", "logins": ["Copilot", "copilot-swe-agent[bot]"]},
    }
}


def _mention(value: str) -> str:
    if not value.isprintable() or "<" in value or len(value) > 200:
        raise ValueError('should be one short line with no markup, such as "@codex"')
    return value.strip()


def _dispatch(value: str) -> str:
    if not re.fullmatch(r"|repository|workflow:[\w.-]+", value.strip()):
        raise ValueError('should be "", "repository" or "workflow:<file>", such as "workflow:agent.yml"')
    return value.strip()


Count = Annotated[int, Field(strict=True, ge=1, le=1_000)]


class Agent(Section):
    mention: Annotated[str, AfterValidator(_mention)] = ""
    logins: Names = ()
    dispatch: Annotated[str, AfterValidator(_dispatch)] = ""

    @model_validator(mode="after")
    def _can_be_started(self) -> Self:
        if "mention" not in self.model_fields_set and not self.dispatch:
            raise ValueError("needs a mention or a dispatch, or nothing would start it")
        return self


class Rules(Section):
    labels: Names = ("agents:keepalive",)
    agent: Annotated[str, AfterValidator(lambda name: name.strip().lower())] = "codex"
    poll: Duration = timedelta(minutes=1)
    idle: Duration = timedelta(minutes=10)
    repeat: Duration = timedelta(minutes=30)
    round_timeout: Duration = timedelta(minutes=90)
    max_rounds: Count = 5
    max_rounds_ceiling: Count = 25
    failure_threshold: Count = 3
    ci: Literal["required", "none"] = "required"
    ci_grace: Duration = timedelta(minutes=10)
    ci_timeout: Duration = timedelta(hours=2)
    trusted_logins: Names = ()


class Settings(Section):
    keepalive: Rules = Rules()
    agents: dict[str, Agent]


def combine(*layers: Layer, origin: str) -> Settings:
    """Later layers win, key by key. A fault is laid to `origin`, the last of them."""
    merged = BUILT_IN
    for layer in layers:
        _check_keys(layer, origin)
        agents = {name.lower(): agent for name, agent in layer.get("agents", {}).items()}
        merged = _over(merged, {**layer, "agents": agents})
    try:
        settings = validate(Settings, merged, origin)
    except HeelerError as error:
        raise UsageError(str(error)) from None
    if (name := settings.keepalive.agent) not in settings.agents:
        nearest = did_you_mean(name, settings.agents)
        raise UsageError(f"{origin}: keepalive.agent: there is no [agents.{name}].{nearest}")
    return settings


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
    agents = layer.get("agents", {})
    if not isinstance(agents, dict):
        raise UsageError(f"{origin}: write each agent as a table, such as [agents.codex].")
    check_keys(dict[str, Agent], agents, "agents", origin)


def keepalive_part(layer: Layer) -> Layer:
    """Of the operator's file, which has other features' sections too."""
    return {name: table for name, table in layer.items() if name in Settings.model_fields}
