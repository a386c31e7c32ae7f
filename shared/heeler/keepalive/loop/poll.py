"""Polls one repository: reads its lists, and evaluates only the pull requests that are due for it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from heeler.core.errors import HeelerError
from heeler.core.parallel import SideBySide
from heeler.core.values import digest
from heeler.forge.errors import NotFound
from heeler.forge.forges import Forges
from heeler.forge.models import ListedPull, MergeState
from heeler.forge.port import Freshness
from heeler.keepalive.config.repo_config import RepoConfig, read_repo_config, verified
from heeler.keepalive.loop import attention
from heeler.keepalive.loop.attention import ROTATION, Signs, Why
from heeler.keepalive.loop.issues import labelled_issues
from heeler.keepalive.loop.scan import Sweep, each, plan_together, unlisted
from heeler.keepalive.plan.evaluation import Evaluation, evaluate, evaluate_under_way
from heeler.keepalive.plan.gather_goal import issues_behind
from heeler.keepalive.plan.plan import Plan
from heeler.keepalive.report.archive import current_ledgers
from heeler.keepalive.state.pauses import pauses_of
from heeler.keepalive.state.polls import PollState, Seen, poll_state_of
from heeler.keepalive.state.watches import Watch
from heeler.store.workspace import Workspace

_THREADS = 8
_GOES_ON_IN = 60.0
_LAG = timedelta(seconds=10)
"""A forge's lists can lag each other, so a change that is younger than this is read once more."""


@dataclass(frozen=True)
class Polled:
    sweep: Sweep
    state: PollState | None = None
    """If this is set, save it once the sweep has been acted on. After a crash, the poll is then repeated."""


def poll(forges: Forges, workspace: Workspace, watch: Watch) -> Polled:
    """Evaluate what is due, as far as the rate limits allow. This changes nothing."""
    sweep = Sweep(watch.repo, is_poll=True)
    try:
        return Polled(sweep, _Poll(forges, workspace, watch, sweep).run())
    except HeelerError as error:
        sweep.fail(watch.repo, error)
        return Polled(sweep)


