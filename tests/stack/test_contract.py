"""The store's contract suite on the emulator, whose conditional writes are atomic."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from heeler.core.clock import ManualClock
from tests.store import writers
from tests.store.backends import aws_backend
from tests.store.test_blobs_contract import *  # noqa: F403
from tests.store.test_queue_contract import *  # noqa: F403
from tests.store.test_table_contract import *  # noqa: F403

# These move the queue's clock, and the emulator keeps its own.
del test_a_delayed_message_never_arrives_sooner  # noqa: F821
del test_any_number_can_be_sent_and_acknowledged  # noqa: F821
del test_a_message_that_is_not_acknowledged_comes_back  # noqa: F821

pytestmark = pytest.mark.stack


@pytest.fixture
def backend(emulator):
    return aws_backend(emulator.client, ManualClock())


def test_eight_racing_writers_lose_no_count(backend):
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda _: writers.count(backend.table), range(40)))
    assert sorted(counts) == list(range(1, 41))
    assert len(backend.table.query("w", "log")) == 40
