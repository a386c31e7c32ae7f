"""What a workspace has spent on models in a day, and its cap."""

from pydantic import Field

from heeler.core.clock import as_datetime
from heeler.core.errors import HeelerError
from heeler.prompts.settings import ModelSettings
from heeler.services.models.shapes import Usage
from heeler.store.records import Address, Change, Part, Record, Save
from heeler.store.workspace import Workspace


class CapReached(HeelerError):
    pass


class Tally(Part):
    calls: int = 0
    usage: Usage = Usage()
    cost: float | None = 0.0
    """None if the price of any call was unknown."""

    def __add__(self, other: "Tally") -> "Tally":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Tally(calls=self.calls + other.calls, usage=self.usage + other.usage, cost=cost)


class Day(Record):
    KIND = "model-spending"

    date: str
    by_model: dict[str, Tally] = Field(default_factory=dict)
    spent: float = 0.0
    """On the calls whose price was known."""

    @property
    def address(self) -> Address:
        return Address("model-spending", self.date)


def today(workspace: Workspace) -> Day:
    blank = Day(date=as_datetime(workspace.now()).date().isoformat())
    return workspace.get(Day, blank.address) or blank


def charge(workspace: Workspace, model: str, tally: Tally) -> Change:
    day = today(workspace)
    by_model = {**day.by_model, model: day.by_model.get(model, Tally()) + tally}
    return Save(day.but(by_model=by_model, spent=day.spent + (tally.cost or 0)))


class Allowance:
    """What is left under the cap as a call starts. Calls under way do not see each other's cost."""

    def __init__(self, workspace: Workspace, settings: ModelSettings, model: str) -> None:
        self._cap = settings.daily_cap
        self._price = settings.prices.get(model)
        self._model = model
        self._spent = 0.0 if self._cap is None else today(workspace).spent

    def check(self, usage: Usage) -> None:
        if self._cap is None:
            return
        if self._price is None:
            raise CapReached(
                f"A daily cap is set, but {self._model} has no price, so its cost cannot be counted. "
                f'Add "{self._model}" = {{ input = 0, output = 0 }} under [models.prices], '
                "with its dollars for a million tokens."
            )
        cost = self._price.of(usage)
        if cost > 0 and self._spent + cost > self._cap:
            raise CapReached(
                f"The daily cap of ${self._cap:g} for models is reached. "
                "It starts again at midnight UTC; or raise daily_cap under [models]."
            )
