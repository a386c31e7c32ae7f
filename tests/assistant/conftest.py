from contextlib import ExitStack

import pytest

from tests.assistant.desk import Desk


@pytest.fixture
def open_desk(tmp_path):
    """Each desk that a test opens is on the same store, so a second one is a restart."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Desk(tmp_path, **options))
