"""The bases of every body that the API takes or gives."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from heeler.access.records import NAME
from heeler.core.clock import as_datetime

Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]


class Input(BaseModel):
    """A misspelt field is refused, rather than passed over."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class View(BaseModel):
    """A reply. Records are never sent as they are: their fields are not public, and a view's are."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else as_datetime(seconds)
