"""The interface that every forge implements. The keepalive knows forges only through it.

Caching, rate limits and tokens are the forge's own business. Any method can raise a `ForgeError`, or
`RetryLater` if a rate limit holds the request back.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from heeler.core.values import Json
from heeler.forge.limits import Headroom, Sleep
from heeler.forge.models import (
    Activity,
    Annotation,
    BranchUpdate,
    Check,
    CiRun,
    Comment,
    Commit,
    Diagnosis,
    Diff,
    Event,
    GitRemote,
    Identity,
    Issue,
    IssueHistory,
    JobLog,
    ListedPull,
    ListedRepository,
    Pull,
    Reaction,
    Repository,
    Review,
    ReviewThread,
    StatusState,
    User,
    WorkflowFile,
)
from heeler.forge.names import RepoRef
from heeler.store.workspace import Workspace


class Capability(Enum):
    """What only some forges can do. Callers ask for these, and never for a forge's kind."""

    RERUN = auto()
    RELEASE_RUNS = auto()
    MERGE_QUEUE = auto()
    REPOSITORY_DISPATCH = auto()
    WORKFLOW_DISPATCH = auto()
    CLOUD_AGENTS = auto()
    """Hosted agents, such as Codex, can be mentioned there."""


class Freshness(Enum):
    FRESH = auto()
    """Every question goes to the forge. Decisions that lead to a write need this."""
    GUARD = auto()
    """FRESH, for the check before a write. Making the reader raises RetryLater if the write must wait."""
    SWEEP = auto()
    """The reader repeats no request, since the pull requests of a sweep share most facts."""
    FEED = auto()
    """As SWEEP, for the events that trees listen for. It holds a lease, so it never sleeps."""
    POLL = auto()
    """Answers may be some minutes old. They serve only to choose which runs to wake."""


class RepoReader(Protocol):
    """Reads one repository. It is cheap to make and safe to share between threads."""

    @property
    def now(self) -> datetime:
        """The forge's clock, as of its latest reply to this reader."""

    @property
    def capabilities(self) -> frozenset[Capability]:
        """Those of its forge."""

    # The repository.

    def identity(self) -> Identity: ...

    def repository(self, *, kept: bool = False) -> Repository:
        """With `kept`, the forge may give the answer that any reader last got, and make no request."""

    def labels(self, *, kept: bool = False) -> list[str]: ...

    def branch_head(self, branch: str) -> str: ...

    def file(self, path: str, sha: str) -> bytes | None:
        """Return the file at that commit, or None if it is not there."""

    def pull_templates(self, sha: str) -> list[str]:
        """Return the pull request templates at that commit. Asking again for it costs no request."""

    def open_pulls(self) -> list[ListedPull]:
        """List the open pull requests, oldest first."""

    def changed_ci(self) -> dict[str, datetime]:
        """Say when a workflow last moved, by commit. It takes one request, so only the latest runs show."""

    def changed_issues(self, since: datetime) -> dict[int, datetime]:
        """Say when the latest issues to change did so. It takes one request, and may go back past `since`."""

    def changed_since(self, since: datetime) -> dict[int, datetime]:
        """Say when each issue and pull request last changed, for all that have since then, and maybe more."""

    def merged_pulls(self, count: int) -> list[int]:
        """Return the numbers of the last `count` pull requests to be merged, newest first."""

    def pull_from(self, branch: str, base: str) -> Pull | None:
        """Find a pull request, open or closed, from this branch of the repository.

        A forge may find it only if it goes into `base`.
        """

    def open_issues(self, label: str | None = None) -> list[Issue]:
        """List the newest open issues, or those with the label. It reads one page, and no pull request."""

    def issue_history(self, issue: Issue) -> IssueHistory: ...

    def closed_pull_at(self, sha: str) -> int | None:
        """Return the number of a pull request that was lately closed or merged with that head."""

    # What every snapshot has.

    def pull(self, number: int) -> Pull: ...

    def activity(self, pull: Pull, *, kept_checks: bool = False) -> Activity:
        """With `kept_checks`, a poll's reader may give the checks that were read some minutes ago."""

    def comments(self, number: int) -> list[Comment]:
        """Read only the comments, which is enough to find one that may have been posted."""

    def events(self, number: int) -> list[Event]:
        """Read only the events of a pull request or an issue, oldest first."""

    def commits(self, number: int) -> list[Commit]:
        """Read only the commits, which is enough to find a branch update."""

    def checks(self, sha: str) -> list[Check]: ...

    def ci_runs(self, sha: str) -> list[CiRun]:
        """List the commit's workflow runs, if the forge can rerun or release them."""

    # Facts that few decisions need. What the forge withholds comes back empty, or as None.

    def can_write(self, user: User) -> bool:
        """Say whether the user may push. If the forge will not tell, only the repository's owner may."""

    def issue(self, number: int) -> Issue | None: ...

    def reactions(self, comment: Comment) -> list[Reaction]: ...

    def reviews(self, number: int) -> list[Review]: ...

    def review_threads(self, pull: Pull, reviews: Sequence[Review]) -> list[ReviewThread] | None:
        """List the threads that those reviews began, oldest first."""

    def required_checks(self, branch: str, reported: Collection[str] = ()) -> tuple[str, ...]:
        """Name the checks that the branch requires. A required workflow is named by the path of its file.

        A forge may hold patterns. Each gives the names in `reported` that it matches, or else itself.
        """

    def lags(self, pull: Pull) -> bool:
        """Say whether the base has commits that the branch lacks."""

    def diff(self, pull: Pull) -> Diff | None:
        """Read the diff of exactly `pull.head_sha`. Raise `Unavailable` if the forge lacks it as yet."""

    def file_version(self, path: str, sha: str) -> bytes | None:
        """Do what `file` does, for a caller that compares several versions of one file."""

    def dispatched_runs(self, pull: Pull) -> int:
        """Count the unfinished workflow runs that were dispatched for this pull request."""

    # Evidence.

    def log_excerpt(self, log_id: int, excerpt: Callable[[JobLog], str]) -> str | None:
        """Return what `excerpt` makes of a check's log. The forge may keep that, but never the log."""

    def annotations(self, annotations_id: int) -> list[Annotation]: ...

    def failure_logs(self, text: str) -> list[JobLog] | None:
        """Fetch the failed jobs' logs of the run that `text` links to.

        None means that there is no link, or that the run is not known to be over.
        """

    def runs_after(self, pull: Pull, comment: Comment) -> list[CiRun]:
        """List the workflow runs that the comment may have set off. It needs `Capability.CLOUD_AGENTS`."""

    def run_logs(self, text: str) -> list[JobLog] | None:
        """Do what `failure_logs` does, but for the jobs that succeeded too."""

    # For `heeler doctor`.

    def diagnose_token(self) -> list[Diagnosis]:
        """Check that the token can read and write all that the keepalive needs."""

    def workflows(self) -> list[WorkflowFile] | None:
        """Read the active workflows of the default branch."""


