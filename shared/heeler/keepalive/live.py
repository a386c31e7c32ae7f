"""Holds the keepalive's operations that need the engine or a forge. They are `keepalive.live`."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from heeler.core.errors import HeelerError, RetryLater, UsageError
from heeler.core.settings import Layer
from heeler.core.values import Json, digest
from heeler.engine.actions.approvals import find_action
from heeler.engine.actions.records import NEXT, OPERATOR, Action, State
from heeler.engine.engine import Engine
from heeler.forge.errors import BadToken, NotFound, Unavailable
from heeler.forge.limits import Sleep
from heeler.forge.names import place_of
from heeler.forge.port import Freshness
from heeler.forge.workspaces import by_workspace, workspace_of
from heeler.keepalive.actions.create_label import CreateLabel, NewLabel
from heeler.keepalive.config.repo_config import read_repo_config, verified
from heeler.keepalive.doctor.examination import Report, examine
from heeler.keepalive.errors import NotApplicable
from heeler.keepalive.inbox.asks import AcceptFindings, Ask, Merge, PausePull, ResumePull
from heeler.keepalive.inbox.guidance import Tell, Withdraw
from heeler.keepalive.inbox.steering import ask_for_evaluation
from heeler.keepalive.loop.owners import Owners
from heeler.keepalive.loop.pokes import poke
from heeler.keepalive.loop.run import news_of
from heeler.keepalive.loop.scan import Sweep, fresh_plan
from heeler.keepalive.loop.stoppages import stoppage_changes
from heeler.keepalive.loop.supervisor import Supervisor
from heeler.keepalive.plan.plan import Plan
from heeler.keepalive.plan.writes import SyncOnRequest
from heeler.keepalive.start.requests import request_start
from heeler.keepalive.start.starter import Starter
from heeler.keepalive.state.account import describe
from heeler.keepalive.state.entries import Summary
from heeler.keepalive.state.ledger import ledger_of
from heeler.keepalive.state.watches import Watch, watch_of
from heeler.store.records import Change
from heeler.store.table import Conflict, Key
from heeler.store.workspace import Workspace

_OUTCOME_SECONDS = 20


@dataclass(frozen=True)
class BranchSync:
    action: Action
    base: str
    forge_title: str


class LiveOperations:
    def __init__(self, supervisor: Supervisor, engine: Engine) -> None:
        self.supervisor = supervisor
        self._forges = supervisor.forges
        self._engine = engine
        self.owners = Owners(supervisor)
        self.starter = Starter(supervisor, engine)

    def connect(self, anywhere: Workspace, repos: Sequence[str]) -> None:
        """Raise an error if a repository has no credential. Let refused credentials be tried again."""
        for repo in repos:
            self.supervisor.reach(anywhere, repo)
        for workspace, _ in by_workspace(anywhere, repos):
            self._forges.unblock(workspace)

    def note_missing_tokens(self, anywhere: Workspace, repos: Sequence[str]) -> bool:
        """Call `cannot_start` for each repository that has no credential."""
        is_news = False
        for repo in repos:
            try:
                self.supervisor.reach(anywhere, repo)
            except (UsageError, BadToken) as error:
                is_news |= self.cannot_start(anywhere, repo, error)
        return is_news

    def cannot_start(self, anywhere: Workspace, repo: str, error: HeelerError) -> bool:
        """Record that a watch could not begin again. Return whether that may have given a notice."""
        workspace, sweep = workspace_of(anywhere, repo), Sweep(repo)
        sweep.fail(repo, error)
        is_news = bool(stoppage_changes(workspace, sweep))
        workspace.transact(lambda: stoppage_changes(workspace, sweep))
        return is_news

    def watch(self, anywhere: Workspace, repo: str, settings: Layer) -> Watch:
        """Watch the repository under the name that the forge gives it. Raise an error if it is not there."""
        workspace = workspace_of(anywhere, repo)
        # An outage passes by itself, and the first poll reports it.
        with suppress(Unavailable, RetryLater):
            repo = self.supervisor.verify(workspace, repo)
        return self.supervisor.watch(workspace, repo, settings)

    def dry_run(
        self, anywhere: Workspace, repos: Sequence[str], settings: Layer, sleep: Sleep
    ) -> Iterator[Sweep]:
        """Yield what a sweep of each repository would do now. Nothing is written to a forge."""
        self._forges.wait_with(sleep)
        for workspace, its_repos in by_workspace(anywhere, repos):
            watches = [Watch(repo=repo, place=place_of(repo), settings=settings) for repo in its_repos]
            yield from self.supervisor.scanner.scan(workspace, watches)

    def plan(self, workspace: Workspace, watch: Watch, number: int) -> Plan:
        """Evaluate one pull request now, and return what Heeler would do about it."""
        reader = self._forges.reader(workspace, watch.repo)
        repo_config = read_repo_config(reader, watch)
        try:
            return fresh_plan(workspace, repo_config, number, reader)
        except NotFound:
            raise HeelerError(f"{repo_config.repo} has no pull request with that number.") from None

    def examine(self, workspace: Workspace, watch: Watch) -> Report:
        """Check that a repository is ready to be watched."""
        reader = self._forges.reader(workspace, watch.repo, Freshness.SWEEP)
        capabilities = self._forges.of(workspace, watch.repo).capabilities
        return examine(reader, watch, capabilities, self.supervisor.runner)

    def create_labels(self, workspace: Workspace, labels: Sequence[NewLabel], *, by: str) -> list[Action]:
        """Create the labels now, and return one action for each."""
        actions = [self._execute(workspace, CreateLabel.name, label.model_dump(), by) for label in labels]
        # A conflict means that another process is sealing the audit log.
        with suppress(Conflict):
            self._engine.sealer.seal(workspace)
        return actions

    def sync(self, workspace: Workspace, repo: str, number: int, *, by: str) -> BranchSync:
        """Ask the forge to merge a pull request's base into its branch, now."""
        reader = self._forges.reader(workspace, repo)
        verified(reader, repo)
        try:
            pull = reader.pull(number)
        except NotFound:
            raise HeelerError(f"{repo} has no pull request with that number.") from None
        if not pull.is_open:
            raise HeelerError(f"{repo}#{number} is closed.")
        write = SyncOnRequest(repo=repo, number=number, head=pull.head_sha)
        action = self._execute(workspace, write.KIND, write.model_dump(), by)
        return BranchSync(action, pull.base_ref, self._forges.of(workspace, repo).title)

    def start(self, workspace: Workspace, repo: str, what: int | str, *, by: str) -> Action:
        """Start work on the issue with this number, or on a new one with this text."""
        return request_start(self._forges, self._engine, workspace, repo, what, by=by)

    def request(
        self, workspace: Workspace, pull: Summary, kind: type[Ask], *, by: str, **fields: object
    ) -> Action:
        """Propose a person's request for a pull request, with that person's approval."""
        ask = kind.model_validate({**pull.model_dump(include={"repo", "number", "title", "url"}), **fields})
        if watch_of(workspace, pull.repo) is None:
            raise NotApplicable(f"{pull.repo} is no longer watched.")
        if objection := ask.objection(pull):
            raise NotApplicable(objection)
        approvals = self._engine.approvals
        action = _automatic(workspace, pull, ask) or approvals.act(
            workspace, _key(workspace, ask), ask.KIND, ask.model_dump(mode="json"), by
        )
        if action.state is State.PROPOSED:
            # Someone else may have asked first, and then this request counts towards their quorum.
            action = approvals.approve(workspace, action.id, by, action.args_hash)
        # If the action's own evaluation refuses it, this one brings the card up to date.
        workspace.transact(lambda: ask_for_evaluation(workspace, ask))
        return action

    def merge(self, workspace: Workspace, pull: Summary, head: str, method: str | None, *, by: str) -> Action:
        return self.request(workspace, pull, Merge, by=by, head=head, method=method, base=pull.merging.base)

    def refresh(self, workspace: Workspace, repo: str, number: int) -> None:
        """Evaluate a supervised pull request now, and store the result. Its run makes any writes."""
        watch, ledger = watch_of(workspace, repo), ledger_of(workspace, repo, number)
        if watch is None or not ledger.is_live:
            return

        def changes() -> list[Change]:
            news = news_of(workspace, self.plan(workspace, watch, number))
            return [*news, *poke(workspace, ledger)] if news else []

        workspace.transact(changes)

    def carry_out(self, workspace: Workspace, action: Action, sleep: Callable[[float], None]) -> Action:
        """Make an approved write here, or wait a little for the process that has taken it."""
        for _ in range(_OUTCOME_SECONDS):
            self._engine.worker.handle(Key(workspace.id, *action.address))
            action = find_action(workspace, action.id)
            if action.state not in (State.APPROVED, State.EXECUTING):
                break
            sleep(1)
        return action

    def accept(self, workspace: Workspace, pull: Summary, keys: Sequence[str], *, by: str) -> Action:
        shown = [describe(one) for one in pull.account.blocking if one.key in keys]
        action = self.request(workspace, pull, AcceptFindings, by=by, keys=sorted(set(keys)), shown=shown)
        # The operator's command may be the only process that runs.
        if by == OPERATOR and action.state is State.APPROVED:
            self._engine.worker.handle(Key(workspace.id, *action.address))
        return find_action(workspace, action.id)

    def tell(self, workspace: Workspace, pull: Summary, text: str, answers: int | None, *, by: str) -> Action:
        return self.request(workspace, pull, Tell, by=by, text=text, answers=answers)

    def withdraw(self, workspace: Workspace, pull: Summary, guidance: int, *, by: str) -> Action:
        return self.request(workspace, pull, Withdraw, by=by, guidance=guidance)

    def pause_pull(self, workspace: Workspace, pull: Summary, *, by: str) -> Action:
        return self.request(workspace, pull, PausePull, by=by)

    def resume_pull(self, workspace: Workspace, pull: Summary, *, by: str) -> Action:
        return self.request(workspace, pull, ResumePull, by=by)

    def _execute(self, workspace: Workspace, kind: str, args: Json, by: str) -> Action:
        """Make this one write here. Other work that is due belongs to whoever watches the repository."""
        action = self._engine.approvals.act(workspace, secrets.token_hex(16), kind, args, by)
        if action.state is State.APPROVED:
            self._engine.worker.handle(Key(workspace.id, *action.address))
        return find_action(workspace, action.id)


def _automatic(workspace: Workspace, pull: Summary, ask: Ask) -> Action | None:
    """Return the automatic merge that waits for approval, so that a tap on Merge counts towards it."""
    if not (isinstance(ask, Merge) and ask.method is None and pull.merging.asked):
        return None
    action = find_action(workspace, pull.merging.asked)
    is_open = action.state is State.PROPOSED and workspace.now() < action.decide_by
    return action if is_open and action.args["base"] == ask.base else None


def _key(workspace: Workspace, ask: Ask) -> str:
    """Return the same key for every tap on one button, until the action that they made has ended."""
    stem = f"pull:{ask.KIND}:{digest(ask.model_dump(mode='json'))}"
    keys = (f"{stem}:{number}" for number in count())
    return next(key for key in keys if not _has_ended(workspace, key))


def _has_ended(workspace: Workspace, key: str) -> bool:
    action = workspace.get(Action, Action.at(Action.id_for(key)))
    return action is not None and action.state not in NEXT
