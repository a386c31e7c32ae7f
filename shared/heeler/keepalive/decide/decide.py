"""Decides what to do with a pull request. Small rules are tried in order, and the first that applies wins.

The rules are pure functions, and they use GitHub's clock.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from heeler.keepalive.config.settings import Settings
from heeler.keepalive.decide import (
    agent,
    checks,
    expected,
    findings,
    finish,
    gates,
    next_step,
    own_draft,
    reviews,
)
from heeler.keepalive.decide.case import Case
from heeler.keepalive.snapshot.snapshot import Snapshot
from heeler.keepalive.state.ledger import Ledger
from heeler.keepalive.state.reasons import Decision, Verdict

LONG_WAIT = timedelta(days=1)

Rule = Callable[[Case], Decision | None]

RULES: tuple[Rule, ...] = (
    gates.closed,
    gates.not_opted_in,
    gates.paused,
    gates.needs_human,
    gates.in_merge_queue,
    gates.other_supervisor,
    gates.bad_config,
    gates.untrusted_author,
    gates.unknown_agent,
    gates.no_checklist,
    gates.runner_not_allowed,
    agent.no_runner,
    agent.agent_working,
    agent.work_not_pushed,
    agent.verify_unavailable,
    checks.ci_blocked,
    checks.ci_pending,
    checks.ci_rerun,
    reviews.summoned_in_review,
    finish.checklist_unclear,
    checks.base_red,
    own_draft.mark_ready,
    checks.ci_needs_approval,
    checks.review_before_approval,
    checks.ci_stalled,
    checks.ci_waiting,
    own_draft.checks_after_ready,
    expected.ci_missing,
    reviews.bot_reviewing,
    findings.suspect,
    finish.done,
    reviews.awaiting_review,
    agent.agent_asks,
    agent.agent_unavailable,
    agent.cost_cap,
    agent.round_cap,
    agent.no_progress,
    next_step.sync_failed,
    next_step.outside_window,
    next_step.condition_not_met,
    next_step.sync_branch,
    next_step.at_capacity,
    next_step.next_round,
)


def decide(snapshot: Snapshot, ledger: Ledger, settings: Settings, now: datetime) -> Decision:
    """Return the decision of the first rule that applies. Reconcile `ledger` with `snapshot` first."""
    case = Case(snapshot, ledger, settings, now)
    decision = next(filter(None, (rule(case) for rule in RULES)))
    return _tell_if_long(decision, case) if decision.verdict is Verdict.WAIT else decision


def reaches(case: Case, rule: Rule, reached: Rule | None = None) -> bool:
    """Return whether the decision gets as far as this rule, because no earlier rule applies.

    If the same case is known to have `reached` some rule, those before that one are not tried again.
    """
    first = RULES.index(reached) if reached else 0
    return not any(earlier(case) for earlier in RULES[first : RULES.index(rule)])


def _tell_if_long(wait: Decision, case: Case) -> Decision:
    standing = case.ledger.standing
    long_at = (standing.since if standing and standing.reason is wait.reason else case.now) + LONG_WAIT
    if case.now < long_at:
        return replace(wait, evaluate_at=min(wait.evaluate_at or long_at, long_at))
    advice = wait.advice or "See whether something is stuck."
    return replace(wait, message=f"{wait.message} This has lasted over a day.", advice=advice, tell=True)
