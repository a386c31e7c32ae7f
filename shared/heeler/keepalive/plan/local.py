"""Plans the keepalive's side of local work: pushes and replies to propose, and jobs to start or stop."""

from collections.abc import Iterator
from datetime import timedelta

from heeler.agents.drivers import driver_for
from heeler.agents.port import Timeline
from heeler.agents.records import LocalRound, RunnerJob, Stage, VerifyJob
from heeler.keepalive.decide.agent import agent_working
from heeler.keepalive.decide.decide import reaches
from heeler.keepalive.plan.comments.reply import reply_text
from heeler.keepalive.plan.evaluation import Evaluation
from heeler.keepalive.plan.writes import Push, PushWithWorkflows, Reply, Write
from heeler.keepalive.state.reasons import Reason
from heeler.keepalive.state.watches import run_of
from heeler.store.records import Change, Save
from heeler.store.table import ABSENT
from heeler.store.workspace import Workspace

KEPT_AFTER_OPT_OUT = timedelta(days=14)
"""The label is often put on again, so the checkout and any work that was not pushed stay for this long."""
_PUSH_SHOWS_WITHIN = timedelta(minutes=15)
"""A forge in trouble shows a push late. One that someone has forced away never shows."""
_STOPS = {
    Reason.CLOSED: "The pull request was closed.",
    Reason.NOT_OPTED_IN: "The pull request was opted out.",
    Reason.PAUSED: "The pull request was paused.",
    Reason.RUNNER_NOT_ALLOWED: "The settings no longer allow it to run here.",
}


def local_write(evaluation: Evaluation) -> Write | None:
    """Return the push or the reply that the local round waits for."""
    round, pr = evaluation.snapshot.local_round, evaluation.snapshot
    if round is None or evaluation.decision.reason is not Reason.AGENT_WORKING:
        return None
    naming = round.model_dump(include={"repo", "number", "round", "attempt", "agent"})
    if round.stage is Stage.TO_PUSH:
        push = PushWithWorkflows if round.workflows else Push
        return push(**naming, branch=round.branch, commit=round.commit, diff=round.workflow_diff)
    if round.stage is not Stage.TO_REPLY:
        return None
    # The reply ends the round. If the forge still showed the old head then, its old checks would be judged.
    is_shown = round.commit in (pr.pull.head_sha, *(commit.sha for commit in pr.commits))
    if round.pushed_at and not is_shown and evaluation.now < round.pushed_at + _PUSH_SHOWS_WITHIN:
        return None
    return Reply(**naming, body=reply_text(round, evaluation))


def job_changes(evaluation: Evaluation, now: float) -> list[Change]:
    """Return what to store so that the runner's jobs fit the decision."""
    pr, reason = evaluation.snapshot, evaluation.decision.reason
    stays = KEPT_AFTER_OPT_OUT.total_seconds() if reason is Reason.NOT_OPTED_IN else 0
    remove_at = now + stays if reason.ends_run else None
    round, verification = pr.local_round, pr.verification
    if why := _STOPS.get(reason):
        round, verification = _cancelled(evaluation, why), verification and verification.cancelled_for(why)
    jobs = (round, _verification(evaluation, now) or verification)
    current = (_in_this_run(job, evaluation, remove_at) for job in jobs if job)
    return [Save(job) for job in current if job not in (pr.local_round, pr.verification)]


def abandon_jobs(workspace: Workspace, repo: str, number: int) -> Iterator[Change]:
    """Stop the jobs of a pull request whose repository is no longer watched."""
    remove_at = workspace.now() + KEPT_AFTER_OPT_OUT.total_seconds()
    for kind in (LocalRound, VerifyJob):
        if job := kind.of(workspace, repo, number):
            yield Save(job.cancelled_for("The repository is no longer watched.").removed_at(remove_at))


def _cancelled(evaluation: Evaluation, why: str) -> LocalRound | None:
    round = evaluation.snapshot.local_round
    agent = evaluation.repo_config.operator.agents.get(round.agent) if round else None
    if round is None or agent is None or not agent.is_local:
        return round and round.cancelled_for(why)  # the settings have changed since the round began
    return driver_for(round.agent, agent).cancel(Timeline(local_round=round), why) or round


def _in_this_run(job: RunnerJob, evaluation: Evaluation, remove_at: float | None) -> RunnerJob:
    """A pull request that is reopened gets a new run, which takes its jobs over."""
    if (remove_at is None) == (job.remove_at is None):
        return job
    ledger = evaluation.ledger
    return job.but(run=run_of(ledger.repo, ledger.number, ledger.runs).id).removed_at(remove_at)


def _verification(evaluation: Evaluation, now: float) -> VerifyJob | None:
    """Verify commands run only past the gates, so never on a fork or on an untrusted author's code."""
    pr, ledger, rules = evaluation.snapshot, evaluation.ledger, evaluation.case.rules
    if not rules.verify or pr.verification_of(rules.verify) or not reaches(evaluation.case, agent_working):
        return None
    if ledger.at_rest or (pr.local_round and pr.local_round.is_open):
        return None
    run = run_of(ledger.repo, ledger.number, ledger.runs)
    return VerifyJob(
        repo=ledger.repo,
        number=ledger.number,
        run=run.id,
        place=run.place,
        branch=pr.pull.head_ref,
        base_branch=pr.pull.base_ref,
        head=pr.pull.head_sha,
        commands=rules.verify,
        timeout=rules.verify_timeout.total_seconds(),
        asked_at=evaluation.now,
        due_at=now,
        version=pr.verification.version if pr.verification else ABSENT,
    )
