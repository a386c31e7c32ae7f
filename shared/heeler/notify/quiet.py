"""Quiet hours: a time of day in which notices are held back."""

from datetime import datetime, time
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from heeler.store.records import Part

TimeOfDay = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$", examples=["22:00"])]


class QuietHours(Part):
    start: TimeOfDay
    end: TimeOfDay
    zone: str = Field(max_length=64, examples=["Europe/Berlin"])

    @field_validator("zone")
    @classmethod
    def _is_known(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise ValueError('should be an IANA time zone, such as "Europe/Berlin"') from None
        return zone

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("quiet hours should end at another time than they start")
        return self

    def hold_until(self, now: float) -> float:
        """`now`, unless it is quiet. It goes by the minute, since clocks skip and repeat hours."""
        zone, start, end = ZoneInfo(self.zone), time.fromisoformat(self.start), time.fromisoformat(self.end)
        while True:
            clock = datetime.fromtimestamp(now, zone).time()
            if not (start <= clock < end if start < end else clock >= start or clock < end):
                return now
            now = (now // 60 + 1) * 60
