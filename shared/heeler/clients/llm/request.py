"""One streamed request through pydantic-ai's direct API, told in Heeler's own events and errors."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from heeler.clients.llm import errors
from heeler.clients.llm.connection import Connection, expect_reply
from heeler.clients.llm.conversation import calls_in, history
from heeler.clients.llm.shapes import Finish, Question, Text, Tool, Unshown, Usage
from heeler.clients.llm.stream import Emit
from heeler.clients.llm.tools import in_words, portable, wire_name


async def ask(connection: Connection, question: Question, emit: Emit) -> None:
    """Emits a Finish last, and only if the provider said that the answer had ended. Raises ModelError."""
    reply = expect_reply()
    try:
        async with model_request_stream(
            connection.model,
            history(question),
            model_settings=_settings(connection, question),
            model_request_parameters=_parameters(connection.model, question),
            instrument=False,
        ) as stream:
            reply.content_type = "event-stream"
            await _read(stream, emit)
        await _finish(stream.get(), question.model, emit)
    except errors.ModelError:
        raise
    except Exception as error:
        # The cause is left behind, because it holds the request and its key.
        raise _translated(error, question.model, connection, reply.content_type) from None


def _settings(connection: Connection, question: Question) -> ModelSettings:
    tuning = question.tuning.model_dump(mode="json", exclude_defaults=True)
    if "stop" in tuning:
        tuning["stop_sequences"] = tuning.pop("stop")
    return cast(ModelSettings, connection.settings | tuning)


def _parameters(model: Model, question: Question) -> ModelRequestParameters:
    tools: Sequence[Tool] = question.tools
    if not tools and question.provider == "bedrock":
        # Converse refuses a history with tool use unless there are tools, even when none is on offer now.
        used = dict.fromkeys(call.name for message in question.messages for call in message.tool_calls)
        tools = [Tool(name=name, description="No longer available. Do not call it.") for name in used]
    parameters = ModelRequestParameters(function_tools=[_definition(model, tool) for tool in tools])
    # The other providers can enforce only some schemas, and refuse the rest.
    can_enforce = question.provider == "openai" and model.profile.get("supports_json_schema_output")
    if question.output_schema is not None and can_enforce:
        parameters.output_mode = "native"
        parameters.output_object = OutputObjectDefinition(question.output_schema, name="answer", strict=False)
        parameters.prompted_output_template = False  # the messages already ask for it in words
    return parameters


def _definition(model: Model, tool: Tool) -> ToolDefinition:
    def defined(tool: Tool) -> ToolDefinition:
        return ToolDefinition(
            name=wire_name(tool.name),
            description=tool.description,
            parameters_json_schema=tool.parameters,
            strict=False,
        )

    try:
        definition = defined(portable(tool))
        # The library adapts each schema to the model. If that failed later, it would fail the whole request.
        model.customize_request_parameters(ModelRequestParameters(function_tools=[definition]))
    except (exceptions.UserError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return defined(in_words(tool))
    return definition


async def _read(stream: StreamedResponse, emit: Emit) -> None:
    counted = 0
    try:
        async for event in stream:
            if (piece := _piece(event)) is None:
                continue
            if stream.usage.input_tokens != counted:  # Anthropic counts the input before it answers
                counted = stream.usage.input_tokens
                await emit(Usage(input_tokens=counted, estimated=True))
            await emit(piece)
    except asyncio.CancelledError:
        _wake_reader(stream)
        await stream.cancel()
        raise
    except exceptions.ModelConnectionError:
        if stream.finish_reason is None:  # or else the answer is whole, and only its count was lost
            raise


def _wake_reader(stream: StreamedResponse) -> None:
    """Bedrock is read on a thread, and closing the response would wait for that thread's blocked read.

    The library shuts the socket down first, but cannot find it if the server said `Connection: close`.
    """
    if events := getattr(stream, "_event_stream", None):
        with suppress(OSError, ValueError, RuntimeError):  # it has closed by itself
            events._raw_stream.shutdown()


def _piece(event: ai.ModelResponseStreamEvent) -> Text | Unshown | None:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(text)) | ai.PartDeltaEvent(delta=ai.TextPartDelta(text)):
            return Text(text) if text else None
        case ai.PartStartEvent(part=ai.ThinkingPart() as thinking):
            return Unshown(thinking.content, is_thinking=True)
        case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta() as thought):
            return Unshown(thought.content_delta or "", is_thinking=True)
        case ai.PartStartEvent(part=ai.ToolCallPart() as call):
            return Unshown(f"{call.tool_name}{call.args or ''}")
        case ai.PartDeltaEvent(delta=ai.ToolCallPartDelta() as fragment):
            return Unshown(str(fragment.args_delta or ""))
    return None


async def _finish(response: ai.ModelResponse, model: str, emit: Emit) -> None:
    details = response.provider_details or {}
    reason = response.finish_reason or details.get("finish_reason")
    if reason is None:
        raise errors.cut(model)
    if reason == "error":
        raise errors.broke_off(model, details.get("finish_reason"))
    if isinstance(refusal := details.get("refusal"), str) and not response.text:
        await emit(Text(refusal))
    calls = tuple(calls_in(response, model))
    if reason == "tool_call" or (calls and reason == "stop"):
        reason = "tool_calls"
    usage = Usage(input_tokens=response.usage.input_tokens, output_tokens=response.usage.output_tokens)
    await emit(Finish(reason, calls, usage))


def _translated(
    error: Exception, model: str, connection: Connection, content_type: str | None
) -> errors.ModelError:
    match error:
        case exceptions.ModelAPIError(in_stream=True) if not isinstance(error, _NOT_THE_SERVERS_WORDS):
            return errors.broke_off(model, error.body or error.message, _fault_of(error))
        case exceptions.ModelHTTPError():
            return errors.refusal(model, error.status_code, error.body, error.retry_after)
        case exceptions.ModelTimeoutError():
            return errors.too_slow(model)
        case exceptions.ModelConnectionError() if content_type is None:
            return errors.unreachable(model, connection.setting)
        case _ if content_type is None:
            return _unsent(error, model)
        case _ if "event-stream" not in content_type:
            return errors.no_stream(model, content_type, connection.setting)
        case exceptions.ModelConnectionError() | exceptions.ModelEmptyResponseError():
            return errors.cut(model)
    return errors.garbled(model)


_NOT_THE_SERVERS_WORDS = (exceptions.ModelConnectionError, exceptions.UnexpectedModelBehavior)


def _fault_of(error: exceptions.ModelAPIError) -> errors.Fault:
    if isinstance(error, exceptions.ModelRateLimitError):
        return "rate_limit"
    return "bad_request" if isinstance(error, exceptions.ModelRequestRejectedError) else "server_error"


def _unsent(error: Exception, model: str) -> errors.ModelError:
    """For an error that came before any reply."""
    if model.startswith("bedrock:"):
        from botocore.exceptions import BotoCoreError, ParamValidationError

        for cause in (error, error.__cause__):
            if isinstance(cause, BotoCoreError) and not isinstance(cause, ParamValidationError):
                return errors.no_aws(cause)
    return errors.ModelError("bad_request", f"{model} cannot be asked this: {errors.quoted(error)}")
