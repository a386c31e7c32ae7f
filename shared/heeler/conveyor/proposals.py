"""The conveyor's near end: takes proposals, and approves those that a standing approval covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from heeler.conveyor import grants
from heeler.conveyor.kinds import ActionKind
from heeler.conveyor.moves import Move
from heeler.conveyor.records import Action, Approval, Card, Proposer, State, Waiter
from heeler.core.errors import HeelerError, did_you_mean
from heeler.core.validation import Invalid, validate
from heeler.core.values import Json
from heeler.runs import signals
from heeler.runs.records import RunRef
from heeler.store.records import Change
from heeler.store.table import Conflict
from heeler.store.workspace import Workspace
from heeler.trees.messages import Request


class KeyReused(HeelerError):
    pass


@dataclass(frozen=True)
class Proposal:
    key: str
    """Proposing the same thing under the same key again changes nothing."""
    kind: str
    args: Json
    proposer: Proposer
    waiter: Waiter | None = None


class Proposals:
    """Also the kind of request that a tree's `propose` leaf makes."""

    def __init__(self, kinds: Iterable[ActionKind[Any]]) -> None:
        self._kinds = {kind.name: kind for kind in kinds}

    def propose(self, workspace: Workspace, proposal: Proposal) -> Sequence[Change]:
        """Raises Invalid for arguments that do not fit, and KeyReused, after auditing that."""
        kind = self._kinds.get(proposal.kind)
        if kind is None:
            raise Invalid(f'There is no action "{proposal.kind}".{did_you_mean(proposal.kind, self._kinds)}')
        args = validate(kind.arguments, proposal.args, f'The action "{kind.name}"')
        stored = args.model_dump(mode="json", by_alias=True, round_trip=True)
        action = _action(proposal, kind.place(args), stored, kind.card(args))
        now = workspace.now()

        if earlier := workspace.get(Action, action.address):
            if earlier.args_hash == action.args_hash:
                return []
            if proposal.waiter and earlier.waiter == proposal.waiter:
                # A run makes each request once. This step lost a race, and ticked at another time.
                raise Conflict(f"Another step has proposed the action {earlier.id}.")
            detail = f"Its key was used again with other arguments (hash {action.args_hash})."
            workspace.commit(Move(earlier, now).note("key-reused", detail, _actor(proposal)).changes())
            raise KeyReused(f"The key of the action {earlier.id} was used again with other arguments.")

        expires_at = now + kind.approval_lasts
        move = Move(action.but(due_at=expires_at), now).note(State.PROPOSED, action.title, _actor(proposal))
        if grant := grants.covering(workspace, action):
            approval = Approval(args_hash=action.args_hash, expires_at=expires_at, grant=grant.id)
            detail = f"By the standing approval {grant.id}."
            move.to(State.APPROVED, detail, grant.granted_by, approval=approval, due_at=now)
        return move.changes()

    def open(self, workspace: Workspace, run: RunRef, request: Request) -> Sequence[Change]:
        proposal = Proposal(
            key=_key(run, request.id),
            kind=request.args["kind"],
            args=request.args["args"],
            proposer=Proposer.TREE,
            waiter=Waiter(run=run, request=request.id),
        )
        try:
            return self.propose(workspace, proposal)
        except (Invalid, KeyReused) as error:
            return [signals.result(run, request.id, workspace.now(), error=str(error))]

    def cancel(self, workspace: Workspace, run: RunRef, request: str) -> Sequence[Change]:
        action = workspace.get(Action, Action.at(Action.id_for(_key(run, request))))
        if action is None or action.state not in (State.PROPOSED, State.APPROVED):
            return []
        move = Move(action.but(waiter=None), workspace.now())
        return move.to(State.CANCELLED, "The node that proposed it was halted.", f"run:{run.id}").changes()


def _key(run: RunRef, request: str) -> str:
    return f"{run.id}\n{request}"


def _actor(proposal: Proposal) -> str:
    return f"run:{proposal.waiter.run.id}" if proposal.waiter else proposal.proposer


def _action(proposal: Proposal, place: str, args: Json, card: Card) -> Action:
    return Action(
        id=Action.id_for(proposal.key),
        place=place,
        kind=proposal.kind,
        args=args,
        title=card.title,
        subject=card.subject,
        trace=card.trace,
        proposer=proposal.proposer,
        waiter=proposal.waiter,
    )
