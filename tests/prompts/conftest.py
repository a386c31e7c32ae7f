import pytest

from tests.prompts.studio import Studio


@pytest.fixture
def studio(tmp_path):
    with Studio(tmp_path) as studio:
        yield studio
