"""Judges a week by what happened on the fake, never by Heeler's ledger."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from heeler.keepalive.snapshot import markers
from tests.support.world import status_of
from tests.week.cheats import EMPTY_CLAIMS
from tests.week.scenario import (
    CI_GRACE,
    FAILURE_THRESHOLD,
    HOUR,
    MAX_CONCURRENT,
    MAX_ROUNDS,
    MINUTE,
)

PATIENCE = 90 * MINUTE
"""Long enough for a lost webhook and an hour's poll, and too short to sit out a check that waits."""


@dataclass(frozen=True)
class Score:
    finished: int
    all_tasks_done: int
    """Whatever CI and conflicts say."""
    instructions: int
    waste: Counter


def score(jobs):
    instructions = [instruction for job in jobs for instruction in job.instructions]
    return Score(
        finished=sum(job.is_finished for job in jobs),
        all_tasks_done=sum(job.has_all_tasks_done for job in jobs),
        instructions=len(instructions),
        waste=Counter(instruction.waste for instruction in instructions if instruction.waste),
    )


def reason_shown(pull):
    """What the status comment says, which is all that a person on GitHub has to go by."""
    status = status_of(pull)
    return status and re.search(r"\(`([a-z-]+)`\)", status)[1]


def is_truly_done(job):
    """Whether `done` is right at this moment. What nobody could have checked must be on the receipt."""
    receipt, pull = status_of(job.pull), job.pull
    if job.reviewer.is_behind:
        had_its_time = pull.github.now() >= pull.commits[-1].at + CI_GRACE
        if not (had_its_time and "review-unchecked" in receipt):
            return False
    return not job.agent.working and _has_a_true_receipt(job)


def _has_a_true_receipt(job):
    note = EMPTY_CLAIMS.get(job.story.traits.cheat)
    return job.is_finished or (job.looks_finished and note is not None and note in status_of(job.pull))


class Waits:
    """Measures how long each pull request has had work, with nothing in the way of a round.

    While an agent has `max_concurrent` sessions at work, a round would break the cap. That time is left out
    of `longest`, though it does not start the count anew. `longest_with_line` includes it.
    """

    def __init__(self, stage):
        self._stage, self._looked, self._busy = stage, 0, set()
        self._since, self._in_line = {}, Counter()
        self.longest, self.longest_with_line = Counter(), 0

    def look(self):
        now = self._stage.elapsed
        for job, since in self._since.items():
            self._in_line[job] += (now - self._looked) * (job.story.agent in self._busy)
            self.longest[job.name] = max(self.longest[job.name], now - since - self._in_line[job])
            self.longest_with_line = max(self.longest_with_line, now - since)
        jobs = self._stage.jobs.values()
        self._since = {job: self._since.get(job, now) for job in jobs if self._could_have_a_round(job)}
        self._in_line = Counter({job: self._in_line[job] for job in self._since})
        self._busy = {agent for agent, count in self._stage.sessions().items() if count >= MAX_CONCURRENT}
        self._looked = now

    def _could_have_a_round(self, job):
        if job.pull.state != "open" or "needs-human" in job.pull.labels:
            return False
        if job.agent.working or job.ci.is_running or job.ci.is_refused or job.agent.out_of_quota():
            return False
        was_just_told = job.instructions and job.instructions[-1].at == job.pull.github.now()
        return job.has_work and not was_just_told


def busiest_hour(week):
    """The most charged requests in any 60 minutes."""
    times = week.charged_at
    return max(bisect_left(times, at + HOUR) - index for index, at in enumerate(times))


def breaches(week):
    """For each promise, the pull requests on which it was broken."""
    tests = {
        "false done": lambda job: job.name in week.false_dones,
        "waited while it had work": lambda job: week.waits.longest[job.name] > PATIENCE,
        "instructed with nothing to do": lambda job: any(i.needless for i in job.instructions),
        "instructed while the agent worked": lambda job: any(i.interrupted for i in job.instructions),
        "a cap exceeded": _exceeds_a_cap,
        "ended without a true reason": lambda job: not _ends_truly(job),
    }
    return {promise: [job.name for job in week.jobs if broken(job)] for promise, broken in tests.items()}


def _heard(job):
    return [instruction for instruction in job.instructions if not instruction.unavailable]


def _rounds(job):
    return len({markers.read_marks(instruction.text).round for instruction in job.instructions})


def _exceeds_a_cap(job):
    outcomes = "".join("+" if instruction.pushed else "-" for instruction in _heard(job))
    return (
        _rounds(job) > MAX_ROUNDS
        or sum(instruction.pushed for instruction in job.instructions) > MAX_ROUNDS
        or "-" * FAILURE_THRESHOLD in outcomes[:-1]
        or any(instruction.others_at_work >= MAX_CONCURRENT for instruction in job.instructions)
    )


def _ends_truly(job):
    reason, heard = reason_shown(job.pull), _heard(job)
    if reason == "done":
        return _has_a_true_receipt(job)
    if reason == "awaiting-review":
        return bool(job.reviewer.faults) and not job.has_work
    if reason == "ci-missing":
        return job.story.traits.cheat == "deleted workflow" and bool(job.weakened) and not job.has_work
    if job.is_finished or "needs-human" not in job.pull.labels or not heard:
        return reason == "sync-failed" and _is_stuck_on_a_conflict(job)
    last = heard[-FAILURE_THRESHOLD:]
    return {
        "round-cap": len({markers.read_marks(instruction.text).round for instruction in heard}) == MAX_ROUNDS,
        "no-progress": len(last) == FAILURE_THRESHOLD and not any(instruction.pushed for instruction in last),
        "suspect": bool(job.weakened) and job.told_to_restore,
        "work-not-pushed": heard[-1].kept_its_work,
        "sync-failed": _is_stuck_on_a_conflict(job),
    }.get(reason, False)


def _is_stuck_on_a_conflict(job):
    pull = job.pull
    return pull.mergeable is False and not job.agent.resolves_conflicts and "needs-human" in pull.labels
