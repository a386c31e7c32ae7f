"""Provides the parts of the keepalive's tree: its source, its evaluation effect and its leaves."""

from functools import partial
from importlib.resources import files

from heeler.engine.actions.proposals import Proposals
from heeler.engine.runs.effects import EffectKind, EffectResult
from heeler.engine.runs.leases import SHORT_LEASE
from heeler.engine.runs.operations import Operations
from heeler.engine.trees.definition import Definition
from heeler.engine.trees.leaves import LeafContext, Leaves
from heeler.engine.trees.loader import load_tree
from heeler.forge.forges import Forges
from heeler.keepalive.config.repo_config import operator_settings_of, read_repo_config
from heeler.keepalive.events.decisions import decision_starts
from heeler.keepalive.loop.declined import was_declined
from heeler.keepalive.loop.merges import auto_merge, withdrawals
from heeler.keepalive.loop.notices import notice_for
from heeler.keepalive.loop.slots import slot_changes
from heeler.keepalive.plan.evaluation import evaluate
from heeler.keepalive.plan.local import abandon_jobs, job_changes
from heeler.keepalive.plan.plan import Plan, plan_for
from heeler.keepalive.plan.writes import OnPull
from heeler.keepalive.state.watches import Watch, watch_of
from heeler.store.records import Change, Save
from heeler.store.workspace import Workspace

TREE = "keepalive"


def tree() -> Definition:
    source = files(__package__).joinpath("keepalive.lua").read_text(encoding="utf-8")
    return load_tree(source, origin="keepalive.lua")


def evaluation_effect(forges: Forges, proposals: Proposals, operations: Operations) -> EffectKind[OnPull]:
    look = partial(_evaluate, forges, proposals, operations)
    return EffectKind("keepalive.look", OnPull, look, lease=SHORT_LEASE)


def _evaluate(
    forges: Forges, proposals: Proposals, operations: Operations, workspace: Workspace, pull: OnPull
) -> EffectResult:
    """Decide here and give the tree only the plan, so that snapshots stay out of the run's log."""
    watch = watch_of(workspace, pull.repo)
    if watch is None:
        return EffectResult(
            {"writes": [], "wait": 0, "over": True}, list(abandon_jobs(workspace, pull.repo, pull.number))
        )
    reader = forges.reader(workspace, pull.repo)
    repo_config = read_repo_config(reader, watch, kept=_may_keep_facts(watch, workspace.now()))
    plan = plan_for(evaluate(workspace, reader, repo_config, pull.number), reader)
    news = [*news_of(workspace, plan), *auto_merge(workspace, proposals, plan)]
    news += decision_starts(operations, workspace, plan.evaluation)
    jobs = job_changes(plan.evaluation, workspace.now())
    return EffectResult(
        plan.for_tree(workspace.now()), [*news, *jobs, *slot_changes(workspace, plan.evaluation)]
    )


def _may_keep_facts(watch: Watch, now: float) -> bool:
    """A guard reads the repository's facts again before any write. The runner's jobs have no such guard."""
    return watch.is_kept_up(now) and not operator_settings_of(watch).runner.allows(watch.repo)


def news_of(workspace: Workspace, plan: Plan) -> list[Change]:
    """Return the changes that store what an evaluation found, and tell the owner of it."""
    if not plan.has_news:
        return []
    seen = plan.evaluation
    return [Save(plan.ledger), *notice_for(workspace, seen), *withdrawals(workspace, seen)]


def _goes_on(context: LeafContext) -> bool:
    plan = context.blackboard.get("plan")
    return not (plan and plan["over"])


def _took_first_plan(context: LeafContext) -> bool:
    """Take the plan of the sweep that started the run, if it gave one and it has not been used."""
    board = context.blackboard
    if board.get("plan", None) or not (first := board.get("first_plan", None)):
        return False
    board.set("plan", first)
    return True


LEAVES: Leaves = {
    "keepalive.goes_on": _goes_on,
    "keepalive.took_first_plan": _took_first_plan,
    "keepalive.was_declined": was_declined,
}
