"""Evaluates a pull request: takes a fresh snapshot, brings the ledger up to date and decides.

An evaluation writes nothing, so the run, the poll, the guards, `--dry-run` and `why` all share it.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Self

from heeler.agents.records import LocalRound, VerifyJob
from heeler.core.parallel import SideBySide
from heeler.forge.errors import NotFound
from heeler.forge.models import EventKind, MergeState, Pull
from heeler.forge.port import RepoReader
from heeler.keepalive.config import labels
from heeler.keepalive.config.repo_config import RepoConfig
from heeler.keepalive.decide.agent import agent_unavailable, agent_working
from heeler.keepalive.decide.at_rest import keep_at_rest
from heeler.keepalive.decide.case import Case
from heeler.keepalive.decide.decide import decide, reaches
from heeler.keepalive.decide.findings import with_findings
from heeler.keepalive.decide.next_step import SYNC_TAKES
from heeler.keepalive.decide.own_draft import mark_ready
from heeler.keepalive.decide.stand_by import stand_by
from heeler.keepalive.plan.evidence.quoted import reviews_that_fit
from heeler.keepalive.plan.gather import Gatherer
from heeler.keepalive.plan.gather_costs import with_logged_costs
from heeler.keepalive.plan.gather_diff import reading_of
from heeler.keepalive.plan.merging import NextMerge, with_merging
from heeler.keepalive.plan.slots import ReservationLock, read_capacity, read_reservation_lock, slot_for
from heeler.keepalive.plan.words import with_words
from heeler.keepalive.plan.writes import Instruct
from heeler.keepalive.reconcile.findings import diff_before
from heeler.keepalive.reconcile.hand_over import can_take_over, handed_over
from heeler.keepalive.reconcile.reconcile import reconcile
from heeler.keepalive.snapshot.ci import Ci
from heeler.keepalive.snapshot.counting import VERDICT_CHECK, counted
from heeler.keepalive.snapshot.identities import is_self, is_vouched_for
from heeler.keepalive.snapshot.reviews import ChangeRequest
from heeler.keepalive.snapshot.snapshot import Snapshot
from heeler.keepalive.state.attempts import DiffBefore
from heeler.keepalive.state.capacity import Capacity, Slot, outage_of, shortage
from heeler.keepalive.state.ledger import Ledger, ledger_of
from heeler.keepalive.state.outages import given_up, held_for, suspension
from heeler.keepalive.state.pauses import pause_on
from heeler.keepalive.state.reasons import CurrentDecision, Decision, Reason, Verdict
from heeler.store.workspace import Workspace

_HOLD_NO_SLOT = (Reason.CLOSED, Reason.NOT_OPTED_IN, Reason.PAUSED)
_HANDS_OFF = (*_HOLD_NO_SLOT, Reason.OTHER_SUPERVISOR, Reason.BAD_CONFIG)
_ABOVE_ESCALATION = (*_HOLD_NO_SLOT, Reason.NEEDS_HUMAN, Reason.BAD_CONFIG)


@dataclass(frozen=True)
class Evaluation:
    repo_config: RepoConfig
    snapshot: Snapshot
    stored: Ledger
    """This is the ledger as it was read from the store."""
    reconciled: Ledger
    """This is the ledger after it was updated from the snapshot, but before the decision was recorded."""
    ledger: Ledger
    decision: Decision
    now: datetime
    """This time comes from GitHub's clock."""
    wants_round: bool = False
    """This is True if a round is due as long as there is capacity for it."""
    asked_capacity: bool = False
    """This is True if the decision got as far as checking the capacity."""
    reservation_lock: ReservationLock | None = None
    """This lock is saved with the reservation, so that two pull requests cannot take the last slot.

    It is None if this pull request does not compete with others for capacity.
    """
    next_merge: NextMerge = NextMerge()  # noqa: RUF009  (it is frozen)

    @property
    def case(self) -> Case:
        return Case(self.snapshot, self.ledger, self.repo_config.settings, self.now)

    @property
    def stands_by(self) -> bool:
        """Return whether the pull request is left to another home, so that this one writes nothing."""
        return self.ledger.other_home is not None and self.decision.reason is Reason.OTHER_SUPERVISOR

    @property
    def slot(self) -> Slot:
        # A pull request whose instruction cannot be written or posted must not keep others waiting.
        standing, problem = self.stored.standing, self.ledger.problem
        was_broken = standing is not None and standing.reason is Reason.BAD_CONFIG
        stuck = (
            was_broken
            or self.decision.reason is Reason.BAD_CONFIG
            or (problem and problem.kind == Instruct.KIND)
        )
        opened_at = self.snapshot.pull.created_at or self.ledger.first_seen_at or self.now
        slot = slot_for(
            self.ledger, self.repo_config, waiting=self.wants_round and not stuck, opened_at=opened_at
        ).but(priority=self.snapshot.has_priority)
        return slot.set_aside() if self.decision.reason in _HOLD_NO_SLOT else slot

    @property
    def reruns_due(self) -> list[int]:
        """Return the ids of the workflow runs to start again now."""
        checks = self.case.rerunning if self.decision.reason is Reason.CI_RERUN else []
        return sorted({c.run.id for c in checks if c.run} - {r.run for r in self.ledger.reruns})

    @property
    def sync_is_due(self) -> bool:
        sync = self.ledger.sync
        return self.decision.reason is Reason.SYNC_BRANCH and not (sync and self.now < sync.at + SYNC_TAKES)

    @property
    def ready_is_due(self) -> bool:
        return mark_ready(self.case) is not None and reaches(self.case, mark_ready)

    @property
    def sync_label_is_stale(self) -> bool:
        """Return whether the `agents:sync-required` label that Heeler added is no longer needed.

        If someone else added the label, Heeler leaves it alone.
        """
        pull, wanted = self.snapshot.pull, [labels.SYNC_REQUIRED]
        if not labels.matching(pull.labels, wanted) or self.decision.reason in _HANDS_OFF:
            return False
        put_on = [
            e
            for e in self.snapshot.events
            if e.kind is EventKind.LABELED and labels.matching([e.label or ""], wanted)
        ]
        is_ours = bool(put_on) and is_self(max(put_on, key=lambda e: e.id).actor, self.snapshot.own_login)
        return is_ours and pull.merge_state is MergeState.CLEAN and not self.case.has_conflict

    @property
    def progress(self) -> tuple[int, int]:
        """Return the number of tasks that are done, and the total.

        If the pull request was never activated, the numbers come from the checklist in its body.
        """
        ledger, checklist = self.ledger, self.snapshot.checklist
        return (ledger.tasks_done, len(ledger.tasks)) if ledger.tasks else (checklist.done, checklist.total)

    @property
    def reviews(self) -> list[ChangeRequest]:
        """Return the reviews for the next round to address, if its reason is `address-review`."""
        if self.decision.reason is not Reason.ADDRESS_REVIEW:
            return []
        return reviews_that_fit(self.case.new_reviews)

    @property
    def diff_before(self) -> DiffBefore | None:
        """Return what the next instruction must remember of the diff."""
        return diff_before(self.snapshot, self.ledger, restores=self.decision.reason is Reason.RESTORE_TESTS)

    def among(self, capacity: Capacity, reservation_lock: ReservationLock | None) -> Self:
        """Decide again, taking into account the capacity that other pull requests use or wait for."""
        own, repo_config = self.slot.but(waiting=self.wants_round), self.repo_config
        capacity = capacity.including([own])
        caps = repo_config.operator.caps_of(own.agent, one_runner=not self.snapshot.has_own_runners)
        agent = repo_config.settings.agents.get(self.ledger.agent)
        callers = given_up(capacity, own.agent, hides_causes=bool(agent and agent.hides_causes))
        capacity, repeat = capacity.passing_over(callers), repo_config.settings.keepalive.repeat
        caller = callers.get(own.repo.lower())
        held = held_for(caller, own, self.now) if caller else suspension(capacity, own, repeat, self.now)
        held = None if self.ledger.is_asked_to_retry else held
        short = shortage(capacity, own, caps, self.now) if self.wants_round else None
        competes = caps.bind or own.own_caps.bind or outage_of(capacity, own.agent, self.now)
        among = replace(self, asked_capacity=True, reservation_lock=reservation_lock if competes else None)
        if (held, short) == (self.snapshot.suspension, self.snapshot.shortage):
            return among
        snapshot = replace(self.snapshot, suspension=held, shortage=short)
        decision = decide(snapshot, self.reconciled, repo_config.settings, self.now)
        return replace(among, snapshot=snapshot).deciding(decision)

    def deciding(self, decision: Decision) -> Self:
        """Return a copy that has this decision and records it in the ledger."""
        reconciled, decision = stand_by(replace(self.case, ledger=self.reconciled), decision)
        standing = _standing(self.stored.standing, decision, self.now)
        escalation = self.stored.escalation if decision.reason in _ABOVE_ESCALATION else None
        if decision.reason.escalates:
            escalation = _standing(self.stored.escalation, decision, self.now)
        ledger = reconciled.with_standing(standing, self.now).but(escalation=escalation)
        return replace(self, decision=decision, ledger=ledger)