class RepoWriter(Protocol):
    """Writes to one repository, with no retry. Only actions may use it.

    After `Unavailable` with `sent` set, the write may have been made. After any other error it was not.
    """

    def post_comment(self, number: int, body: str) -> Comment: ...

    def post_instruction(self, number: int, body: str) -> Comment:
        """Post a comment as `Identity.instructs_as`."""

    def edit_comment(self, comment_id: int, body: str) -> Comment: ...

    def edit_body(self, number: int, body: str) -> None: ...

    def add_label(self, number: int, name: str) -> None:
        """Put the label on. If the repository lacks it, it is created."""

    def remove_label(self, number: int, name: str) -> None:
        """Take the label off. It is no error if it is not on."""

    def create_label(self, name: str, color: str, description: str) -> None:
        """Create the label, unless the repository has it. `color` is six hex digits."""

    def set_status(self, sha: str, name: str, state: StatusState, description: str) -> None:
        """Set a commit status. `description` may have up to 140 characters."""

    def open_issue(self, title: str, body: str) -> Issue: ...

    def start_branch(self, branch: str, base: str, message: str) -> None:
        """Create a branch that is one empty commit ahead of `base`. It is an error if the branch exists."""

    def open_pull(self, head: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull: ...

    def mark_ready(self, number: int) -> None:
        """Make a draft ready for review. It is no error if it is ready already."""

    def request_review(self, number: int, login: str) -> None:
        """Ask a user for a review. It is no error if they have been asked already."""

    def update_branch(self, number: int, expected_head: str) -> BranchUpdate:
        """Merge the base into the branch. The new head may appear a little later."""

    def merge(self, number: int, head_sha: str, method: str) -> None:
        """Merge the pull request. The forge refuses if its head is not `head_sha`."""

    # Each of these needs its capability, and raises `Unsupported` without it.

    def enqueue(self, number: int, head_sha: str) -> bool:
        """Add the pull request to its base's merge queue. Return False if the base has none.

        The forge refuses if its head is not `head_sha`.
        """

    def rerun_failed(self, run_id: int) -> None: ...

    def release(self, run: CiRun) -> None:
        """Let a run that waits for approval go ahead."""

    def dispatch_event(self, event_type: str, payload: Mapping[str, Json]) -> None: ...

    def dispatch_workflow(self, file: str, ref: str, inputs: Mapping[str, str]) -> None: ...


class Forge(Protocol):
    """One site that hosts repositories. It lives as long as the process, and threads may share it."""

    @property
    def title(self) -> str:
        """What messages call it, such as "GitHub"."""

    @property
    def capabilities(self) -> frozenset[Capability]: ...

    def connect(self, workspace: Workspace, repo: RepoRef) -> None:
        """Raise UsageError, with the remedy, if there is no credential for the repository."""

    def reader(
        self, workspace: Workspace, repo: RepoRef, freshness: Freshness = Freshness.FRESH
    ) -> RepoReader: ...

    def writer(self, workspace: Workspace, repo: RepoRef) -> RepoWriter: ...

    def repositories(self, workspace: Workspace, star: RepoRef) -> list[ListedRepository]:
        """List what the token sees of OWNER/*, for a user or an organisation. An unknown owner has none."""

    def git_remote(self, workspace: Workspace, repo: RepoRef) -> GitRemote: ...

    def headroom(self, workspace: Workspace, repo: RepoRef) -> Headroom:
        """Say what the rate limits leave for polls. This makes no request, and is cheap."""

    def wait_with(self, sleep: Sleep) -> None:
        """From now on, a SWEEP reader sleeps through the minute's limit, instead of raising RetryLater.

        This is for a single pass, which cannot come back later. No other limit is ever waited out.
        """

    def wait_for_held_work(self, workspace: Workspace) -> bool:
        """After `wait_with`, sleep until the work that the minute's limit has held back is due again.

        Return False if there is none.
        """

    def unblock(self, workspace: Workspace) -> None:
        """Forget that a rate limit was hit, so that the next request tries again."""

    def flush(self, workspace: Workspace) -> None:
        """Store what is only counted in memory while work is under way."""

    def close(self) -> None: ...
