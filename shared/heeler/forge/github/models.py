"""What Heeler reads from GitHub beyond the neutral models. None of it leaves this package."""

from datetime import datetime

from heeler.forge.models import ListedPull, ListedRepository, Model, Pull, Repository


class OwnedRepository(ListedRepository):
    unproven_branch: str | None
    """The default branch, if the repository may be empty. Its size stays 0 a while after the first push."""


class GitHubRepository(Repository):
    permissions: tuple[str, ...] | None = None
    """The account's role, of "admin", "maintain", "push", "triage" and "pull". Its token may allow less."""
    private: bool = False
    archived: bool = False
    clone_url: str = ""

    @property
    def can_push(self) -> bool | None:
        return None if self.permissions is None else "push" in self.permissions


class GitHubListedPull(ListedPull):
    digest: str = ""
    """Of title, body, labels, head, base and draft. Not of comments, CI or conflicts."""


class GitHubPull(GitHubListedPull, Pull):
    comment_count: int | None = None


class RequiredChecks(Model):
    names: tuple[str, ...] = ()
    """Of check runs, contexts of commit statuses, or paths of workflows."""


class Branch(Model):
    sha: str
    required: RequiredChecks = RequiredChecks()
    """By its classic protection alone."""


class Comparison(Model):
    behind_by: int


class CheckRun(Model):
    id: int
    name: str
    status: str
    conclusion: str | None
    started_at: datetime | None
    url: str | None
    app_id: int | None
    suite_id: int | None
    app_slug: str | None = None
    """With "github-actions", the id is also that of a job, which has a log."""
    title: str = ""
    summary: str = ""
    text: str = ""
    """Of its output. A long summary or text keeps its first lines."""
    annotations_count: int = 0
    completed_at: datetime | None = None


class Job(Model):
    id: int
    name: str
    status: str
    conclusion: str | None


class Workflow(Model):
    id: int
    name: str
    path: str
    """For `Reader.file`. GitHub's own workflows have a path, but no file."""
    active: bool


class CommitStatus(Model):
    id: int
    context: str
    state: str
    url: str | None
    created_at: datetime
    description: str = ""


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
    path: str = ""
    display_title: str = ""
    head_sha: str = ""
    pulls: tuple[int, ...] = ()
    """The open pull requests with its head. None from a fork is among them."""