class _Poll:
    def __init__(self, forges: Forges, workspace: Workspace, watch: Watch, sweep: Sweep) -> None:
        self._workspace, self._sweep = workspace, sweep
        self._headroom = partial(forges.headroom, workspace, watch.repo)
        self._reader = reader = forges.reader(workspace, watch.repo, Freshness.POLL)
        verified(reader, watch.repo)
        self._before = poll_state_of(workspace, watch.repo)
        # The time is taken before the list, so that no change can fall between the two unnoticed.
        self._began = reader.now
        with SideBySide() as calls:
            read_pulls, signs = calls.start(reader.open_pulls), calls.start(self._read_signs)
            self._config = config = read_repo_config(reader, watch)
            sweep.issues, pulls = labelled_issues(reader, config), read_pulls()
            self._signs = replace(signs(), tips=self._tips(pulls))
        self._listed = {pull.number: pull for pull in pulls if config.opts_in(pull.labels)}
        self._stamps = _stamps(workspace, config, self._listed)
        self._seen = dict(self._before.pulls)
        sweep.repo_config, sweep.opted_in, sweep.reader = config, sorted(self._listed), reader

    def run(self) -> PollState | None:
        """Fill in the sweep. Return the state to save, or None if the stored one still holds."""
        tidied_at = self._tidy()
        for number in self._listed.keys() - self._seen.keys():
            # Only what appears while Heeler watches is news. The rest is the backlog of a first start.
            stamp = "" if self._before.tidied_at else self._stamps[number]
            self._seen[number] = Seen(stamp=stamp, at=self._began)
        due = self._due()
        jobs = {number: partial(self._read, number, why) for number, why in due.items()}
        found = filter(None, each(self._sweep, jobs, _THREADS))
        evaluations = sorted(found, key=lambda one: one.ledger.number)
        plan_together(self._workspace, [(self._sweep, self._reader, evaluations)])
        self._remember(due)
        state = self._before.but(pulls=self._seen, tidied_at=tidied_at)
        return None if state == self._before else state

    def _tidy(self) -> float:
        """Now and then, compare the list with the ledgers. Return when that was last done."""
        last, now = self._before.tidied_at, self._workspace.now()
        if last is not None and 0 <= now - last < ROTATION.total_seconds():
            return last
        for number in unlisted(self._workspace, self._sweep):
            self._seen.setdefault(number, Seen(stamp="", at=self._began))
        if last is None:
            # A single pass or an older release may have left rounds open. They go before the backlog.
            for ledger in current_ledgers(self._workspace, self._config.repo):
                standing, stamp = ledger.standing, self._stamps.get(ledger.number)
                if stamp and standing and attention.is_under_way(standing.reason):
                    self._seen[ledger.number] = Seen(stamp=stamp, at=self._began, close=True)
        return now

    def _due(self) -> dict[int, Why]:
        """Return the pull requests to read, the most urgent first."""
        ranked = sorted(
            attention.urgency(why, listed, self._seen[number])
            for number, listed in self._listed.items()
            if (why := attention.why_due(listed, self._stamps[number], self._seen[number], self._signs))
        )
        # Only an evaluation shows why a pull request has left the list.
        gone = dict.fromkeys(sorted(self._seen.keys() - self._listed.keys()), Why.CHANGED)
        return gone | {number: why for why, *_, number in ranked}

    def _read_signs(self) -> Signs:
        """Read the lists of workflow runs and of issues, if a pull request at rest depends on them."""
        signs = Signs(self._began)
        resting = [seen for seen in self._before.pulls.values() if seen.reason and not seen.close]
        if not resting or not attention.can_afford(Why.UNREAD, timedelta(0), self._headroom()):
            return signs
        with SideBySide() as calls:
            since = min((seen.at for seen in resting if seen.issues), default=None)
            issues = calls.start(self._reader.changed_issues, since) if since else dict
            ci = self._reader.changed_ci() if any(map(attention.rests_on_ci, resting)) else {}
            return replace(signs, ci=ci, issues=issues())

    def _tips(self, pulls: list[ListedPull]) -> dict[str, str]:
        """Return the commits of the bases. The list already shows one that is a pull request's branch."""
        repo = self._config.repo.lower()
        tips = {pull.head_ref: pull.head_sha for pull in pulls if (pull.head_repo or "").lower() == repo}
        tips[""] = self._config.tip
        bases = {seen.base for seen in self._before.pulls.values() if attention.rests_on_ci(seen)}
        for base in sorted(bases - tips.keys()):
            with suppress(NotFound):  # Its pull requests are closed or moved, and the list shows that.
                tips[base] = self._reader.branch_head(base)
        return tips

    def _read(self, number: int, why: Why) -> Evaluation | None:
        seen = self._seen[number]
        if not attention.can_afford(why, self._began - seen.at, self._headroom()):
            if why <= Why.UNREAD:
                self._sweep.goes_on_in = self._sweep.goes_on_in or _GOES_ON_IN
            return None
        if why is Why.BASE_MOVED:
            # One request shows whether the move matters. If the forge does not know yet, the next poll asks.
            merge_state = self._reader.pull(number).merge_state
            if merge_state is MergeState.UNKNOWN:
                return None
            if merge_state is seen.merge_state:
                self._seen[number] = seen.but(tip=self._signs.short_tip(seen.base))
                return None
        read = evaluate_under_way if why is Why.UNDER_WAY else evaluate
        try:
            return read(self._workspace, self._reader, self._config, number)
        except NotFound:
            if number in self._listed:
                raise
            del self._seen[number]  # It was deleted before it had a run.
            return None

    def _remember(self, due: dict[int, Why]) -> None:
        for plan in self._sweep.plans:
            number, old = plan.ledger.number, self._seen[plan.ledger.number]
            if number not in self._listed and plan.evaluation.decision.reason.ends_run:
                del self._seen[number]
                continue
            new = self._seen_in(plan)
            if due[number] is Why.CHANGED:
                new = new.but(at=new.at - _LAG)
            # The time only orders the line, so it is not worth a write while all are served.
            same = due[number] is Why.UNDER_WAY and not self._sweep.goes_on_in and new.but(at=old.at) == old
            self._seen[number] = old if same else new
        self._sweep.unread = sum(self._seen[number].reason is None for number in self._listed)

    def _seen_in(self, plan: Plan) -> Seen:
        """A pull request whose run has something to do stays close, until a poll finds that it is done."""
        pr, reason = plan.evaluation.snapshot, plan.evaluation.decision.reason
        base = "" if pr.pull.base_ref == self._config.default_branch else pr.pull.base_ref
        return Seen(
            stamp=self._stamps.get(pr.pull.number, ""),
            at=self._began,
            reason=reason,
            close=attention.is_under_way(reason) or (plan.needs_run and not plan.is_first_wait),
            base=base,
            tip=self._signs.short_tip(base),
            merge_state=pr.pull.merge_state,
            issues=issues_behind(pr, self._config),
        )


def _stamps(workspace: Workspace, config: RepoConfig, listed: dict[int, ListedPull]) -> dict[int, str]:
    """Return, for each pull request, a digest of all that the poll knows of it without reading it."""
    if not listed:
        return {}
    faults = [config.config_fault, config.template_fault]
    shared = digest([config.settings.model_dump_json(), config.template, faults, config.paused])
    pauses = pauses_of(workspace)
    return {
        number: digest([shared, pull.model_dump_json(), any(p.covers(config.repo, number) for p in pauses)])[
            :12
        ]
        for number, pull in listed.items()
    }
