"""All that was released still holds, and all that is public is on record."""

import pytest

from tests.surface.record import AREAS, RELEASED, complaint, current, read


@pytest.mark.parametrize("area", AREAS)
def test_it_is_as_released(area):
    if wrong := complaint(read(RELEASED / f"{area}.txt"), current(area)):
        pytest.fail(wrong, pytrace=False)
