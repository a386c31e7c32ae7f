"""These rules decide from what the agent is doing, and from the results of its rounds."""

from datetime import datetime, timedelta

from heeler.agents.port import Sign
from heeler.agents.records import LocalRound, Stage
from heeler.agents.waiting import TOLD_AFTER, no_runner_message
from heeler.core.durations import format_duration
from heeler.core.text import counted
from heeler.keepalive.decide.case import SOON, Case
from heeler.keepalive.reconcile.rounds import ends_at
from heeler.keepalive.state.attempts import Outcome
from heeler.keepalive.state.ledger import Ledger
from heeler.keepalive.state.outages import SETUP_REFUSALS, UNEXPLAINED_REFUSALS
from heeler.keepalive.state.reasons import Decision, Reason
from heeler.keepalive.state.scores import dollars_of, money

_OBSTACLE_AGAIN = timedelta(minutes=5)
_FOLLOW_RUN_EVERY = timedelta(minutes=5)


def no_runner(case: Case) -> Decision | None:
    since = case.runner_due_at
    if since is None or case.now.timestamp() < since + TOLD_AFTER:
        return None
    message = no_runner_message(since)
    return Decision(Reason.AGENT_UNAVAILABLE, message, tell=True, evaluate_at=case.now + _OBSTACLE_AGAIN)


def agent_working(case: Case) -> Decision | None:
    ledger, latest, rules = case.ledger, case.ledger.latest, case.rules
    if (round := case.pr.local_round) and round.is_open:
        return _local_round_under_way(round, case)
    if latest and latest.outcome is None:
        over = ends_at(latest, ledger, rules) or case.now + SOON
        return Decision(Reason.AGENT_WORKING, latest.under_way, evaluate_at=_next_look(case, over))
    # A local agent's round ends with its process, so there is no need to wait for it to go quiet.
    last_agent = case.settings.agents.get(latest.agent or ledger.agent) if latest else None
    active_at = None if last_agent and last_agent.is_local else ledger.unfinished_at
    waits = (
        (_at_work_since(ledger), rules.round_timeout, "The agent has started, and has not finished."),
        (ledger.summoned_at, rules.repeat, "A person has called on the agent."),
        (
            active_at,
            rules.idle,
            f"Waiting until the agent has been quiet for {format_duration(rules.idle)}.",
        ),
    )
    for since, lasts, message in waits:
        if since and case.now < since + lasts:
            return Decision(Reason.AGENT_WORKING, message, evaluate_at=_next_look(case, since + lasts))
    return None


def _next_look(case: Case, end: datetime) -> datetime:
    """A job that dies changes nothing on the pull request, so only a timer can notice it."""
    return min(end, case.now + _FOLLOW_RUN_EVERY) if case.agent.workflow else end


def _local_round_under_way(round: LocalRound, case: Case) -> Decision:
    """Evaluate often, so that even a single pass notices a pause or a close, and stops the agent."""
    latest = case.ledger.latest
    message = latest.under_way if latest else ""
    if round.stage is Stage.TO_PUSH and round.workflows:
        message = (
            f"Round {round.round} changes a workflow, so its push waits for you to approve it in Heeler."
        )
    wait = 2 * SOON
    if round.stage is Stage.TO_REPLY:
        # The forge usually shows the push at once. The longer it takes, the less often it is asked.
        wait = min(wait, max(timedelta(seconds=1), (case.now - (round.pushed_at or case.now)) / 2))
    return Decision(Reason.AGENT_WORKING, message, evaluate_at=case.now + wait)


def verify_unavailable(case: Case) -> Decision | None:
    job = case.pr.verification_of(case.rules.verify)
    if job is None or not job.unavailable:
        return None
    message = f"The verify commands cannot run. {job.unavailable}"
    return Decision(Reason.AGENT_UNAVAILABLE, message, tell=True, evaluate_at=case.now + _OBSTACLE_AGAIN)


def _at_work_since(ledger: Ledger) -> datetime | None:
    """Return when the agent started work that is not finished, or None if there is no such work.

    A start that belongs to a round times out with that round.
    """
    start, latest = ledger.started, ledger.latest
    if start is None or (latest and latest.ended_at and latest.covers(start) and start.at <= latest.ended_at):
        return None
    return start.at


