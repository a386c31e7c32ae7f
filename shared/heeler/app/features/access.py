"""Offers the API's own routes the services that they need from other features."""

from heeler.app.api import Offers
from heeler.app.feature import Feature
from heeler.app.features.notify import Notify
from heeler.notify.courier import Courier


class Access(Feature):
    def services(self) -> Offers:
        return {Courier: lambda: self.app.engine.feature(Notify).courier}


FEATURE = Access
