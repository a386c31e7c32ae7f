"""After the faults: lets a world come to rest, and says what is unfinished in it."""

from heeler.agents.records import LocalRound, VerifyJob
from heeler.assistant.chat.records import Turn
from heeler.assistant.jobs.records import Job
from heeler.assistant.schedules.records import Schedule
from heeler.engine.actions.records import NEXT, Action
from heeler.engine.runs.records import Head
from heeler.engine.trees.messages import Status
from heeler.keepalive.loop.run import TREE
from heeler.keepalive.state.reasons import Reason, Verdict
from heeler.keepalive.state.watches import Watch, run_of
from tests.sim.mix import MINUTE
from tests.support.due import work_ahead

_SLICE = 20 * MINUTE
_PATIENCE = 12 * 60 * MINUTE
"""Less than any run's budget, so that no run counts as finished because its time ran out."""
_PASSING = {
    Reason.AGENT_WORKING,
    Reason.CI_PENDING,
    Reason.CI_RERUN,
    Reason.SYNC_BRANCH,
    Reason.AGENT_UNAVAILABLE,
    Reason.AT_CAPACITY,
}
"""Waits that end by themselves."""


def settle(world):
    world.owner.pause_schedules()
    ignored = [world.workspace.get(Action, Action.at(card.id)) for card in world.owner.ignored]
    if ends := [action.decide_by for action in ignored if action.state in NEXT]:
        world.note("Heeler is off until the cards that were left have expired")
        world.clock.true.advance(max(0, max(ends) - world.clock.now()))
    end = world.now + _PATIENCE
    while world.now < end and next(unfinished(world), None):
        world.run(_SLICE)
        world.owner.pause_schedules()


def records(world, model):
    items = [item for item in world.backends.table.scan() if item.kind == model.KIND]
    return [world.workspace.parse(model, item) for item in sorted(items, key=lambda item: item.key)]


def unfinished(world):
    """The cheapest signs come first."""
    now = world.clock.now()
    if not world.is_quiet:
        yield "The agents, CI or the owner are still at work."
    for hit in work_ahead(world.backends):
        if hit.kind in (LocalRound.KIND, VerifyJob.KIND) and hit.due_at > now + _PATIENCE:
            continue  # the removal of a checkout, two weeks after an opt-out
        if hit.due_at < now - MINUTE or hit.kind not in (Watch.KIND, Head.KIND):
            yield f"The {hit.kind} {hit.key.partition}/{hit.key.sort} is due in {hit.due_at - now:.0f} s."
    yield from _unfinished_pulls(world)
    for head in records(world, Head):
        if head.status is Status.RUNNING and head.tree != TREE:
            yield f"The run {head.id} has not ended."
    for action in records(world, Action):
        if action.state in NEXT:
            yield f"The action {action.id} ({action.kind}) is still {action.state}."
    yield from (f"The turn {one.id} has no outcome." for one in records(world, Turn) if not one.outcome)
    yield from (f"The job {one.id} has no end." for one in records(world, Job) if not one.ended_as)
    for one in records(world, Schedule):
        if one.job or one.next_at:
            yield f"The schedule {one.id} still waits for its job or its slot."


def _waits_for_the_day(plan):
    decision = plan.evaluation.decision
    return decision.reason is Reason.AT_CAPACITY and "max_daily_rounds" in decision.message


def _unfinished_pulls(world):
    """By a poll that has seen all that happened: it must find nothing to write, and no passing wait."""
    sweep, changes = world.pulls.sweep or (None, None)
    if changes != world.pulls.changes or sweep.faults:
        yield "No poll has seen the repository as it is."
        return
    plans = {plan.ledger.number: plan for plan in sweep.plans}
    for number, pull in world.pulls.repo.pulls.items():
        if pull.state != "open" or "agents:keepalive" not in pull.labels:
            continue
        if (plan := plans.get(number)) is None:
            yield f"The poll passed #{number} over."
            continue
        reason = plan.evaluation.decision.reason
        # After a refusal, another pull request may be next to try the agent, and the day's cap holds both.
        held = plans.values() if reason is Reason.AGENT_UNAVAILABLE else [plan]
        for_the_day = any(one.ledger.agent == plan.ledger.agent and _waits_for_the_day(one) for one in held)
        if plan.writes or reason.verdict is Verdict.ROUND or (reason in _PASSING and not for_the_day):
            yield f"#{number} is still at {reason}, with {len(plan.writes)} writes to make."
        head = world.workspace.get(Head, Head.at(run_of(sweep.repo, number, plan.ledger.runs).id))
        if head is None or head.status is not Status.RUNNING:
            yield f"#{number} has no run."
