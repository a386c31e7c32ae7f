"""What a forge reports about repositories and pull requests, in terms that fit every forge."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import Literal

from pydantic import BaseModel, ConfigDict

StatusState = Literal["pending", "success", "failure"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class User(Model):
    login: str
    is_bot: bool = False


@dataclass(frozen=True)
class Identity:
    """The accounts that Heeler writes as."""

    own: str
    instructs_as: str
    """Some agents answer only a person, so instructions can come from another account."""


class Repository(Model):
    name: str
    """The name as the forge spells it, in the form that `RepoRef.parse` reads."""
    default_branch: str
    merge_methods: tuple[str, ...] = ()
    """Those of "merge", "squash" and "rebase" that are known to be allowed."""
    can_instruct: bool | None = None
    """Whether `Identity.instructs_as` has write access, or None if that is not known."""


class ListedRepository(Model):
    name: str
    is_open: bool
    """Whether there can be pull requests to work on: it is not archived or empty, and the token may push."""


class ListedPull(Model):
    """A pull request as a list shows it."""

    number: int
    labels: tuple[str, ...]
    head_sha: str
    head_ref: str
    head_repo: str | None
    """The name of the repository that holds the branch, or None if that repository is gone."""
    updated_at: datetime
    draft: bool = False
    created_at: datetime | None = None
    has_open_box: bool = False
    """Whether its body seems to have an open box. This is a guess, which only orders a first read."""


class MergeState(StrEnum):
    UNKNOWN = "unknown"
    """The forge has not worked it out yet."""
    CLEAN = "clean"
    BEHIND = "behind"
    """There is no conflict, but the base requires the branch to be up to date, and it is not."""
    CONFLICT = "conflict"


class Pull(ListedPull):
    title: str
    body: str
    url: str
    author: User | None
    """None for a deleted account."""
    is_open: bool
    merged: bool
    base_ref: str
    merge_state: MergeState
    maintainer_can_modify: bool = False
    """Whether the base's writers may push to the branch. This matters only for a fork."""
    changed_files: int | None = None
    """How many files differ from the base, or None if the forge does not say."""
    reviewers: tuple[str, ...] = ()
    """The logins of those who were asked for a review. A forge may drop one who has answered."""


class Issue(Model):
    number: int
    title: str
    body: str
    url: str
    author: User | None
    is_open: bool
    is_pull: bool
    labels: tuple[str, ...]
    updated_at: datetime
    created_at: datetime | None = None


class Comment(Model):
    id: int
    """A later comment has a higher id."""
    author: User | None
    body: str
    url: str
    created_at: datetime
    updated_at: datetime
    by_insider: bool = False
    """Whether the forge shows the author as a member or a contributor. False proves nothing."""
    app: str | None = None
    """The app that posted it, for itself or for the author, if the forge says so."""


class Reaction(Model):
    id: int
    content: str
    user: User | None
    created_at: datetime


class EventKind(StrEnum):
    LABELED = auto()
    UNLABELED = auto()
    QUEUED = auto()
    """The pull request entered the merge queue."""
    DEQUEUED = auto()
    READY = auto()
    """The draft was marked as ready for review."""
    CLOSED = auto()
    REOPENED = auto()
    MERGED = auto()
    OTHER = auto()


class Event(Model):
    id: int
    """A later event has a higher id."""
    kind: EventKind
    actor: User | None
    created_at: datetime
    label: str | None = None
    name: str = ""
    """The forge's own name for the event, which an agent's profile can refer to."""
    app: str | None = None
    """The app that the event came through."""


@dataclass(frozen=True)
class IssueHistory:
    events: tuple[Event, ...]
    edited_at: datetime | None
    """The title and the body have not changed since then. None means that they have never changed."""


class Commit(Model):
    sha: str
    author: User | None
    parents: tuple[str, ...]
    committed_at: datetime | None


class ReviewState(StrEnum):
    APPROVED = auto()
    CHANGES_REQUESTED = auto()
    COMMENTED = auto()
    DISMISSED = auto()


class Review(Model):
    id: int
    author: User | None
    state: ReviewState
    body: str
    url: str
    commit: str = ""
    """This was the head when the review was made."""
    submitted_at: datetime | None = None
    has_comments: bool = True
    """This is False only if the forge says that the review has no comments on lines."""


class ReviewComment(Model):
    id: int
    review_id: int | None
    author: User | None
    body: str
    url: str
    path: str
    line: int | None
    """None for a comment on a whole file."""
    outdated: bool
    created_at: datetime
    reply_to: int | None = None
    """This is the id of the thread's first comment, on a forge that gives it."""


