"""Runs one turn of an agent: greet it, open a session, send the prompt, and wait for the end."""

import asyncio
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heeler.agents.acp.models import (
    AgentProcess,
    Event,
    Failure,
    FailureKind,
    Limits,
    PermissionRequest,
    Secrets,
    TurnFailed,
    TurnResult,
)
from heeler.agents.acp.pipes import Pipes
from heeler.agents.acp.refusals import refusal_in
from heeler.agents.acp.transcript import Transcript, field, text_field
from heeler.core.logs import masked
from heeler.core.text import clip

_VERSION = 1
_GREETING = {
    "protocolVersion": _VERSION,
    "clientCapabilities": {
        "fs": {"readTextFile": False, "writeTextFile": False},
        "terminal": False,
        "session": {"notices": {}},  # or else Codex mixes its warnings into its messages
    },
}
_POLL_SECONDS = 0.05
_EXIT_SECONDS = 1
_QUOTE_CHARS = 1_000
_MOST_ID_CHARS = 500


@dataclass(frozen=True)
class Turn:
    """What to ask of an agent, and where to report.

    `on_event` and `on_session` run on the thread of `run_turn` and should return quickly. `permit` runs on
    a thread of its own, so it may wait for a person. An error in any of them ends the turn and is raised.
    """

    prompt: str
    folder: Path
    timeout: float
    session_id: str | None = None
    cancel: threading.Event | None = None
    on_event: Callable[[Event], object] = lambda event: None
    on_session: Callable[[str], object] = lambda session_id: None
    on_answer: Callable[[TurnResult], object] = lambda result: None
    """This gets the result as soon as the agent has ended its turn, while its program may still run."""
    permit: Callable[[PermissionRequest], bool] = lambda request: True
    secrets: Secrets = tuple
    limits: Limits = Limits()  # noqa: RUF009  (it is frozen)


def run_turn(process: AgentProcess, turn: Turn) -> TurnResult:
    """Run the turn and stop the process, whatever happens. A fault of the agent is returned, not raised."""
    try:
        return asyncio.run(_Client(process, turn).run())
    finally:
        process.stop()


