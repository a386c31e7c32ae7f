"""Lets routes reach the engine's services by their class, without knowing how they are wired."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, runtime_checkable

from heeler.access.secrets import Secrets
from heeler.api.calls import AuditKey
from heeler.app.secrets import secrets_of

if TYPE_CHECKING:
    from heeler.app.application import App

S = TypeVar("S")
Offers = Mapping[type[Any], Callable[[], object]]


@runtime_checkable
class Serving(Protocol):
    """A Feature with this method offers services to routes."""

    def services(self) -> Offers:
        """For each class, how to get its object. That is called only when a route asks for it."""


class AppServices:
    def __init__(self, app: "App") -> None:
        self._app = app

    def __call__(self, kind: type[S], /) -> S:
        for offers in self._offers():
            if kind in offers:
                return cast(S, offers[kind]())
        raise LookupError(f"No feature offers {kind.__name__}. Add it to a Feature's services().")

    def _offers(self) -> Iterator[Offers]:
        """Cheapest first: a route that needs no engine does not load it."""
        yield {Secrets: lambda: secrets_of(self._app), AuditKey: lambda: AuditKey(self._app.audit_key())}
        from heeler.app.features import feature_classes

        engine = self._app.engine
        parts = [engine.runs, engine.keepalive, *vars(engine.conveyor).values()]
        yield {type(part): partial(_itself, part) for part in parts}
        for feature in map(engine.feature, feature_classes()):
            if isinstance(feature, Serving):
                yield feature.services()


def _itself(part: object) -> object:
    return part
