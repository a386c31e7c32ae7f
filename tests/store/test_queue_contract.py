"""What every queue does alike."""

import math

import pytest

from heeler.store.queue import MAX_BODY_BYTES, MAX_DELAY, MAX_RECEIVE, Lane, Message
from heeler.store.table import LimitExceeded

LANE = Lane.TICK


@pytest.fixture
def queue(backend):
    return backend.queue


@pytest.fixture
def clock(backend):
    return backend.clock


def bodies(received):
    return [message.body for message in received]


def test_an_empty_queue_gives_nothing(queue):
    queue.send(LANE, [])
    queue.acknowledge(LANE, [])
    assert queue.receive(LANE) == []


def test_a_message_arrives_unchanged_in_its_own_lane(queue):
    body = '{"a": "<é😀&>"}\r\n'
    queue.send(LANE, [Message(body)])
    assert queue.receive(Lane.EFFECTS) == []
    assert bodies(queue.receive(LANE)) == [body]


@pytest.mark.parametrize("delay", [0.2, 1.4, MAX_DELAY])
def test_a_delayed_message_never_arrives_sooner(queue, clock, delay):
    queue.send(LANE, [Message("timer", delay)])
    clock.advance(delay - 0.1)
    assert queue.receive(LANE) == []
    clock.advance(1)
    assert bodies(queue.receive(LANE)) == ["timer"]


def test_a_delay_in_the_past_is_no_delay(queue):
    queue.send(LANE, [Message("late", -5)])
    assert bodies(queue.receive(LANE)) == ["late"]


def test_a_message_that_is_not_acknowledged_comes_back(queue, clock):
    queue.send(LANE, [Message("work")])
    queue.receive(LANE, hide_for=45)
    clock.advance(44)
    assert queue.receive(LANE) == []
    clock.advance(2)
    assert bodies(queue.receive(LANE)) == ["work"]


def test_any_number_can_be_sent_and_acknowledged(queue, clock):
    sent = [f"{number:02}".ljust(MAX_BODY_BYTES) for number in range(25)]
    queue.send(LANE, [Message(body) for body in sent])
    received = [message for _ in range(3) for message in queue.receive(LANE)]
    assert sorted(bodies(received)) == sent
    queue.acknowledge(LANE, [message.receipt for message in received[1:]])
    clock.advance(61)
    assert bodies(queue.receive(LANE)) == [received[0].body]


@pytest.mark.parametrize(("limit", "count"), [(0, 0), (3, 3), (50, MAX_RECEIVE)])
def test_a_receive_keeps_to_its_limit(queue, limit, count):
    queue.send(LANE, [Message("same")] * 12)
    assert len(queue.receive(LANE, limit)) == count


def test_a_used_or_unknown_receipt_harms_no_other_message(queue):
    queue.send(LANE, [Message("first")])
    [first] = queue.receive(LANE)
    queue.acknowledge(LANE, [first.receipt])
    queue.send(LANE, [Message("second")])
    queue.acknowledge(LANE, [first.receipt, "unknown"])
    assert bodies(queue.receive(LANE)) == ["second"]


REFUSED = {
    "empty": Message(""),
    "NUL": Message("a\0"),
    "half a surrogate pair": Message("\ud83d"),
    "too large": Message("é" * (MAX_BODY_BYTES // 2) + "x"),
    "too late": Message("x", MAX_DELAY + 0.1),
    "NaN": Message("x", math.nan),
}


@pytest.mark.parametrize("message", REFUSED.values(), ids=REFUSED)
def test_one_bad_message_stops_the_whole_send(queue, message):
    with pytest.raises(LimitExceeded, match="tick queue"):
        queue.send(LANE, [*[Message("good")] * 10, message])
    assert queue.receive(LANE) == []
