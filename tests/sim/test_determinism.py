"""A seed is the whole story: nothing else decides what happens."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sim.command import main
from tests.sim.simulation import simulate

pytestmark = pytest.mark.sim

SEEDS = range(5)


@pytest.fixture(scope="module")
def outcomes():
    return [simulate(seed) for seed in SEEDS]


def digests_elsewhere(seeds, hash_seed):
    code = f"from tests.sim.simulation import simulate\nfor seed in {seeds}: print(simulate(seed).digest)"
    return subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split()


def test_another_process_plays_the_same_whatever_came_before(outcomes):
    """Backwards, so that the last seed is played there alone, and the first after all the others."""
    assert digests_elsewhere(SEEDS[::-1], hash_seed="1")[::-1] == [one.digest for one in outcomes]


def test_a_seed_plays_the_same_twice(outcomes):
    assert simulate(SEEDS[0]).trace == outcomes[0].trace


def test_seeds_differ(outcomes):
    assert len({one.digest for one in outcomes}) == len(SEEDS)


def test_two_jobs_come_to_the_same_totals(outcomes, capsys):
    assert main(["--seeds", "2", "--jobs", "2"]) == 0
    commits = sum(one.counts["commits"] for one in outcomes[:2])
    assert f" {commits:,}  commits\n" in capsys.readouterr().out
