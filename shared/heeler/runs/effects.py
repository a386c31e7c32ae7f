"""Effects: the reads that a tree asks for. Each runs under a lease, is retried, and ends as a signal."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from heeler.core.errors import HeelerError, RetryLater, did_you_mean, explain
from heeler.core.validation import validate
from heeler.core.values import Json
from heeler.runs import signals
from heeler.runs.records import RunRef, partition
from heeler.runs.work import Duty, backoff
from heeler.store.queue import Lane
from heeler.store.records import Address, Change, Drop, Save, Work
from heeler.store.table import Conflict
from heeler.store.workspace import Workspace
from heeler.trees.messages import Request

log = logging.getLogger(__name__)

A = TypeVar("A", bound=BaseModel)

MAX_TRIES = 4
_EFFECT = "effect#"


@dataclass(frozen=True)
class Finding:
    value: Json
    changes: Sequence[Change] = ()
    """Committed together with the result. If they lose a race, the effect runs again."""


@dataclass(frozen=True)
class EffectKind(Generic[A]):
    """`run` may be called more than once for one request, so it must write nothing outside."""

    name: str
    arguments: type[A]
    run: Callable[[Workspace, A], Finding]
    lease: float = 60.0


class Effect(Work):
    KIND = "effect"
    LANE = Lane.EFFECTS

    run: str
    request: str
    kind: str
    args: Json
    tries: int = 0

    @staticmethod
    def at(run: str, request: str) -> Address:
        return Address(partition(run), f"{_EFFECT}{request}")

    @property
    def address(self) -> Address:
        return self.at(self.run, self.request)


def hurry(workspace: Workspace, run: str) -> list[Change]:
    """Makes a run's effects due now. One that is under way starts afresh, since its worker may be gone."""
    now = workspace.now()
    effects = workspace.query(Effect, partition(run), _EFFECT)
    return [Save(effect.but(due_at=now)) for effect in effects if effect.due_at and effect.due_at > now]


class Effects:
    def __init__(self, kinds: Iterable[EffectKind[Any]]) -> None:
        self._kinds = {kind.name: kind for kind in kinds}

    @property
    def duties(self) -> list[Duty[Any]]:
        return [Duty(Effect, self._run)]

    def open(self, workspace: Workspace, run: RunRef, request: Request) -> Sequence[Change]:
        kind, args = request.args["kind"], request.args["args"]
        now = workspace.now()
        return [
            Save(Effect(run=run.id, place=run.place, request=request.id, kind=kind, args=args, due_at=now))
        ]

    def cancel(self, workspace: Workspace, run: RunRef, request: str) -> Sequence[Change]:
        effect = workspace.get(Effect, Effect.at(run.id, request))
        return [Drop(effect)] if effect else []

    def _run(self, workspace: Workspace, effect: Effect) -> None:
        try:
            kind = self._kind(effect)
            args = validate(kind.arguments, effect.args, f'The effect "{kind.name}"')
        except HeelerError as error:
            return _end(workspace, effect, Finding(None), str(error))

        # The try is counted before it is made, so an effect that kills its worker also comes to an end.
        leased = effect.but(tries=effect.tries + 1, due_at=workspace.now() + kind.lease)
        workspace.commit([Save(leased, hint=False)])
        leased = leased.saved()
        try:
            _end(workspace, leased, kind.run(workspace, args))
        except Conflict:
            # If it is the effect that changed, it was cancelled or taken over, and this conflicts too.
            workspace.commit([Save(leased.but(due_at=workspace.now()))])
        except RetryLater as wait:
            log.warning("%s", wait)
            due_at = workspace.now() + max(wait.seconds, 1)
            workspace.commit([Save(leased.but(tries=effect.tries, due_at=due_at))])
        except Exception as error:
            _failed(workspace, leased, error)

    def _kind(self, effect: Effect) -> EffectKind[Any]:
        if effect.kind not in self._kinds:
            raise HeelerError(f'There is no effect "{effect.kind}".{did_you_mean(effect.kind, self._kinds)}')
        if effect.tries >= MAX_TRIES:
            raise HeelerError(f'The effect "{effect.kind}" was begun {MAX_TRIES} times and never finished.')
        return self._kinds[effect.kind]


def _failed(workspace: Workspace, effect: Effect, error: Exception) -> None:
    log.warning(
        "%s failed for %s (try %d of %d): %s",
        effect.kind,
        effect.run,
        effect.tries,
        MAX_TRIES,
        explain(error),
        exc_info=None if isinstance(error, HeelerError) else error,
    )
    if effect.tries >= MAX_TRIES:
        _end(workspace, effect, Finding(None), explain(error))
    else:
        workspace.commit([Save(effect.but(due_at=workspace.now() + backoff(effect.tries)))])


def _end(workspace: Workspace, effect: Effect, finding: Finding, error: str | None = None) -> None:
    run = RunRef(id=effect.run, place=effect.place)
    result = signals.result(run, effect.request, workspace.now(), finding.value, error)
    workspace.commit([Drop(effect), result, *finding.changes])
