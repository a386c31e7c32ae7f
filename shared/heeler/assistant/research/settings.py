"""What research is asked for, and the operator's section [research]."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from heeler.core.settings import Section

SECTION = "research"
TREE = "research"
MAX_QUESTION = 2000


class ResearchSettings(Section):
    max_tokens: int = Field(default=100_000, ge=1)
    """For one question: input and output, over all of its researchers."""


class Inquiry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    question: str = Field(
        min_length=1, max_length=MAX_QUESTION, description="Whole in itself: researchers see nothing else."
    )
    researchers: Literal[1, 3, 5] = Field(default=3, description="1 is quick, 3 is standard, 5 is deep.")