class _Client:
    """Heeler's side of the conversation.

    It reads the few fields that it needs from plain JSON. The library's typed client would drop a whole
    update for one unknown value, and would write the agent's text to the log each time.
    """

    def __init__(self, process: AgentProcess, turn: Turn) -> None:
        from acp.connection import Connection  # slow to import, and most commands never need it

        self._process = process
        self._turn = turn
        self._pipes = Pipes(turn.limits)
        self._transcript = Transcript(turn.on_event, turn.limits, turn.secrets)
        self._connection = Connection(self._handle, self._pipes, listening=False)
        self._session_id: str | None = None
        self._resumed = self._prompted = False
        self._callback_error: Exception | None = None

    async def run(self) -> TurnResult:
        self._cancelled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        await self._pipes.open(self._process)
        self._connection.start_listening()
        conversation = asyncio.create_task(self._converse())
        stop_reason = failure = None
        try:
            stop_reason = await self._supervise(conversation)
            if not self._callback_error:
                self._turn.on_answer(self._result(stop_reason, None))
            await self._let_exit()
        except TurnFailed as error:
            failure = await self._explain(error.failure)
        finally:
            await self._connection.close()
            conversation.cancel()
            await asyncio.gather(conversation, return_exceptions=True)
        if self._callback_error:
            raise self._callback_error
        return self._result(stop_reason, failure)

    def _result(self, stop_reason: str | None, failure: Failure | None) -> TurnResult:
        transcript = self._transcript
        transcript.finish()
        return TurnResult(
            stop_reason, failure, transcript.last_message, self._session_id, self._resumed, transcript.usage
        )

    async def _supervise(self, conversation: asyncio.Task[str]) -> str:
        turn, started = self._turn, time.monotonic()
        while not conversation.done():
            waited = time.monotonic() - started
            if self._pipes.broken:
                raise self._pipes.broken
            if self._callback_error or (turn.cancel and turn.cancel.is_set()):
                await self._cancel(conversation)
                return "cancelled"
            if not self._prompted and waited > min(turn.limits.start_seconds, turn.timeout):
                kind = FailureKind.PROTOCOL if self._pipes.last_stray_line else FailureKind.TIMEOUT
                raise TurnFailed(kind, f"The agent opened no ACP session in {waited:.0f} s.")
            if waited > turn.timeout:
                await self._cancel(conversation)
                raise TurnFailed(FailureKind.TIMEOUT, f"The agent did not finish in {turn.timeout:g} s.")
            # A child of the agent may hold the pipes open after the agent itself has gone.
            exited = self._process.poll() is not None
            await asyncio.wait([conversation], timeout=_EXIT_SECONDS if exited else _POLL_SECONDS)
            if exited and not conversation.done():
                raise self._disconnected()
        return conversation.result()

    async def _let_exit(self) -> None:
        """An agent may save the end of its session after it answers, so it must not be killed at once."""
        self._pipes.close_stdin()
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    async def _cancel(self, conversation: asyncio.Task[str]) -> None:
        self._cancelled.set_result(None)
        if self._prompted:
            with suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(self._turn.limits.grace_seconds):
                    await self._connection.send_notification(
                        "session/cancel", {"sessionId": self._session_id}
                    )
                    await asyncio.wait([conversation])

    async def _converse(self) -> str:
        greeting = await self._ask("initialize", _GREETING)
        if field(greeting, "protocolVersion") != _VERSION:
            raise TurnFailed(FailureKind.PROTOCOL, f"The agent does not speak version {_VERSION} of ACP.")
        self._transcript.meet(greeting)
        self._session_id = await self._open_session(bool(field(greeting, "agentCapabilities", "loadSession")))
        self._turn.on_session(self._session_id)
        self._prompted = True
        prompt = [{"type": "text", "text": self._turn.prompt}]
        answer = await self._ask("session/prompt", {"sessionId": self._session_id, "prompt": prompt})
        self._transcript.add_tokens(field(answer, "usage"))
        if not (stop_reason := text_field(answer, "stopReason")):
            raise TurnFailed(FailureKind.PROTOCOL, "The agent ended its turn without a stop reason.")
        if self._transcript.ended_in_error:
            self._transcript.finish()
            said = _quote(self._transcript.last_message)
            raise TurnFailed(
                refusal_in(said) or FailureKind.ERROR, f"The agent's turn ended in an error: {said}"
            )
        return clip(stop_reason, 100)

    async def _open_session(self, can_load: bool) -> str:
        place = {"cwd": str(self._turn.folder), "mcpServers": []}
        if can_load and (last := self._turn.session_id):
            try:
                await self._ask("session/load", {"sessionId": last, **place})
            except TurnFailed as error:
                if error.failure.kind is not FailureKind.ERROR:
                    raise
                self._transcript.report(
                    Event("notice", "The last session did not load, so a new one begins.")
                )
            else:
                self._resumed = True
                return last
        session_id = text_field(await self._ask("session/new", place), "sessionId")
        if not 0 < len(session_id) <= _MOST_ID_CHARS:
            raise TurnFailed(FailureKind.PROTOCOL, "The agent gave its session no usable id.")
        return session_id

    async def _ask(self, method: str, params: dict[str, Any]) -> Any:
        from acp import RequestError

        try:
            return await self._connection.send_request(method, params)
        except ConnectionError:
            raise self._disconnected() from None
        except RequestError as error:
            said = _quote(f"{error} {json.dumps(error.data)}" if error.data else str(error))
            kind = refusal_in(said, error.code) or FailureKind.ERROR
            raise TurnFailed(kind, f"The agent answered {method} with an error: {said}") from None

    def _disconnected(self) -> TurnFailed:
        return self._pipes.broken or TurnFailed(FailureKind.EXITED, "The agent closed its output too early.")

    async def _explain(self, failure: Failure) -> Failure:
        """Add the exit status and the agent's last output, where the cause alone would not help."""
        kind, cause = failure.kind, failure.cause
        if kind not in (FailureKind.EXITED, FailureKind.PROTOCOL, FailureKind.TIMEOUT):
            return failure
        if kind is FailureKind.EXITED:
            with suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS):
                    while (status := self._process.poll()) is None:
                        await asyncio.sleep(_POLL_SECONDS)
                    cause = f"The agent exited with status {status} before its turn ended."
                    await asyncio.wait([self._pipes.stderr_reader])
        stray = _quote(self._pipes.last_stray_line.decode(errors="replace"))
        stderr = masked(self._pipes.stderr_tail.decode(errors="replace")).strip()[-_QUOTE_CHARS:]
        if kind is FailureKind.EXITED and not self._prompted:
            kind = refusal_in(f"{stray}\n{stderr}") or kind
        if stray:
            cause += f"\nIt wrote this, which is not ACP: {stray}"
        if stderr:
            cause += f"\nIts stderr ends with: {stderr}"
        return Failure(kind, cause)

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        from acp import RequestError

        try:
            if is_notification:
                # What comes before the prompt is the replayed history of a loaded session.
                ours = self._prompted and field(params, "sessionId") == self._session_id
                if ours and method == "session/update":
                    self._transcript.add(field(params, "update"))
                return None
            if method == "session/request_permission":
                return {"outcome": await self._decide(params)}
        except Exception as error:  # the library would only log it, and go on
            self._callback_error = error
            return None
        raise RequestError.method_not_found(method)

    async def _decide(self, params: Any) -> dict[str, str]:
        request = self._transcript.request_for(field(params, "toolCall"))
        if not self._cancelled.done():
            allowed = _on_a_thread(lambda: self._turn.permit(request))
            either: list[asyncio.Future[Any]] = [allowed, self._cancelled]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._cancelled.done():
            return {"outcome": "cancelled"}
        # "Once" comes first, because "always" makes some agents write a settings file into the checkout.
        wanted = ("allow_once", "allow_always") if allowed.result() else ("reject_once", "reject_always")
        options = field(params, "options")
        for kind in wanted:
            for option in options if isinstance(options, list) else []:
                if field(option, "kind") == kind:
                    return {"outcome": "selected", "optionId": text_field(option, "optionId")}
        return {"outcome": "cancelled"}


def _on_a_thread(ask: Callable[[], bool]) -> asyncio.Future[bool]:
    """Unlike `asyncio.to_thread`, this lets the turn end while the function still waits."""
    answer: Future[bool] = Future()

    def work() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(ask())
            except Exception as error:
                answer.set_exception(error)

    threading.Thread(target=work, name="agent-permission", daemon=True).start()
    return asyncio.wrap_future(answer)


def _quote(text: str) -> str:
    return clip(masked(text).strip(), _QUOTE_CHARS).encode(errors="replace").decode()
