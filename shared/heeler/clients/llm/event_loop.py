"""The one event loop on which models are asked. Connections belong to a loop, so this lets them be reused."""

import asyncio
import math
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_STARTING = threading.Lock()


def start(request: Coroutine[None, None, T]) -> Future[T]:
    """Cancelling the future cancels the request. It shares the loop with others, so it must never block."""
    with _STARTING:
        loop = _running_loop()
    return asyncio.run_coroutine_threadsafe(request, loop)


@cache
def _running_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_until_complete, args=(_serve(),), name="models", daemon=True).start()
    return loop


async def _serve() -> None:
    """anyio keeps its worker threads for as long as the loop's first task lasts, so this one never ends."""
    from anyio.to_thread import current_default_thread_limiter

    # Each Bedrock stream holds a thread while it is silent. With anyio's limit of 40, the next would wait.
    current_default_thread_limiter().total_tokens = math.inf
    await asyncio.Event().wait()