@dataclass(frozen=True)
class ReviewThread:
    """A comment on a line or a file, followed by the replies to it."""

    comments: tuple[ReviewComment, ...]
    resolved: bool | None = None
    """This is None if the forge does not say."""
    resolver: User | None = None

    @property
    def first(self) -> ReviewComment:
        return self.comments[0]


class ChangedFile(Model):
    path: str
    status: Literal["added", "removed", "modified", "renamed"]
    old_path: str | None = None
    """The path at the merge base, for a renamed file."""
    patch: str | None = None
    """The hunks of its diff. None for a binary or a huge file."""
    is_cut: bool = False
    """True if lines changed, but the forge left the patch out."""
    blob: str | None = None
    """The id of its new contents, if the forge gives it."""


class Diff(Model):
    """What a pull request's head changes, from its merge base."""

    merge_base: str | None
    """None if the forge will not tell."""
    files: tuple[ChangedFile, ...]
    complete: bool = True
    """False if the forge cut the list of files short."""


class JobLog(Model):
    """The raw text of a log, with its times, colour codes and any secrets."""

    head: str
    """The whole log, if it is short."""
    tail: str = ""
    skipped: int = 0
    """How many bytes were left out between the two."""
    complete: bool = True
    """False if the download broke off, so that this is not how the log ends."""

    @property
    def text(self) -> str:
        return self.head + self.tail


class CheckState(Enum):
    PASSED = auto()
    FAILED = auto()
    RUNNING = auto()
    CANCELLED = auto()
    HELD = auto()
    """The check cannot run until a person approves it."""
    BLOCKED = auto()
    """The forge refused to start the job because of billing."""


@dataclass(frozen=True)
class CiRun:
    """One run of a workflow. Its jobs are rerun or approved together."""

    id: int
    name: str
    url: str
    attempt: int = 1
    is_over: bool = True
    awaits_release: bool = False
    """Whether it is held, and `RepoWriter.release` may let it go ahead."""
    has_failed: bool = False
    """Whether it failed, was cancelled or ran out of time."""


@dataclass(frozen=True)
class Check:
    """The latest attempt of one check on one commit."""

    name: str
    state: CheckState
    url: str | None = None
    started_at: datetime | None = None
    summary: str = ""
    """What the check says about itself. It is raw text, which may hold secrets."""
    run: CiRun | None = None
    """The run that this is a job of. It is given only if the forge can run it again."""
    is_whole_run: bool = False
    """True if this stands for a run whose state none of its jobs shows. A base cannot require it."""
    log: JobLog | None = None
    """The log of a check that Heeler ran itself."""
    log_id: int | None = None
    """Set if `RepoReader.log_excerpt` may find a log."""
    annotations_id: int | None = None
    """Set if `RepoReader.annotations` has some."""
    workflow: str = ""
    """The workflow that this belongs to: the path of its file, or its name if the forge gives no path."""
    skipped: bool = False
    """True if this passed only because it was skipped."""
    waits: bool = False
    """True if the forge says that this unfinished check waits for a person."""
    cannot_start: bool = False
    """True if this stands for a workflow that failed before it had any job."""
    is_occasional: bool = False
    """True if a review or a comment started this, so that the next push will not."""


class Annotation(Model):
    path: str
    line: int | None
    level: str
    """One of notice, warning and failure."""
    title: str
    message: str


@dataclass(frozen=True)
class Activity:
    """What has happened on an open pull request. Each list has the oldest first."""

    comments: tuple[Comment, ...]
    events: tuple[Event, ...]
    commits: tuple[Commit, ...]
    checks: tuple[Check, ...]
    """The checks of its head."""


@dataclass(frozen=True)
class WorkflowFile:
    name: str
    text: str
    """The text has its comments removed. It is empty if the file was not read."""


class BranchUpdate(StrEnum):
    STARTED = "started"
    STALE_HEAD = "stale-head"
    CONFLICT = "conflict"
    UP_TO_DATE = "up-to-date"


@dataclass(frozen=True)
class GitRemote:
    """How git reaches a repository."""

    url: str
    authorization: str = field(repr=False)
    """The value of the Authorization header. It is empty if no credential may be sent to `url`."""


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    """The doctor cannot check this, or it matters only in some cases."""
    WARN = "warn"
    FAIL = "fail"
    """The keepalive will not work until this is fixed."""


@dataclass(frozen=True)
class Diagnosis:
    """One line of `heeler doctor`."""

    level: Level
    topic: str
    message: str
    remedy: str = ""
