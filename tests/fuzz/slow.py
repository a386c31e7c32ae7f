"""Looks for input that makes a reader slow. Coverage does not lead a fuzzer there: repetition does."""

import random
import time
from typing import NamedTuple

MOST_SECONDS = 5
_TRIAL_CHARS = 4_000
_FINALISTS = 4


class Shape(NamedTuple):
    """`unit` is repeated between `head` and `tail`. With a `line` length, all of that is repeated too."""

    head: str
    unit: str
    tail: str
    line: int | None

    def text(self, size):
        room = (self.line or size) - len(self.head) - len(self.tail)
        once = self.head + self.unit * max(1, room // len(self.unit)) + self.tail
        return (f"{once}\n" * (size // len(once)) if self.line else once)[:size]


def slowest(reader, seconds):
    """Tries shapes at a small size for that long, and the worst of them at the largest size allowed."""

    def words(least, most):
        return "".join(random.choices(reader.WORDS, k=random.randint(least, most)))

    reader.read(reader.SEEDS[0])  # whatever it sets up once is not timed
    costs, until = {}, time.monotonic() + seconds
    while time.monotonic() < until:
        shape = Shape(words(0, 1), words(1, 3), words(0, 1), random.choice([None, 1_900]))
        costs[shape] = _cost(reader, shape.text(_TRIAL_CHARS))
    finalists = sorted(costs, key=costs.get)[-_FINALISTS:]
    return max(((_at_most(reader, shape), shape) for shape in finalists), key=lambda found: found[0])


def _at_most(reader, shape):
    """Grows the input by steps, so that one that would take hours is given up."""
    size = _TRIAL_CHARS
    while True:
        size = min(4 * size, reader.LONGEST)
        cost = _cost(reader, shape.text(size))
        if size == reader.LONGEST or cost > MOST_SECONDS:
            return cost


def _cost(reader, text):
    started = time.process_time()
    reader.read(text)
    return time.process_time() - started
