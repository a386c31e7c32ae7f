"""What Heeler reads from GitHub, cut down to the fields that it uses."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class User(Model):
    login: str
    is_bot: bool = False


class Repository(Model):
    full_name: str
    default_branch: str


class ListedPull(Model):
    """A pull request as the list shows it."""

    number: int
    labels: tuple[str, ...]
    head_sha: str
    updated_at: datetime


class Pull(ListedPull):
    title: str
    body: str
    """Empty where GitHub has null."""
    url: str
    """Its web page."""
    author: User | None
    author_association: str
    is_open: bool
    merged: bool
    head_ref: str
    head_repo: str | None
    base_ref: str
    mergeable: bool | None
    """None while GitHub works it out."""
    mergeable_state: str


class Comment(Model):
    id: int
    author: User | None
    body: str
    url: str
    """Its web page."""
    created_at: datetime
    updated_at: datetime


class IssueEvent(Model):
    id: int
    event: str
    actor: User | None
    label: str | None
    created_at: datetime


class Commit(Model):
    sha: str
    author: User | None
    parents: tuple[str, ...]
    committed_at: datetime | None


class CheckRun(Model):
    id: int
    name: str
    status: str
    conclusion: str | None
    started_at: datetime | None
    url: str | None
    app_id: int | None
    suite_id: int | None


class CommitStatus(Model):
    id: int
    context: str
    state: str
    url: str | None
    created_at: datetime


class WorkflowRun(Model):
    id: int
    name: str
    workflow_id: int
    event: str
    run_attempt: int
    status: str
    conclusion: str | None
    started_at: datetime
    url: str
    suite_id: int | None
