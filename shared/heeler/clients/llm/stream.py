"""Reads a model's stream on the models' event loop, so that its caller can act while the model is silent."""

import asyncio
import queue
from collections.abc import Awaitable, Callable, Coroutine
from typing import Self

from heeler.clients.llm import event_loop
from heeler.clients.llm.answer import Answer
from heeler.clients.llm.errors import ModelError, cut
from heeler.clients.llm.shapes import Event, Finish, Question

MAX_ANSWER_BYTES = 1024 * 1024
_BACKLOG = 256
_ROOM_POLL_SECONDS = 0.005

Emit = Callable[[Event], Awaitable[None]]
Request = Callable[[Emit], Coroutine[None, None, None]]
"""Asks the model, and emits each event of its answer. Cancelling it closes the connection."""


class Stream:
    """Use it in a `with`. Leaving that closes the connection, whatever the server is doing."""

    def __init__(self, question: Question, request: Request) -> None:
        self.answer = Answer(question)
        self.ended = False
        self._model = question.model
        self._request = request
        self._arrived: queue.SimpleQueue[Event | Exception | None] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        self._reading = event_loop.start(self._read())
        return self

    def __exit__(self, *_: object) -> None:
        self._reading.cancel()

    def next(self, seconds: float) -> str:
        """Takes in one event, if one comes in time, and returns the text in it. Raises ModelError."""
        try:
            event = self._arrived.get(timeout=max(seconds, 0))
        except queue.Empty:
            return ""
        if event is None or isinstance(event, Exception):
            self.ended = True
            raise event or cut(self._model)
        text = self.answer.add(event)
        if self.answer.size > MAX_ANSWER_BYTES:
            raise ModelError("bad_request", f"The answer of {self._model} is over 1 MB. Set max_tokens.")
        if self.answer.is_too_long:
            self.answer.add(Finish("length"))
        self.ended = self.answer.finish is not None
        return text

    async def _read(self) -> None:
        try:
            await self._request(self._put)
        except Exception as error:
            await self._put(error)
        await self._put(None)

    async def _put(self, event: Event | Exception | None) -> None:
        while self._arrived.qsize() >= _BACKLOG:
            await asyncio.sleep(_ROOM_POLL_SECONDS)
        self._arrived.put(event)
