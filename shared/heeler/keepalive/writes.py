"""The keepalive's writes to GitHub, as the arguments of their actions."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from heeler.keepalive.reasons import Reason
from heeler.services.github.limits import MAX_COMMENT
from heeler.services.github.names import REPO_PATTERN

CommentText = Annotated[str, Field(min_length=1, max_length=MAX_COMMENT)]


class OnPull(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    repo: str = Field(pattern=f"^{REPO_PATTERN}$")
    number: int = Field(ge=1)

    @property
    def name(self) -> str:
        return f"{self.repo}#{self.number}"


class Write(OnPull):
    KIND: ClassVar[str]

    @property
    def summary(self) -> str:
        """What it does, as an imperative."""
        raise AssertionError(f"{type(self).__name__} defines no summary")


class ForAttempt(Write):
    round: int
    attempt: int
    trace: str
    agent: str
    body: CommentText


class Instruct(ForAttempt):
    KIND = "keepalive.instruct"

    head: str
    reason: Reason

    @property
    def summary(self) -> str:
        again = f", attempt {self.attempt}," if self.attempt > 1 else ""
        return f"Post round {self.round}{again} for {self.agent} ({self.reason})"


class SendDispatch(ForAttempt):
    KIND = "keepalive.dispatch"

    route: str
    base: str
    branch: str
    default_branch: str

    @property
    def summary(self) -> str:
        return f"Dispatch round {self.round} to {self.agent} ({self.route})"


class ShowStatus(Write):
    KIND = "keepalive.status"

    body: CommentText
    comment: int | None
    """The one to edit."""

    @property
    def summary(self) -> str:
        return "Update the status comment" if self.comment else "Post the status comment"


class Escalate(Write):
    KIND = "keepalive.escalate"

    reason: Reason

    @property
    def summary(self) -> str:
        return f"Add the label needs-human ({self.reason})"


KINDS = tuple(write.KIND for write in (Instruct, SendDispatch, ShowStatus, Escalate))