def evaluate(workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, number: int) -> Evaluation:
    # The ledger is read first, so that it is never newer than the snapshot that it is reconciled with.
    return _evaluate(workspace, reader, repo_config, ledger_of(workspace, repo_config.repo, number))


def evaluate_under_way(
    workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, number: int
) -> Evaluation:
    """Evaluate for a poll that saw no change. While the agent is at work, finished checks may be kept.

    A decision in which checks have a say is made again, from checks that are read afresh.
    """
    stored = ledger_of(workspace, repo_config.repo, number)
    is_at_work = stored.standing is not None and stored.standing.reason is Reason.AGENT_WORKING
    # The published verdict is among the checks, and a merge may depend on it.
    if is_at_work and stored.ci in ("green", "red") and not repo_config.settings.keepalive.publish_verdict:
        evaluation = _evaluate(workspace, reader, repo_config, stored, kept_checks=True)
        if agent_working(evaluation.case):
            return evaluation
    return _evaluate(workspace, reader, repo_config, stored)


def _evaluate(
    workspace: Workspace,
    reader: RepoReader,
    repo_config: RepoConfig,
    stored: Ledger,
    kept_checks: bool = False,
) -> Evaluation:
    snapshot = _snapshot(workspace, reader, repo_config, stored, kept_checks)
    now = reader.now
    settings, gatherer = repo_config.settings, Gatherer(reader, repo_config)
    ledger = with_words(snapshot, reconcile(snapshot, stored, settings, now), settings)
    if repo_config.settings.keepalive.max_cost and snapshot.pull.is_open:
        ledger = with_logged_costs(reader, ledger)
    read_diff = partial(reading_of, workspace, reader, repo_config)
    decided = partial(_decided, workspace, reader, repo_config, stored, now)
    gathered = gatherer.for_decision(snapshot, ledger, now, read_diff)
    # An early decision leaves the checks unsorted, and those that are ignored must not show as CI.
    is_sorted = gathered.ci.checks and gathered.ci != snapshot.ci
    ledger = ledger.but(
        ci=(gathered.ci if is_sorted else counted(snapshot.ci.checks, (), settings.keepalive)).state
    )
    evaluation = decided(gathered, ledger)
    for handed in handed_over(snapshot, ledger, settings, evaluation.decision.reason):
        # The trial makes no request, because it is repeated for as long as no agent can take over.
        trial = decided(gatherer.with_obstacle(Case(gathered, handed, settings, now)), handed)
        if can_take_over(trial.decision):
            return decided(gatherer.for_decision(snapshot, handed, now, read_diff), handed)
    return evaluation


