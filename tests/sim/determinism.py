"""Takes from the interpreter all that could differ between two runs of one seed."""

import asyncio
import os
import random
import socket
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from unittest.mock import patch

from heeler.clients.llm import event_loop


@contextmanager
def deterministic(seed, clock, environ):
    """Randomness comes from the seed and time from `clock`. A thread's work is done at once, in place."""
    entropy = _entropy(seed)
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, environ, clear=True))
        for owner, name, value in [
            (os, "urandom", entropy),
            (random, "_urandom", entropy),  # what `secrets` draws on
            (time, "time", clock.now),
            (time, "monotonic", clock.now),
            (threading.Thread, "start", _start),
            (threading.Thread, "join", lambda *_, **__: None),
            (ThreadPoolExecutor, "submit", _submit),
            (event_loop, "start", _ask_in_place),
            (socket, "getaddrinfo", _no_network),
            (socket.socket, "connect", _no_network),
        ]:
            stack.enter_context(patch.object(owner, name, value))
        yield


def _entropy(seed):
    """Each module has a stream of its own, since some libraries draw once, when they are first used."""
    streams = {}

    def draw(size):
        frame = sys._getframe(1)
        while (module := frame.f_globals["__name__"]) in ("random", "secrets", "uuid"):
            frame = frame.f_back
        if module not in streams:
            streams[module] = random.Random(f"{module} {seed}")
        return streams[module].randbytes(size)

    return draw


def _start(thread):
    """A real thread would not see the event loop of the one that started it."""
    if thread.name == "heeler-lease":
        return  # without its renewals, slow work loses its lease, which is the harder case
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        copy_context().run(thread.run)
    finally:
        asyncio._set_running_loop(loop)


def _ask_in_place(request):
    """The models' own event loop never ends, so it cannot run in place. Each request gets one instead."""
    futures = []
    threading.Thread(target=lambda: futures.append(_ended(asyncio.run, request))).start()
    return futures[0]


def _submit(pool, work, /, *args, **options):
    return _ended(work, *args, **options)


def _ended(work, /, *args, **options):
    future = Future()
    try:
        future.set_result(copy_context().run(work, *args, **options))
    except Exception as error:
        future.set_exception(error)
    return future


def _no_network(*address, **_):
    """It ends the program, since a worker would catch a lesser error and try again."""
    raise SystemExit(f"A client went past the simulated wire, to {address}. See tests/sim/wire.py.")
