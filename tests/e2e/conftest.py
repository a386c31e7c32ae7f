import pytest

from tests.e2e.world import World


@pytest.fixture
def world(tmp_path):
    with World(tmp_path) as opened:
        yield opened
