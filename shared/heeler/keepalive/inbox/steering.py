"""Defines the actions on a pull request that change only Heeler's own records."""

from abc import abstractmethod
from typing import TypeVar

from heeler.engine.actions.kinds import Applied, Refusal, TableKind
from heeler.engine.actions.records import Action, Card, Risk
from heeler.forge.names import place_of
from heeler.keepalive.inbox.asks import AcceptChecklist, Ask, PausePull, ResumePull
from heeler.keepalive.loop.pokes import poke
from heeler.keepalive.state.entries import summary_of
from heeler.keepalive.state.ledger import Ledger, ledger_of
from heeler.keepalive.state.pauses import Pause, pause_on
from heeler.store.records import Change, Drop, Save
from heeler.store.workspace import Workspace

A = TypeVar("A", bound=Ask)


def check_applies(ask: Ask, ledger: Ledger) -> None:
    """Raise Refusal if the request does not apply to the pull request as the ledger now records it."""
    pull = summary_of(ledger)
    if objection := (ask.objection(pull) if pull else "Heeler has not evaluated it yet."):
        raise Refusal(objection)


def ask_for_evaluation(workspace: Workspace, ask: Ask) -> list[Change]:
    ledger = ledger_of(workspace, ask.repo, ask.number)
    return poke(workspace, ledger) if ledger.is_live else []


def person_behind(action: Action) -> str:
    """Name the person who asked for the action, or who first approved a model's proposal."""
    return next((vote.by for vote in action.votes if vote.approves), action.proposed_by)


class SteeringAction(TableKind[A]):
    needs_a_person = True

    @abstractmethod
    def changes(self, workspace: Workspace, ledger: Ledger, action: Action, args: A) -> list[Change]: ...

    def place(self, args: A) -> str:
        return place_of(args.repo)

    def card(self, args: A) -> Card:
        return args.card

    def apply(self, workspace: Workspace, action: Action, args: A) -> Applied:
        ledger = ledger_of(workspace, args.repo, args.number)
        check_applies(args, ledger)
        return Applied(
            [*self.changes(workspace, ledger, action, args), *ask_for_evaluation(workspace, args)],
            {"done": args.summary},
        )


class AcceptChecklistAction(SteeringAction[AcceptChecklist]):
    """Pins the checklist that the person was shown, and leaves the limits as they are.

    It does not pin the body's current list, because a later edit counts as a new change.
    """

    name = AcceptChecklist.KIND
    arguments = AcceptChecklist
    risk = Risk.MEDIUM

    def changes(
        self, workspace: Workspace, ledger: Ledger, action: Action, args: AcceptChecklist
    ) -> list[Change]:
        return [Save(ledger.but(tasks=tuple(task.but(pinned=True) for task in ledger.tasks if task.listed)))]


class PauseAction(SteeringAction[PausePull]):
    name = PausePull.KIND
    arguments = PausePull
    risk = Risk.LOW

    def changes(self, workspace: Workspace, ledger: Ledger, action: Action, args: PausePull) -> list[Change]:
        pause = Pause(repo=ledger.repo, number=ledger.number, since=workspace.now(), by=person_behind(action))
        return [] if workspace.get(Pause, pause.address) else [Save(pause)]


class ResumeAction(SteeringAction[ResumePull]):
    name = ResumePull.KIND
    arguments = ResumePull
    risk = Risk.MEDIUM

    def changes(self, workspace: Workspace, ledger: Ledger, action: Action, args: ResumePull) -> list[Change]:
        pause = pause_on(workspace, ledger.repo, ledger.number)
        if pause and pause.number is None:
            raise Refusal(f"A wider pause covers it. Run `{pause.undo}` to lift that.")
        return [Drop(pause)] if pause else []