def _decided(
    workspace: Workspace,
    reader: RepoReader,
    repo_config: RepoConfig,
    stored: Ledger,
    now: datetime,
    snapshot: Snapshot,
    ledger: Ledger,
) -> Evaluation:
    decision = decide(snapshot, ledger, repo_config.settings, now)
    ledger, decision = keep_at_rest(Case(snapshot, ledger, repo_config.settings, now), decision)
    ledger = with_findings(Case(snapshot, ledger, repo_config.settings, now), decision, stored.head)
    next_merge = NextMerge()
    if decision.reason is Reason.DONE:
        ledger = ledger if ledger.at_rest else with_logged_costs(reader, ledger)
        case = Case(snapshot, ledger, repo_config.settings, now)
        ledger, next_merge = with_merging(workspace, reader, repo_config, case)
    wants_round = decision.verdict is Verdict.ROUND
    alone = Evaluation(repo_config, snapshot, stored, ledger, ledger, decision, now, wants_round).deciding(
        decision
    )
    alone = replace(alone, next_merge=next_merge)
    if ledger.at_rest or not reaches(alone.case, agent_unavailable):
        return alone
    reservation_lock = read_reservation_lock(workspace)
    return alone.among(read_capacity(workspace), reservation_lock)


def paused_by(workspace: Workspace, repo_config: RepoConfig, number: int | None) -> str | None:
    """Explain the pause that stops Heeler's writes, if any. With no number, only a wider pause counts."""
    if pause := pause_on(workspace, repo_config.repo, number):
        return pause.explanation
    if repo_config.paused:
        return f"The repository has a label named `{labels.REPOSITORY_PAUSE}`. Delete that label to go on."
    return None


