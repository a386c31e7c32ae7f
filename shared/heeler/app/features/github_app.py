"""Wires up the GitHub App."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature
from heeler.app.features.keepalive import Keepalive
from heeler.keepalive.github_app.census import CensusTaker
from heeler.runs.work import Duty

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class GitHubApp(Feature):
    census: CensusTaker

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        credentials = engine.feature(Keepalive).credentials
        self.census = CensusTaker(credentials, lambda *args: engine.keepalive.watch(*args))
        return self.census.duties


FEATURE = GitHubApp
