"""The simulation can fail: without any one safeguard, the matching invariant is breached."""

import pytest

from tests.sim import safeguards
from tests.sim.command import main
from tests.sim.simulation import simulate

pytestmark = pytest.mark.sim

WITHIN = 200


@pytest.mark.parametrize(("without", "invariant"), safeguards.CAUGHT_BY.items())
def test_a_missing_safeguard_is_caught(without, invariant):
    with without():
        caught = next((one for one in map(simulate, range(WITHIN)) if invariant in one.breaches), None)
    assert caught, f"{WITHIN} seeds did not notice."
    assert simulate(caught.seed).breaches == {}


def test_every_failing_seed_is_listed_and_replays(capsys):
    with safeguards.audit_at_all():
        assert main(["--from", "7", "--seeds", "2"]) == 1
        listed = capsys.readouterr().out.splitlines()[-2:]
        assert [line.split()[1:] for line in listed] == [["-m", "tests.sim", "--seed", n] for n in "78"]
        assert main(listed[0].split()[3:]) == 1
    replayed = capsys.readouterr().out
    assert "The faults stop" in replayed
    assert "Seed 7 FAILED.\n  audit: " in replayed
