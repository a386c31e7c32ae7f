"""The keepalive's settings: the defaults, under the operator's file, under the repository's."""

import re
import tomllib
from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from heeler.core.durations import parse_duration
from heeler.core.errors import HeelerError, UsageError, did_you_mean
from heeler.core.text import decode
from heeler.core.validation import validate
from heeler.core.values import Json

Layer = dict[str, Json]
"""One settings file, as it was read."""

MAX_FILE_BYTES = 64 * 1024

BUILT_IN: Layer = {
    "agents": {
        "codex": {"mention": "@codex", "logins": ["chatgpt-codex-connector"]},
        "claude": {"mention": "@claude", "logins": ["claude"]},
        "copilot": {"mention": "@copilot", "logins": ["Copilot", "copilot-swe-agent"]},
    }
}


def _duration(value: object) -> timedelta:
    if not isinstance(value, str):
        raise ValueError('should be a duration in quotes, such as "30s", "10m" or "2h"')
    return parse_duration(value)


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) and name.strip() for name in value):
        raise ValueError('should be a list of names in quotes, such as ["one", "two"]')
    return tuple(name.strip() for name in value)


def _mention(value: str) -> str:
    if not value.isprintable() or "<" in value or len(value) > 200:
        raise ValueError('should be one short line with no markup, such as "@codex"')
    return value.strip()


def _dispatch(value: str) -> str:
    if not re.fullmatch(r"|repository|workflow:[\w.-]+", value.strip()):
        raise ValueError('should be "", "repository" or "workflow:<file>", such as "workflow:agent.yml"')
    return value.strip()


Duration = Annotated[timedelta, BeforeValidator(_duration)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Count = Annotated[int, Field(strict=True, ge=1, le=1_000)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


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


def read_layer(data: bytes, origin: str) -> Layer:
    """Reads the TOML. `combine` checks what it says."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{origin}: a settings file holds at most {MAX_FILE_BYTES // 1024} KB.")
    try:
        return tomllib.loads(decode(data, origin))
    except HeelerError as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{origin}: this is not valid TOML: {error}.") from None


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
    _check_table(layer, Settings.model_fields, "at the top level", origin)
    _check_table(layer.get("keepalive", {}), Rules.model_fields, "in [keepalive]", origin)
    agents = layer.get("agents", {})
    if not isinstance(agents, dict):
        raise UsageError(f"{origin}: write each agent as a table, such as [agents.codex].")
    for name, agent in agents.items():
        _check_table(agent, Agent.model_fields, f"in [agents.{name}]", origin)


def _check_table(table: object, known: Iterable[str], where: str, origin: str) -> None:
    if not isinstance(table, dict):
        raise UsageError(f"{origin}: there should be a table of settings {where}.")
    for key in table:
        if key not in known:
            raise UsageError(f'{origin}: unknown key "{key}" {where}.{did_you_mean(key, known)}')
