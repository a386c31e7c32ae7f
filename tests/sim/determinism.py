"""Takes from the interpreter all that could differ between two runs of one seed."""

import json
import os
import random
import socket
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from unittest.mock import patch

from heeler.core.confined import Confined

_MAX_REMEMBERED = 5000
_confined_call = Confined.call
_remembered = {}


@contextmanager
def deterministic(seed, clock, environ):
    """Randomness comes from the seed and time from `clock`. A thread's work is done at once, in place."""
    entropy = random.Random(f"entropy {seed}").randbytes
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, environ, clear=True))
        for owner, name, value in [
            (os, "urandom", entropy),
            (random, "_urandom", entropy),  # what `secrets` draws on
            (time, "time", clock.now),
            (time, "monotonic", clock.now),
            (threading.Thread, "start", lambda thread: copy_context().run(thread.run)),
            (ThreadPoolExecutor, "submit", _submit),
            (socket, "getaddrinfo", _no_network),
            (socket.socket, "connect", _no_network),
            (os, "fsync", lambda descriptor: None),
            (Confined, "call", _call_once),
        ]:
            stack.enter_context(patch.object(owner, name, value))
        yield


def _submit(pool, work, /, *args, **options):
    future = Future()
    try:
        future.set_result(copy_context().run(work, *args, **options))
    except Exception as error:
        future.set_exception(error)
    return future


def _no_network(*address, **_):
    """It ends the program, since a worker would catch a lesser error and try again."""
    raise SystemExit(f"A client went past the simulated wire, to {address}. See tests/sim/wire.py.")


def _call_once(confined, argument, *, seconds, answer=None):
    """Lua and templates are pure, so a child is asked only what no seed has asked it yet.

    `answer` gets the same questions in the same order either way, so no seed depends on an earlier one.
    """
    if len(_remembered) > _MAX_REMEMBERED:
        _remembered.clear()
    key, given = hash((confined, json.dumps(argument))), []
    while key in _remembered:
        is_result, text = _remembered[key]
        if is_result:
            return json.loads(text)
        given.append(answer(json.loads(text)))
        key = hash((key, json.dumps(given[-1])))
    raised = []

    def ask(question):
        nonlocal key
        if given:
            return given.pop(0)
        try:
            reply = None if raised else answer(question)
        except Exception as error:  # kept from `Confined`, which would stop a child that is slow to start
            raised.append(error)
            return None
        if not raised:
            _remembered[key] = False, json.dumps(question)
            key = hash((key, json.dumps(reply)))
        return reply

    try:
        result = _confined_call(confined, argument, seconds=seconds, answer=ask)
    finally:
        if raised:
            raise raised[0]
    _remembered[key] = True, json.dumps(result)
    return result
