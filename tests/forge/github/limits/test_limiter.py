"""Who goes first as each of GitHub's limits comes near, and what a wait costs."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from heeler.forge.errors import HeldBack, TooFast
from heeler.forge.github.limits import levels
from heeler.forge.github.limits.limiter import Limiter
from heeler.forge.github.limits.meter import Purpose, RepoMeter
from heeler.forge.github.rest.ports import Usage

CHARGED = Usage(charged=True, limit=5000, resets_in=3600, blocked_for=None)


@pytest.fixture
def limiter(workspace):
    return Limiter(workspace, "token", lambda _: 1)


@pytest.fixture
def meter(limiter):
    def meter(purpose, sleep=None):
        made = RepoMeter(lambda: limiter, "o/r", purpose, sleep)
        if purpose is Purpose.GUARD:
            made.begin()
        return made

    return meter


def until_held(meter, most=10_000, usage=None):
    for made in range(most):
        try:
            meter.admit()
        except HeldBack:
            return made
        if usage:
            meter.record(usage)
    return most


def test_a_full_minute_stops_polls_first_and_writes_last(meter):
    assert until_held(meter(Purpose.POLL)) == 480
    work = meter(Purpose.WORK)
    assert until_held(work, 140) == 140
    assert until_held(meter(Purpose.WORK)) == 0
    guard = meter(Purpose.GUARD)
    assert until_held(work) == 200
    with pytest.raises(TooFast):
        meter(Purpose.GUARD)
    assert (until_held(guard), until_held(meter(Purpose.WRITE))) == (40, 8)


def test_polls_leave_the_next_minute_to_work_that_had_to_wait(meter, clock):
    until_held(meter(Purpose.WORK))
    clock.advance(60)
    assert until_held(meter(Purpose.POLL)) == 200
    clock.advance(60)
    assert until_held(meter(Purpose.POLL)) == 480


def test_work_that_is_admitted_at_the_last_moment_can_finish(meter):
    until_held(meter(Purpose.SWEEP), levels.NEW_WORK.points - 1)
    workers = [meter(Purpose.WORK) for _ in range(8)]
    for work in workers:
        work.begin()
    assert [until_held(work, 25) for work in workers] == [25] * 8


def test_a_spent_hour_stops_new_work_first_and_writes_last(meter, limiter, clock):
    work = meter(Purpose.WORK)
    work.begin()
    for _ in range(2280):
        work.record(CHARGED)
    assert (until_held(meter(Purpose.POLL)), until_held(meter(Purpose.WORK))) == (0, 0)
    meter(Purpose.POLL).admit(conditional=True)
    assert until_held(work, usage=CHARGED) == 120
    assert until_held(meter(Purpose.GUARD), 20, CHARGED) == 20
    assert until_held(meter(Purpose.WRITE), usage=CHARGED) == 40
    assert limiter.headroom("o/r").wait == 3600


def test_a_guard_waits_before_a_write_would_have_to(meter):
    assert until_held(meter(Purpose.WRITE), 70) == 70
    with pytest.raises(TooFast) as caught:
        meter(Purpose.GUARD)
    assert caught.value.seconds == 60
    assert until_held(meter(Purpose.WRITE)) == 10
    meter(Purpose.WORK).admit()


def test_the_writes_of_an_hour_are_counted_across_processes(workspace, clock):
    made = []
    for _ in range(8):
        limiter = Limiter(workspace, "token", lambda _: 1)
        writer = RepoMeter(lambda limiter=limiter: limiter, "o/r", Purpose.WRITE)
        made.append(until_held(writer))
        limiter.flush()
        clock.advance(300)
    assert made == [80] * 6 + [20, 0]
    with pytest.raises(HeldBack, match="500 writes an hour") as caught:
        writer.admit()
    clock.advance(caught.value.seconds)
    assert until_held(writer) == 80


def test_a_single_pass_may_use_more_of_the_minute_than_a_sweep_beside_other_work(meter):
    assert until_held(meter(Purpose.SWEEP, pytest.fail)) == 760
    assert until_held(meter(Purpose.SINGLE_PASS, pytest.fail), 90) == 90


def test_a_single_pass_sleeps_through_a_minute_once_for_all_threads(meter, clock):
    start, sweep = clock.now(), meter(Purpose.SINGLE_PASS, clock.advance)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: until_held(sweep, 110), range(8))) == 880
    assert clock.now() == start + 60


@pytest.mark.parametrize("usage", [Usage(False, None, None, 30), Usage(True, 2, 30, None)])
def test_a_single_pass_waits_out_neither_a_block_nor_the_hour(meter, usage):
    sweep = meter(Purpose.SINGLE_PASS, pytest.fail)
    sweep.record(usage)
    assert until_held(sweep) == 0


def test_a_wait_is_logged_once_however_long_it_goes_on(meter, clock, caplog):
    caplog.set_level(logging.INFO)
    for _ in range(5):
        until_held(meter(Purpose.POLL))
        until_held(meter(Purpose.POLL))
        clock.advance(60)
    assert [record.levelname for record in caplog.records] == ["INFO"]
    for _ in range(3):
        meter(Purpose.WORK).record(Usage(False, None, None, 30))
        until_held(meter(Purpose.WORK))
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING"]


def test_headroom_is_what_polls_may_use(meter, limiter, clock):
    until_held(meter(Purpose.WORK), 100, CHARGED)
    room = limiter.headroom("o/r")
    assert (room.this_minute, room.this_hour, room.resets_in, room.wait) == (380, 1700, 3600, 0)
    clock.advance(20)
    until_held(meter(Purpose.POLL))
    assert limiter.headroom("o/r").wait == 40


def test_a_repository_past_its_guarantee_has_only_the_room_of_the_common_pool(workspace):
    """Each of 20 is sure of 60 requests, and the pool has 1,200. Polls plan for three quarters of both."""
    limiter = Limiter(workspace, "token", lambda _: 20)
    for _ in range(960):
        limiter.record("o/busy", CHARGED)
    limiter.record("o/quiet", CHARGED)
    assert (limiter.headroom("o/busy").this_hour, limiter.headroom("o/quiet").this_hour) == (0, 1800 - 961)


def test_a_clock_that_is_set_back_holds_nothing_up(meter, clock):
    until_held(meter(Purpose.POLL))
    clock.advance(-600)
    assert until_held(meter(Purpose.POLL)) == 480
