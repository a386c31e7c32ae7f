"""Sets up pydantic-ai's model for a provider. No client retries, since the run decides about that."""

import os
from functools import lru_cache
from typing import Any

import httpx2

from heeler.clients.llm import errors
from heeler.clients.llm.connection import Connection, http_client
from heeler.clients.llm.environment import ModelEnvironment, checked_key, checked_url

_BEDROCK_READ_SECONDS = 900
"""Only a backstop: the caller hangs up at its own deadline."""


def connect(
    model: str, environment: ModelEnvironment, seconds: float, transport: httpx2.AsyncBaseTransport | None
) -> Connection:
    """Sends nothing yet. Raises ModelError if the provider is not set up."""
    provider, _, name = model.partition(":")
    if provider == "bedrock":
        return _bedrock(name)
    return _over_http(provider, name, environment, seconds, http_client(transport))


@lru_cache(maxsize=16)
def _over_http(
    provider: str, name: str, environment: ModelEnvironment, seconds: float, http: httpx2.AsyncClient
) -> Connection:
    """Setting one up takes milliseconds, which would delay every first token."""
    if provider == "anthropic":
        return _anthropic(name, environment, seconds, http)
    from heeler.clients.llm.openai import openai_connection

    return openai_connection(name, environment, seconds, http)


def _anthropic(
    name: str, environment: ModelEnvironment, seconds: float, http: httpx2.AsyncClient
) -> Connection:
    key = checked_key(environment.anthropic_api_key, "ANTHROPIC_API_KEY")
    if not key:
        raise errors.ModelError("not_configured", "An anthropic: model needs ANTHROPIC_API_KEY.")
    url = checked_url(environment.anthropic_base_url, "ANTHROPIC_BASE_URL")

    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=key,
        base_url=url or "https://api.anthropic.com",
        max_retries=0,
        timeout=seconds,
        http_client=http,
    )
    model = AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))
    return Connection(model, "ANTHROPIC_BASE_URL" if url else "the network")


def _bedrock(name: str) -> Connection:
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    client = _bedrock_client(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))
    model = BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=client))
    return Connection(model, "the network and the AWS region")


@lru_cache(maxsize=1)
def _bedrock_client(variables: frozenset[tuple[str, str]]) -> Any:
    """A client is slow to make, so it is kept until one of the AWS variables changes."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    config = Config(
        retries={"total_max_attempts": 1},
        connect_timeout=10,
        read_timeout=_BEDROCK_READ_SECONDS,
        max_pool_connections=32,
    )
    try:
        return boto3.Session().client("bedrock-runtime", config=config)
    except BotoCoreError as error:
        raise errors.no_aws(error) from None
