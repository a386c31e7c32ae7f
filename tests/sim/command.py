"""Simulates the whole system from many seeds, or replays one, and says what came of it."""

import argparse
import gc
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

from tests.sim.mix import FAULTS, mix_of
from tests.sim.simulation import simulate

_REPORT_EVERY = 50


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m tests.sim", description="Simulates Heeler under faults.")
    parser.add_argument("--seeds", type=_positive, default=200, metavar="N", help="how many (200)")
    parser.add_argument("--from", type=int, default=0, dest="first", metavar="K", help="the first (0)")
    parser.add_argument("--jobs", type=_positive, default=1, metavar="J", help="processes (1)")
    parser.add_argument("--seed", type=int, metavar="S", help="replay this one, and print its trace")
    parser.add_argument("--crowded", action="store_true", help="six pull requests and eight requests a seed")
    given = parser.parse_args(arguments)
    if given.seed is not None:
        return _replay(given.seed, given.crowded)
    return _explore(range(given.first, given.first + given.seeds), given.jobs, given.crowded)


def _positive(text):
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("should be a whole number, 1 or more")
    return int(text)


def _replay(seed, crowded):
    outcome = simulate(seed, crowded)
    _say(mix_of(seed, crowded), *(f"{number:5} {line}" for number, line in enumerate(outcome.trace)))
    _say(f"Trace digest: {outcome.digest}")
    _say(*_breaches(outcome) if outcome.breaches else [f"Seed {seed} passed."])
    return int(bool(outcome.breaches))


def _explore(seeds, jobs, crowded):
    totals = Counter({f"fault: {name}": 0 for faults in FAULTS.values() for name in faults})
    failed, started = [], time.monotonic()
    with ExitStack() as stack:
        each = stack.enter_context(ProcessPoolExecutor(jobs, get_context("spawn"))).map if jobs > 1 else map
        for at in range(0, len(seeds), _REPORT_EVERY):
            batch = seeds[at : at + _REPORT_EVERY]
            for outcome in each(partial(_without_trace, crowded=crowded), batch):
                totals.update(outcome.counts)
                if outcome.breaches:
                    failed.append(_command(outcome.seed, crowded))
                    _say(*_breaches(outcome), f"  Replay it: {failed[-1]}")
            took = time.monotonic() - started
            _say(f"{at + len(batch):,} of {len(seeds):,} seeds, {len(failed)} failed, {took:.0f} s")
    for group in ("", "write", "fault"):
        rows = sorted((name, n) for name, n in totals.items() if name.rpartition(": ")[0] == group)
        _say("", *(f"{number:10,}  {name}" for name, number in rows))
    _say("", f"Seeds {seeds[0]} to {seeds[-1]}: {len(failed) or 'none'} failed.", *failed)
    return int(bool(failed))


def _without_trace(seed, crowded):
    """A world is one large cycle. Collecting it once, at its end, is cheaper than all along."""
    gc.disable()
    outcome = replace(simulate(seed, crowded), trace=[])
    gc.enable()
    gc.collect(0 if seed % _REPORT_EVERY else 2)
    return outcome


def _breaches(outcome):
    found = [f"  {name}: {one}" for name, breaches in outcome.breaches.items() for one in breaches[:3]]
    return [f"Seed {outcome.seed} FAILED.", *found]


def _command(seed, crowded):
    return f"{os.path.relpath(sys.executable)} -m tests.sim --seed {seed}{' --crowded' * crowded}"


def _say(*lines):
    print(*lines, sep="\n", flush=True)  # noqa: T201
