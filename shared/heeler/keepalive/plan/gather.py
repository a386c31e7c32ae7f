"""Fetches the parts of a snapshot that few decisions need. Data that GitHub withholds is left out."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from heeler.core.parallel import SideBySide
from heeler.forge.models import CheckState, Pull, Review, User
from heeler.forge.port import RepoReader
from heeler.keepalive.config import labels
from heeler.keepalive.config.repo_config import RepoConfig
from heeler.keepalive.decide import checks, expected, finish, gates, next_step, reviews
from heeler.keepalive.decide.agent import agent_unavailable, verify_unavailable
from heeler.keepalive.decide.case import Case
from heeler.keepalive.decide.condition import meets
from heeler.keepalive.decide.decide import Rule, reaches
from heeler.keepalive.plan.evidence.scrubbing import scrubbed
from heeler.keepalive.plan.gather_checks import CheckGatherer
from heeler.keepalive.plan.gather_goal import with_goal
from heeler.keepalive.plan.gather_reviews import with_reviews
from heeler.keepalive.plan.gather_runs import with_causes
from heeler.keepalive.plan.gather_writers import has_priority, with_writers
from heeler.keepalive.reconcile.agent_signals import (
    called_on,
    is_instruction,
    signals_of,
    summoned_by,
)
from heeler.keepalive.snapshot.identities import is_person, is_self, may_summon
from heeler.keepalive.snapshot.snapshot import Snapshot
from heeler.keepalive.state.ledger import Ledger
from heeler.keepalive.state.readings import Reading
from heeler.keepalive.state.reasons import Reason


class Gatherer:
    def __init__(self, reader: RepoReader, repo_config: RepoConfig) -> None:
        self._reader = reader
        self._repo_config = repo_config
        self._settings = repo_config.settings
        self._checks = CheckGatherer(reader, repo_config)

    def can_write(self, user: User | None) -> bool:
        if user is None:
            return False
        return is_self(user, self._repo_config.own_login) or self._reader.can_write(user)

    def for_ledger(self, pr: Snapshot, stored: Ledger) -> Snapshot:
        """Add the facts that the ledger needs to track the tasks and the rounds."""
        pr = self._with_summoners(with_goal(pr, self._reader, self._repo_config, self.can_write))
        pr = self._checks.with_expected(with_writers(pr, stored, self._settings, self.can_write), stored)
        pr = replace(pr, has_priority=has_priority(pr.pull.labels, pr.events, self.can_write))
        return with_causes(self._with_reactions(pr, stored), stored, self._reader, self._settings)

    def for_decision(
        self, pr: Snapshot, ledger: Ledger, now: datetime, read_diff: Callable[[Pull], Reading]
    ) -> Snapshot:
        """Add the facts that the rules need. Each is fetched only if no earlier rule has decided."""
        with SideBySide() as calls:
            read_reviews = partial(self._reader.reviews, pr.pull.number)
            # With no check running, the reviews are nearly always needed, so they are read with the rules.
            if not pr.ci.pending and reaches(Case(pr, ledger, self._settings, now), verify_unavailable):
                return self._in_steps(pr, ledger, now, read_diff, calls.start(read_reviews))
            return self._in_steps(pr, ledger, now, read_diff, read_reviews)

    def _in_steps(
        self,
        pr: Snapshot,
        ledger: Ledger,
        now: datetime,
        read_diff: Callable[[Pull], Reading],
        read_reviews: Callable[[], list[Review]],
    ) -> Snapshot:
        def reviewed(case: Case) -> Snapshot:
            return with_reviews(case, read_reviews(), self._reader, self.can_write)

        steps: tuple[tuple[Rule, Callable[[Case], Snapshot]], ...] = (
            (verify_unavailable, self._checks.with_counted),
            (reviews.summoned_in_review, reviewed),
            (finish.checklist_unclear, lambda case: replace(case.pr, reading=read_diff(case.pr.pull))),
            (checks.base_red, self._with_base),
            (expected.ci_missing, self._checks.with_excuses),
            (agent_unavailable, self.with_obstacle),
            (next_step.condition_not_met, self._with_condition),
            (next_step.sync_branch, self._with_lag),
            (next_step.at_capacity, self._with_runs),
        )
        case, reached = Case(pr, ledger, self._settings, now), None
        for rule, fetch in steps:
            if not reaches(case, rule, reached):
                break
            pr = fetch(case)
            case, reached = (case, rule) if pr is case.pr else (replace(case, pr=pr), None)
        # A person who is asked for help must see the findings, to accept them.
        if reaches(case, gates.needs_human) and gates.needs_human(case) and not pr.config_fault:
            return replace(pr, reading=read_diff(pr.pull))
        return pr

    def _with_summoners(self, pr: Snapshot) -> Snapshot:
        """Check the write access of the last few apparent strangers who mentioned an agent.

        GitHub can show a private member of an organization as a stranger.
        """
        doubtful = [
            comment
            for comment in pr.comments
            if is_person(comment.author, self._settings)
            and not may_summon(comment, self._settings)
            and called_on(comment, self._settings)
        ]
        known = {
            comment.id: comment.model_copy(update={"by_insider": True})
            for comment in doubtful[-3:]
            if self.can_write(comment.author)
        }
        return replace(pr, comments=tuple(known.get(one.id, one) for one in pr.comments)) if known else pr

    def _with_reactions(self, pr: Snapshot, stored: Ledger) -> Snapshot:
        """Add the reactions to the latest instruction or mention of the agent.

        They are fetched only while they could still keep a round open.
        """
        if not any(agent.start_reaction for agent in self._settings.agents.values()):
            return pr
        ended = max((s.id for s in signals_of(pr, self._settings) if s.sign.ends and s.reply), default=0)
        for comment in reversed(pr.comments):
            if comment.id <= ended:
                break
            if is_instruction(comment, pr, self._settings) or summoned_by(comment, pr, self._settings):
                if self._reader.now >= comment.created_at + self._settings.keepalive.round_timeout:
                    break
                latest = stored.latest
                asked = (
                    self._settings.agents.get(latest.agent)
                    if latest and latest.comment_id == comment.id
                    else None
                )
                if asked and not asked.start_reaction:
                    break
                found = self._reader.reactions(comment)
                return replace(pr, reactions={comment.id: tuple(found)})
        return pr

    def with_obstacle(self, case: Case) -> Snapshot:
        round = case.pr.local_round
        said = round.cause if round and round.sign.refuses and round.agent == case.ledger.agent else ""
        is_elsewhere = case.agent.is_local and case.pr.has_own_runners
        obstacle = (
            None if is_elsewhere else case.driver.obstacle(self._settings.runner, self._reader.capabilities)
        )
        return replace(case.pr, obstacle=obstacle, refused_with=scrubbed(said, 500))

    def _with_base(self, case: Case) -> Snapshot:
        if case.ledger.tasks_open or not case.pr.ci.failed:
            return case.pr
        ci, standing = self._checks.on_base(case.pr.pull.base_ref), case.ledger.standing
        # A failing base branch counts as failing until the checks of a later commit pass.
        undecided = ci.among(CheckState.RUNNING) if standing and standing.reason is Reason.BASE_RED else []
        return replace(case.pr, red_on_base=frozenset(check.name for check in (*ci.failed, *undecided)))

    def _with_condition(self, case: Case) -> Snapshot:
        expression = case.rules.condition
        return replace(case.pr, condition=meets(expression, case.pr, case.ledger)) if expression else case.pr

    def _with_lag(self, case: Case) -> Snapshot:
        if case.rules.sync != "always" or case.pr.is_behind or case.has_conflict:
            return case.pr
        return replace(case.pr, lags=self._reader.lags(case.pr.pull))

    def _with_runs(self, case: Case) -> Snapshot:
        if labels.run_limit(case.pr.pull.labels) is None:
            return case.pr
        return replace(case.pr, dispatched_runs=self._reader.dispatched_runs(case.pr.pull))