def work_not_pushed(case: Case) -> Decision | None:
    ledger, latest = case.ledger, case.ledger.latest
    if not (latest and latest.claims_work and latest.outcome is Outcome.NO_PROGRESS) or latest.moved:
        return None
    if len(ledger.attempts) <= ledger.forgiven:
        return None
    where = f" See [its task]({latest.link})." if latest.link else ""
    return Decision(
        Reason.WORK_NOT_PUSHED,
        f"The agent says that it finished round {latest.round}, but it pushed nothing.{where}",
        "Push the work from the agent's task, then take the label `needs-human` off.",
        tell=True,
    )


def agent_asks(case: Case) -> Decision | None:
    """A question uses its round. After the last one, an answer could start nothing, so the cap is told."""
    ledger, asked = case.ledger, case.ledger.open_question
    if asked is None or ledger.upcoming[0] > ledger.cap(case.rules):
        return None
    return Decision(
        Reason.AGENT_ASKS,
        f"The agent asked a question in round {asked.round}, and changed nothing.",
        f'Answer in the app, with `heeler tell {ledger.name} "…"`, '
        "or in a comment that begins `/heeler tell`.",
        tell=True,
        evaluate_at=case.now + timedelta(hours=1),
    )


def agent_unavailable(case: Case) -> Decision | None:
    if case.pr.obstacle:
        cannot = "cannot run on this machine" if case.agent.is_local else "cannot be started"
        message = f"The agent `{case.ledger.agent}` {cannot}. {case.pr.obstacle}"
        return Decision(Reason.AGENT_UNAVAILABLE, message, tell=True, evaluate_at=case.now + _OBSTACLE_AGAIN)
    if stop := _not_set_up(case):
        return stop
    hold = case.pr.suspension
    if hold is None:
        return None
    message = f"{hold.message} {case.pr.refused_with}".strip()
    return Decision(Reason.AGENT_UNAVAILABLE, message, hold.advice, tell=True, evaluate_at=hold.until)


def _not_set_up(case: Case) -> Decision | None:
    """Stop asking an agent whose refusals will not end by themselves."""
    agent, refusal, refused = case.ledger.agent, case.ledger.refusal, case.ledger.refused
    if refusal is None or refusal.agent != agent or not refused:
        return None
    if refusal.sign is Sign.SETUP:
        why, remedy = "because it is not set up", "Set it up as its reply or its job's log says"
        is_enough = sum(one.said is not Sign.QUOTA for one in refused) >= SETUP_REFUSALS
    else:
        why, remedy, is_enough = "and does not say why", "Check its key, its access and its quota", False
    if is_enough or (case.agent.hides_causes and len(refused) >= UNEXPLAINED_REFUSALS):
        what = f"has refused {len(refused)} instructions in a row"
    elif case.pr.suspension and case.pr.suspension.stops:
        what = "keeps refusing this repository's pull requests"
    else:
        return None
    where = f" See [its answer]({refused[0].link})." if refused[0].link else ""
    message = f"The agent `{agent}` {what}, {why}.{where}"
    return Decision(
        Reason.AGENT_NOT_SET_UP,
        f"{message} {case.pr.refused_with}".strip(),
        f"{remedy}, then take the label `needs-human` off.",
        tell=True,
    )


def cost_cap(case: Case) -> Decision | None:
    if not case.ledger.is_at_cost_cap(case.rules):
        return None
    return Decision(
        Reason.COST_CAP,
        f"Its rounds have cost {money(dollars_of(case.ledger.attempts))}, and {case.work_left}.",
        f"Take the label `needs-human` off to allow {money(case.rules.max_cost)} more.",
        tell=True,
    )


def round_cap(case: Case) -> Decision | None:
    ledger = case.ledger
    if ledger.upcoming[0] <= ledger.cap(case.rules):
        return None
    return Decision(
        Reason.ROUND_CAP,
        f"{counted(ledger.rounds, 'round')} spent, and {case.work_left}.",
        f"Take the label `needs-human` off to grant {counted(ledger.max_rounds(case.rules), 'more round')}.",
        tell=True,
    )


def no_progress(case: Case) -> Decision | None:
    if case.ledger.failures < case.ledger.failure_threshold(case.rules):
        return None
    return Decision(
        Reason.NO_PROGRESS,
        f"{counted(case.ledger.failures, 'instruction')} in a row "
        "brought no new commit and no box checked off.",
        "See what holds the agent up, then take the label `needs-human` off.",
        tell=True,
    )
