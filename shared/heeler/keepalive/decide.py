"""The decision: small rules, of which the first that holds wins. Pure, and by GitHub's clock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from heeler.core.durations import format_duration
from heeler.core.text import counted
from heeler.keepalive import labels
from heeler.keepalive.ci import Check, State
from heeler.keepalive.identities import agent_behind, is_among
from heeler.keepalive.ledger import Ledger
from heeler.keepalive.quoting import clip
from heeler.keepalive.reasons import Decision, Reason, Verdict
from heeler.keepalive.rounds import ends_at
from heeler.keepalive.settings import Rules, Settings
from heeler.keepalive.snapshot import Snapshot

LONG_WAIT = timedelta(days=1)
_SOON = timedelta(seconds=30)


@dataclass(frozen=True)
class Case:
    pr: Snapshot
    ledger: Ledger
    settings: Settings
    now: datetime

    @property
    def rules(self) -> Rules:
        return self.settings.keepalive

    @property
    def lacks_checks(self) -> bool:
        return self.rules.ci == "required" and not self.pr.ci.checks

    @property
    def head_seen_at(self) -> datetime:
        return self.ledger.head_seen_at or self.now

    @property
    def stalls_at(self) -> datetime:
        started = (check.started_at or self.head_seen_at for check in self.pr.ci.pending)
        return min(started) + self.rules.ci_timeout

    @property
    def has_no_work(self) -> bool:
        """Nothing is left that a round could do."""
        return not self.ledger.tasks_open and self.pr.ci.all_passed and not self.pr.has_conflict


def decide(snapshot: Snapshot, ledger: Ledger, settings: Settings, now: datetime) -> Decision:
    """`ledger` must have been reconciled with `snapshot`."""
    case = Case(snapshot, ledger, settings, now)
    decision = next(filter(None, (rule(case) for rule in RULES)))
    return _tell_if_long(decision, case) if decision.verdict is Verdict.WAIT else decision


def closed(case: Case) -> Decision | None:
    if case.pr.pull.is_open:
        return None
    return Decision(Reason.CLOSED, "It was merged." if case.pr.pull.merged else "It was closed.")


def not_opted_in(case: Case) -> Decision | None:
    if case.pr.opted_in:
        return None
    choices = " or ".join(f"`{label}`" for label in case.rules.labels) or "to `labels`, and to it,"
    return Decision(Reason.NOT_OPTED_IN, "It has no opt-in label.", f"Add the label {choices} to opt it in.")


def paused(case: Case) -> Decision | None:
    if case.pr.paused_by:
        return Decision(Reason.PAUSED, case.pr.paused_by)
    if label := labels.matching(case.pr.pull.labels, labels.PAUSES):
        return Decision(Reason.PAUSED, f"It has the label `{label}`.", "Take the label off to go on.")
    if case.pr.body_settings.enabled is False:
        return Decision(
            Reason.PAUSED, "Its body turns `keepalive_enabled` off.", "Set that to true to go on."
        )
    return None


def needs_human(case: Case) -> Decision | None:
    if not labels.matching(case.pr.pull.labels, [labels.NEEDS_HUMAN]):
        return None
    if escalation := case.ledger.escalation:
        return Decision(Reason.NEEDS_HUMAN, escalation.message, escalation.advice)
    return Decision(Reason.NEEDS_HUMAN, "It has the label `needs-human`.", "Take the label off to go on.")


def bad_config(case: Case) -> Decision | None:
    if case.pr.config_fault is None:
        return None
    return Decision(
        Reason.BAD_CONFIG, case.pr.config_fault, "Mend that file on the default branch.", tell=True
    )


def untrusted_author(case: Case) -> Decision | None:
    author = case.pr.pull.author
    if case.pr.author_can_write or is_vouched_for(case.pr, case.settings):
        return None
    who = f"`{author.login}`" if author else "a deleted account"
    return Decision(
        Reason.UNTRUSTED_AUTHOR,
        f"Its author, {who}, has no write access, and its body would steer an agent.",
        "Give the author write access, or add them to `trusted_logins`.",
        tell=True,
    )


def is_vouched_for(pr: Snapshot, settings: Settings) -> bool:
    """Whether the author is trusted whatever their access."""
    author = pr.pull.author
    return bool(agent_behind(author, settings)) or is_among(author, settings.keepalive.trusted_logins)


def no_checklist(case: Case) -> Decision | None:
    if case.ledger.tasks:
        return None
    return Decision(
        Reason.NO_CHECKLIST,
        f"Its body has no task to count. {_near_misses(case.pr)}".strip(),
        "List the work under a Tasks heading, as boxes: `- [ ] Add the index`.",
        tell=True,
    )


def agent_working(case: Case) -> Decision | None:
    ledger, latest = case.ledger, case.ledger.latest
    if latest and latest.outcome is None:
        over = ends_at(latest, ledger, case.rules) or case.now + _SOON
        return Decision(Reason.AGENT_WORKING, latest.under_way, look_again=over)
    if ledger.active_at and case.now < (quiet := ledger.active_at + case.rules.idle):
        message = f"Waiting until the agent has been quiet for {format_duration(case.rules.idle)}."
        return Decision(Reason.AGENT_WORKING, message, look_again=quiet)
    return None


def ci_needs_approval(case: Case) -> Decision | None:
    held = case.pr.ci.among(State.HELD)
    if not held:
        return None
    return Decision(
        Reason.CI_NEEDS_APPROVAL,
        f"CI cannot run until a person approves it: {_names(held)}.",
        "Approve the workflow run on GitHub.",
        tell=True,
        look_again=case.now + timedelta(hours=1),
    )


def ci_stalled(case: Case) -> Decision | None:
    if not case.pr.ci.pending or case.now < case.stalls_at:
        return None
    timeout = format_duration(case.rules.ci_timeout)
    return Decision(
        Reason.CI_STALLED,
        f"CI has given no result after {timeout}: {_names(case.pr.ci.pending)}.",
        "Run those checks again, or push a commit.",
        tell=True,
    )


def ci_pending(case: Case) -> Decision | None:
    if case.pr.has_conflict:
        return None
    if case.pr.ci.pending:
        return Decision(Reason.CI_PENDING, "Waiting for CI to finish.", look_again=case.stalls_at)
    if case.lacks_checks and case.now < (missing_at := case.head_seen_at + case.rules.ci_grace):
        return Decision(Reason.CI_PENDING, "Waiting for CI to start.", look_again=missing_at)
    return None


def checklist_unclear(case: Case) -> Decision | None:
    if not (case.has_no_work and case.pr.checklist.warnings):
        return None
    return Decision(
        Reason.CHECKLIST_UNCLEAR,
        f"It would be done, but for a malformed box. {_near_misses(case.pr)}",
        "Mend the box in the body, or delete it.",
        tell=True,
    )


def ci_missing(case: Case) -> Decision | None:
    if not (case.has_no_work and case.lacks_checks):
        return None
    return Decision(
        Reason.CI_MISSING,
        "Every task is done, but no check has run on the latest commit.",
        'Run CI on it, or set `ci = "none"` if the repository has none.',
        tell=True,
    )


def done(case: Case) -> Decision | None:
    if not case.has_no_work:
        return None
    if case.pr.pull.mergeable is None:
        message = "Waiting for GitHub to work out whether it merges cleanly."
        return Decision(Reason.CI_PENDING, message, look_again=case.now + _SOON)
    ci = ", CI is green," if case.pr.ci.checks else ","
    return Decision(Reason.DONE, f"Every task is done{ci} and there is no conflict.")


def round_cap(case: Case) -> Decision | None:
    ledger = case.ledger
    if ledger.upcoming[0] <= ledger.cap(case.rules):
        return None
    return Decision(
        Reason.ROUND_CAP,
        f"{counted(ledger.rounds, 'round')} spent, and {_work_left(case)}.",
        f"Take the label `needs-human` off to grant {counted(ledger.max_rounds(case.rules), 'more round')}.",
        tell=True,
    )


def no_progress(case: Case) -> Decision | None:
    if case.ledger.failures < case.ledger.failure_threshold(case.rules):
        return None
    return Decision(
        Reason.NO_PROGRESS,
        f"{counted(case.ledger.failures, 'instruction')} in a row brought no new commit and no ticked box.",
        "See what holds the agent up, then take the label `needs-human` off.",
        tell=True,
    )


def next_round(case: Case) -> Decision:
    reason = Reason.NEXT_TASKS
    if case.pr.has_conflict:
        reason = Reason.RESOLVE_CONFLICT
    elif case.pr.ci.failed:
        reason = Reason.FIX_CI
    return Decision(reason, f"Round {case.ledger.upcoming[0]} is due: {_work_left(case)}.")


RULES: tuple[Callable[[Case], Decision | None], ...] = (
    closed,
    not_opted_in,
    paused,
    needs_human,
    bad_config,
    untrusted_author,
    no_checklist,
    agent_working,
    ci_needs_approval,
    ci_stalled,
    ci_pending,
    checklist_unclear,
    ci_missing,
    done,
    round_cap,
    no_progress,
    next_round,
)


def _tell_if_long(wait: Decision, case: Case) -> Decision:
    standing = case.ledger.standing
    long_at = (standing.since if standing and standing.reason is wait.reason else case.now) + LONG_WAIT
    if case.now < long_at:
        return replace(wait, look_again=min(wait.look_again or long_at, long_at))
    advice = wait.advice or "See whether something is stuck."
    return replace(wait, message=f"{wait.message} This has lasted over a day.", advice=advice, tell=True)


def _work_left(case: Case) -> str:
    if case.pr.has_conflict:
        return f"it conflicts with `{case.pr.pull.base_ref}`"
    if case.pr.ci.failed:
        return f"CI is red ({_names(case.pr.ci.failed)})"
    count = case.ledger.tasks_open
    return f"{counted(count, 'task')} {'is' if count == 1 else 'are'} open"


def _names(checks: Iterable[Check]) -> str:
    names = sorted({clip(check.name, 80) for check in checks})
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _near_misses(pr: Snapshot) -> str:
    return " ".join(clip(miss.message, 300) for miss in pr.checklist.warnings[:3])
