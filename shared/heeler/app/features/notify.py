"""Wires up notifications."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature, Offers
from heeler.app.secrets import secrets_of
from heeler.notify.courier import Courier
from heeler.notify.push import WebPush
from heeler.runs.work import Duty

if TYPE_CHECKING:
    from heeler.app.application import App
    from heeler.app.engine import Engine


class Notify(Feature):
    def __init__(self, app: "App") -> None:
        super().__init__(app)
        secrets = secrets_of(app)
        self.courier = Courier(secrets, WebPush(secrets))

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        return self.courier.duties

    def services(self) -> Offers:
        return {Courier: lambda: self.courier}


FEATURE = Notify
