"""The `openai:` models: Responses at OpenAI itself, and chat completions at OPENAI_BASE_URL."""

from collections.abc import AsyncIterator, Sequence

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from heeler.clients.llm import errors, event_loop
from heeler.clients.llm.connection import Connection
from heeler.clients.llm.environment import ModelEnvironment, checked_key, checked_url


def openai_connection(
    name: str, environment: ModelEnvironment, seconds: float, http: httpx2.AsyncClient
) -> Connection:
    key = checked_key(environment.openai_api_key, "OPENAI_API_KEY")
    url = checked_url(environment.openai_base_url, "OPENAI_BASE_URL")
    if not key and not url:
        raise errors.ModelError(
            "not_configured",
            "An openai: model needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.",
        )
    client = openai.AsyncOpenAI(
        api_key=key or "none",
        base_url=url or "https://api.openai.com/v1",
        max_retries=0,
        timeout=seconds,
        http_client=http,
    )
    if url:
        return Connection(_chat_model(name, client), "OPENAI_BASE_URL")
    model = OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
    # Responses keeps every conversation at OpenAI unless it is told not to.
    return Connection(model, "the network", {"openai_store": False})


def _chat_model(name: str, client: openai.AsyncOpenAI) -> OpenAIChatModel:
    profile = OpenAIModelProfile(
        # Without this, a stream that was cut would pass for a whole answer.
        openai_chat_streaming_requires_finish_reason=True,
        # Some servers send the totals in every chunk, and they must not be added up.
        openai_chat_streaming_repeats_usage_totals=True,
        # OpenAI's newer models refuse `max_tokens`, and some other servers know only that name.
        openai_chat_supports_max_completion_tokens=client.base_url.host == "api.openai.com",
        # A proxy may lift this limit of OpenAI's, so the server decides.
        openai_chat_function_tools_require_reasoning_off=False,
        supports_json_schema_output=True,
    )
    if client.base_url.host == "openrouter.ai":  # it has a field of its own for thought signatures
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=profile)
    return _ChatModel(name, provider=OpenAIProvider(openai_client=client), profile=profile)


class _Chunks(OpenAIStreamedResponse):
    """Some servers give every tool call the same index, or none. A new id then starts the next call."""

    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        open_calls: dict[int, tuple[int, str | None]] = {}
        count = 0
        async for chunk in super().validate_chunks():
            delta = chunk.choices[0].delta if chunk.choices else None
            for call in (delta.tool_calls if delta else None) or ():
                known = open_calls.get(call.index)
                if known is None or (call.id and known[1] and call.id != known[1]):
                    known = open_calls[call.index] = (count, call.id)
                    count += 1
                elif call.id and call.function:
                    call.function.name = None if known[1] else call.function.name  # a repeat of the name
                call.index = known[0]
            yield chunk


class _ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Chunks


def embed(connection: Connection, model: str, texts: Sequence[str]) -> tuple[list[list[float]], int | None]:
    """Returns a vector for each text, and the tokens that the server counted."""
    assert isinstance(connection.model, OpenAIChatModel | OpenAIResponsesModel)
    embeddings, name = connection.model.client.embeddings, model.partition(":")[2]
    request = embeddings.create(model=name, input=list(texts), encoding_format="float")
    # The causes are left behind, because they hold the request and its key.
    try:
        reply = event_loop.start(request).result()
        rows = sorted(reply.data, key=lambda row: row.index)
        vectors = [[float(number) for number in row.embedding] for row in rows]
        tokens = reply.usage.prompt_tokens if reply.usage else None
    except openai.APIStatusError as error:
        raise errors.refusal(model, error.status_code, error.body, None) from None
    except openai.APITimeoutError:
        raise errors.too_slow(model) from None
    except openai.APIConnectionError:
        raise errors.unreachable(model, connection.setting) from None
    except (openai.APIError, ValueError, TypeError, AttributeError):
        raise errors.garbled(model) from None
    if len(vectors) != len(texts):
        raise errors.garbled(model)
    return vectors, tokens
