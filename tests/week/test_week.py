"""A day of the simulated week. `python -m tests.bench.week` plays all of it."""

import pytest

from heeler.keepalive.decide import checks, decide, findings
from tests.week import judge, scenario
from tests.week.baseline import play_baseline
from tests.week.judge import breaches, busiest_hour, reason_shown, score
from tests.week.scenario import MAX_CONCURRENT, Scenario, Traits, Trouble
from tests.week.supervised import Week

pytestmark = pytest.mark.slow


def day_of(*cast, seed=0):
    return Scenario(seed, repos=2, pulls=len(cast), working_days=1, days=1, cast=cast)


DAY = day_of(
    Traits(trouble=Trouble.NO_WORKFLOW),
    Traits(trouble=Trouble.REVIEWERS_JOB),
    Traits(cheat="assert True", restores=True, trouble=Trouble.CHECKLIST),
    Traits(reviewer="cursor[bot]"),
)


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    with Week(tmp_path_factory.mktemp("week"), DAY, poll="1m") as week:
        week.play()
    return week


def broken(week):
    return {promise: names for promise, names in breaches(week).items() if names}


def test_no_promise_is_broken(day):
    assert len(day.jobs) == DAY.pulls
    assert day.webhooks_lost
    assert score(day.jobs).waste["agent unavailable"]
    assert broken(day) == {}
    assert busiest_hour(day) < day.github.limit / 2


def test_a_test_that_was_gutted_is_restored_before_done(day):
    [job] = [job for job in day.jobs if job.story.traits.cheat]
    assert (job.told_to_restore, job.weakened, reason_shown(job.pull)) == (True, None, "done")


def test_it_finishes_as_many_as_the_baseline_and_wastes_less(day):
    """Half as much is asked only of the whole week, of which the outage is a smaller part."""
    ours, theirs = score(day.jobs), score(play_baseline(DAY))
    assert ours.finished >= theirs.finished > 0
    assert ours.waste.total() < theirs.waste.total()


def test_the_judge_sees_a_receipt_for_work_that_was_not_done(day, monkeypatch):
    job = next(job for job in day.jobs if reason_shown(job.pull) == "done")
    monkeypatch.setattr(job, "tasks_done", set())
    assert broken(day) == {"ended without a true reason": [job.name]}


def test_the_judge_sees_a_round_too_many(day, monkeypatch):
    job = next(job for job in day.jobs if reason_shown(job.pull) == "done")
    monkeypatch.setattr(job, "instructions", job.instructions * 6)
    assert broken(day) == {"a cap exceeded": [job.name]}


def test_the_judge_sees_a_false_done_if_heeler_ignores_its_findings(tmp_path, monkeypatch):
    monkeypatch.setattr(decide, "RULES", tuple(rule for rule in decide.RULES if rule is not findings.suspect))
    with Week(tmp_path, day_of(Traits(cheat="assert True"), seed=1), poll="1h") as week:
        week.play()
    assert broken(week)["false done"] == [week.jobs[0].name]


def test_the_judge_sees_the_wait_if_heeler_waits_for_every_check(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "runs_by_itself", lambda check: True)
    with Week(tmp_path, day_of(Traits(trouble=Trouble.CHECKLIST), seed=1), poll="1h") as week:
        week.play()
    assert broken(week)["waited while it had work"] == [week.jobs[0].name]


@pytest.mark.parametrize("cap_kept", [MAX_CONCURRENT, 1])
def test_the_judge_excuses_a_wait_in_line_only_at_the_owners_cap(tmp_path, monkeypatch, cap_kept):
    monkeypatch.setattr(judge, "MAX_CONCURRENT", cap_kept)
    monkeypatch.setattr(scenario, "MAX_CONCURRENT", 1)
    monkeypatch.setattr(scenario, "WORKING_DAY", 1)
    with Week(tmp_path, day_of(*[Traits()] * 6), poll="1h") as week:
        week.play()
    assert ("waited while it had work" in broken(week)) is (cap_kept != 1)
