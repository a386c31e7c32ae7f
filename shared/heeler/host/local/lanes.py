"""Hands queue messages to their lane's function, as Lambda's event source mapping does."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue

from heeler.host.app import App
from heeler.host.handlers import hints
from heeler.host.local.triggers import queue_event
from heeler.store.queue import MAX_RECEIVE, Lane, Received

Admit = Callable[[Received], bool]
"""Asked before a message is handled. One that is not admitted is dropped."""

_RECEIVES_PER_TURN = 20


def _invoke(app: App, lane: Lane, messages: Sequence[Received]) -> set[str]:
    """Returns the receipts of those that failed."""
    answer = hints.handle(app, queue_event(messages))
    return {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}


class InlineLanes:
    """One batch after another, in the caller's thread and in the queue's order."""

    def __init__(self, app: App, admit: Admit) -> None:
        self._app = app
        self._admit = admit
        self.failures = 0

    def turn(self, wait: float) -> bool:
        """False if there was nothing to do. There is never anything to wait for."""
        queue, busy = self._app.backends.queue, False
        for lane in Lane:
            if messages := queue.receive(lane):
                admitted = list(filter(self._admit, messages))
                failed = _invoke(self._app, lane, admitted)
                queue.acknowledge(lane, [receipt for _, receipt in messages if receipt not in failed])
                self.failures += len(failed)
                busy = True
        return busy

    def finish(self, within: float) -> None:
        """Nothing is ever left in flight."""


class ThreadedLanes:
    """Each message in a thread of its own, up to `workers` in each lane, so slow work holds up no other.

    The runner's lane gets more threads if `[runner] max_concurrent` asks for them.
    Only one thread may call it. For each record, at most one message is in flight and one more waits.
    """

    def __init__(self, app: App, workers: int, admit: Admit = lambda _: True) -> None:
        self._app = app
        self._workers = workers
        self._admit = admit
        self._waiting: dict[Lane, dict[str, Received]] = {lane: {} for lane in Lane}
        self._flying: dict[Lane, set[str]] = {lane: set() for lane in Lane}
        self._landed: SimpleQueue[tuple[Lane, Received, set[str] | BaseException]] = SimpleQueue()
        self.failures = 0

    def turn(self, wait: float) -> bool:
        """Starts what it can, and waits that long for something to end. False if there was nothing to do."""
        received = [self._take_in(lane) for lane in Lane]
        for lane in Lane:
            self._start(lane)
        if not self._in_flight():
            return any(received)
        self._collect(wait)
        return True

    def finish(self, within: float) -> None:
        """Work that takes longer is abandoned. Its lease runs out, as after a crash."""
        deadline = time.monotonic() + within
        while self._in_flight() and (left := deadline - time.monotonic()) > 0:
            with suppress(Exception):  # its message stays in the queue
                self._collect(left)

    def _in_flight(self) -> bool:
        return any(self._flying.values())

    def _take_in(self, lane: Lane) -> bool:
        """Even when the lane is full: each sweep hints again at all that waits, and that must not pile up."""
        queue, waiting = self._app.backends.queue, self._waiting[lane]
        received: list[Received] = []
        for _ in range(_RECEIVES_PER_TURN):
            received += (batch := queue.receive(lane))
            if len(batch) < MAX_RECEIVE:
                break
        spare = []
        for message in received:
            if message.body in waiting or not self._admit(message):
                spare.append(message.receipt)
            else:
                waiting[message.body] = message
        queue.acknowledge(lane, spare)
        return bool(received)

    def _start(self, lane: Lane) -> None:
        waiting, flying = self._waiting[lane], self._flying[lane]
        ready = (body for body in waiting if body not in flying)
        workers = self._workers
        if lane is Lane.RUNNER and waiting and len(flying) >= workers:
            workers = max(workers, self._app.features.runner.max_concurrent)
        for body in list(islice(ready, max(0, workers - len(flying)))):
            # A daemon, so that a request that hangs cannot keep the process from ending.
            threading.Thread(
                target=self._work, args=(lane, waiting.pop(body)), name=f"heeler-{lane}", daemon=True
            ).start()
            flying.add(body)

    def _work(self, lane: Lane, message: Received) -> None:
        try:
            self._landed.put((lane, message, _invoke(self._app, lane, [message])))
        except BaseException as error:
            self._landed.put((lane, message, error))

    def _collect(self, wait: float) -> None:
        """Raises here what a function raised in its thread."""
        done: defaultdict[Lane, list[str]] = defaultdict(list)
        try:
            with suppress(Empty):
                while True:
                    lane, message, outcome = self._landed.get(timeout=wait)
                    wait = 0
                    self._flying[lane].discard(message.body)
                    if isinstance(outcome, BaseException):
                        raise outcome
                    if outcome:
                        self.failures += 1
                    else:
                        done[lane].append(message.receipt)
        finally:
            for lane, receipts in done.items():
                self._app.backends.queue.acknowledge(lane, receipts)