def _snapshot(
    workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, ledger: Ledger, kept_checks: bool
) -> Snapshot:
    number = ledger.number
    # Like the ledger, these are read before the forge, so that they are never newer than the pull request.
    agents = repo_config.operator.agents
    runs_here = repo_config.operator.runner.allows(ledger.repo)
    ran_here = runs_here or any(a.agent in agents and agents[a.agent].is_local for a in ledger.attempts)
    local_round = LocalRound.of(workspace, ledger.repo, number) if ran_here else None
    verification = VerifyJob.of(workspace, ledger.repo, number) if runs_here else None
    try:
        pull = reader.pull(number)
    except NotFound:
        if not ledger.runs:
            raise
        pull = _deleted(ledger, reader.now)
    # While the settings are broken, the opt-in labels are unknown, so no pull request is dropped.
    opted_in = repo_config.opts_in(pull.labels) or bool(repo_config.config_fault and ledger.is_live)
    bare = Snapshot(
        pull,
        repo_config.own_login,
        opted_in,
        local_round=local_round,
        verification=verification,
        has_own_runners=workspace.backends.has_own_runners,
        default_branch=repo_config.default_branch,
    )
    if not pull.is_open or not bare.opted_in:
        return bare
    gatherer, vouched_for = Gatherer(reader, repo_config), is_vouched_for(pull.author, repo_config.settings)
    with SideBySide() as calls:
        can_write = None if vouched_for else calls.start(gatherer.can_write, pull.author)
        activity = reader.activity(pull, kept_checks=kept_checks)
        author_can_write = bool(can_write and can_write())
    pause = paused_by(workspace, repo_config, number)
    snapshot = replace(
        bare,
        paused_by=pause,
        paused_alone=pause is not None and paused_by(workspace, repo_config, None) is None,
        config_fault=repo_config.config_fault,
        author_can_write=author_can_write,
        comments=activity.comments,
        events=activity.events,
        commits=activity.commits,
        ci=Ci(tuple(check for check in activity.checks if check.name != VERDICT_CHECK)),
        published=next((check for check in activity.checks if check.name == VERDICT_CHECK), None),
    )
    return gatherer.for_ledger(snapshot, ledger)


def _deleted(ledger: Ledger, now: datetime) -> Pull:
    """Describe a deleted pull request as a closed one. GitHub's staff can delete pull requests."""
    return Pull(
        number=ledger.number,
        labels=(),
        head_sha=ledger.head,
        updated_at=now,
        title=ledger.title,
        body="",
        url=ledger.url,
        author=None,
        is_open=False,
        merged=False,
        head_ref="",
        head_repo=None,
        base_ref="",
        merge_state=MergeState.UNKNOWN,
    )


def _standing(before: CurrentDecision | None, decision: Decision, now: datetime) -> CurrentDecision:
    since = before.since if before and before.reason is decision.reason else now
    return CurrentDecision(
        reason=decision.reason, message=decision.message, advice=decision.advice, since=since
    )
